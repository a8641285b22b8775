//! The port forwardings of a floating IP.
//!
//! Neutron lists them only beneath each floating IP, but that shows a summary of its own. So Steady finds them by the
//! summaries, and reads the whole entry only for what those leave out: the description, and on older clouds the ids.

use std::net::IpAddr;

use serde::Deserialize;

use super::{
    address::{Address, NO_ROUTE},
    port::Port,
    standard::location,
};
use crate::{
    error::Result,
    openstack::{
        call::Call,
        collection::Collection,
        kind::{Id, Kind, Location, Origin, Parts, Query},
        names::Question,
    },
    wait::Wait,
};

#[derive(Clone, Deserialize)]
pub struct PortForwarding {
    id: Id<Self>,
    pub address_id: Id<Address>,
    project_id: Option<String>,
    pub protocol: String,
    pub external_port: i64,
    /// As far as the reply showed it. From a summary, it has no description.
    entry: Option<Entry>,
}

/// A floating IP, read for its summaries.
#[derive(Clone, Deserialize)]
struct Holder {
    id: Id<Self>,
    project_id: Option<String>,
    #[serde(default)]
    port_forwardings: Vec<Summary>,
}

#[derive(Clone, Deserialize)]
#[serde(untagged)]
enum Summary {
    WithIds(Entry),
    Bare(Key),
}

/// What is unique among the forwardings of one floating IP. One for a range of ports has no single port.
#[derive(Clone, Deserialize)]
struct Key {
    protocol: String,
    external_port: Option<i64>,
}

#[derive(Clone, Deserialize)]
pub struct Entry {
    id: Id<Self>,
    #[serde(flatten)]
    key: Key,
    pub internal_port_id: Id<Port>,
    pub internal_ip_address: IpAddr,
    pub internal_port: Option<i64>,
    pub description: Option<String>,
}

impl PortForwarding {
    pub fn id_of(address: &Id<Address>, protocol: &str, external_port: i64) -> Id<Self> {
        Id::new(format!("{address}/{}/{external_port}", protocol.to_lowercase()))
    }

    fn all_in(address: &str) -> serde_json::Result<Vec<Self>> {
        serde_json::from_str(address).map(Holder::forwardings)
    }
}

impl Holder {
    fn forwardings(self) -> Vec<PortForwarding> {
        let address_id = Id::new(&*self.id);
        let forwarding = |summary| {
            let (Key { protocol, external_port }, entry) = match summary {
                Summary::WithIds(entry) => (entry.key.clone(), Some(entry)),
                Summary::Bare(key) => (key, None),
            };
            let (external_port, project_id) = (external_port?, self.project_id.clone());
            let id = PortForwarding::id_of(&address_id, &protocol, external_port);
            Some(PortForwarding { id, address_id: address_id.clone(), project_id, protocol, external_port, entry })
        };
        self.port_forwardings.into_iter().filter_map(forwarding).collect()
    }
}

impl Kind for Holder {
    const LOCATION: Location = Address::LOCATION;

    fn id(&self) -> &Id<Self> {
        &self.id
    }

    fn name(&self) -> Option<&str> {
        None
    }
}

impl Kind for PortForwarding {
    const LOCATION: Location = Location { noun: "port forwarding", ..Address::LOCATION };
    const PARTS: Option<Parts<Self>> = Some(Self::all_in);

    fn id(&self) -> &Id<Self> {
        &self.id
    }

    fn name(&self) -> Option<&str> {
        None
    }

    fn origin(&self) -> Origin<'_> {
        Origin { project_id: self.project_id.as_deref(), ..Origin::default() }
    }
}

impl Kind for Entry {
    const LOCATION: Location = location(
        "port forwarding",
        "port_forwardings",
        ["port_forwarding", "port_forwardings"],
        "PortForwardingNotFound",
    );

    fn id(&self) -> &Id<Self> {
        &self.id
    }

    fn name(&self) -> Option<&str> {
        None
    }
}

impl<'a> Collection<'a, Address> {
    pub fn forwardings(self, address: &'a Id<Address>) -> Collection<'a, Entry> {
        self.beneath(address)
    }

    pub fn forward_call(self, address: &'a Id<Address>, fields: serde_json::Value) -> Call<'a> {
        self.forwardings(address).create_call(fields).repeat_on(&[NO_ROUTE])
    }
}

impl Collection<'_, PortForwarding> {
    /// Like `get`, but the forwardings of one floating IP that ask at the same moment share the request.
    pub async fn get_together(self, id: &Id<PortForwarding>) -> Result<Option<PortForwarding>> {
        let address = Id::<Holder>::new(id.split('/').next().unwrap_or_default());
        let read = |_| async {
            let holder = Collection::new(self.link, None).get(&address).await?;
            Ok(holder.map(Holder::forwardings).unwrap_or_default())
        };
        let all = self.together(vec![("floatingip_id", address.to_string())], false, read).await?;
        Ok(all.iter().find(|each| each.id.eq_ignore_ascii_case(id)).cloned())
    }

    /// Its entry, perhaps without the description.
    pub async fn target_entry(self, forwarding: &PortForwarding) -> Result<Option<Entry>> {
        match &forwarding.entry {
            Some(entry) => Ok(Some(entry.clone())),
            None => self.whole_entry(forwarding).await,
        }
    }

    /// `None` once the floating IP no longer shows it. Until then, a listing that lacks it only lags.
    pub async fn whole_entry(self, forwarding: &PortForwarding) -> Result<Option<Entry>> {
        let pick = |all: Vec<PortForwarding>| all.into_iter().find(|each| each.id == forwarding.id)?.entry;
        if self.reads_in_bulk {
            let question = Question::Listing(vec![("floatingip_id", forwarding.address_id.to_string())]);
            if let Some(entry) = pick(self.remembered(question, self.beside(forwarding)).await?) {
                return Ok(Some(entry));
            }
        }
        let look = || async {
            match pick(self.beside(forwarding).await?) {
                Some(entry) => Ok(Some(Some(entry))),
                None => Ok(self.get(forwarding.id()).await?.is_none().then_some(None)),
            }
        };
        Wait::on(forwarding.id.labelled(), &self.deadline, look).until_found().await
    }

    /// All that its floating IP has, with their whole entries.
    async fn beside(self, forwarding: &PortForwarding) -> Result<Vec<PortForwarding>> {
        let PortForwarding { address_id, project_id, .. } = forwarding;
        let entries = Collection::new(self.link, None).forwardings(address_id).list(Query::new()).await?;
        let port_forwardings = entries.into_iter().map(Summary::WithIds).collect();
        Ok(Holder { id: Id::new(&**address_id), project_id: project_id.clone(), port_forwardings }.forwardings())
    }
}
