//! The port forwardings of a floating IP.
//!
//! Neutron lists them only beneath each floating IP, but that shows a summary of its own. So Steady finds them by the
//! summaries, and reads the whole entry only for what those leave out.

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
}

/// What is unique among the forwardings of one floating IP. One for a range of ports has no single port.
#[derive(Clone, Deserialize, PartialEq)]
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
        #[derive(Deserialize)]
        struct Holder {
            id: Id<Address>,
            project_id: Option<String>,
            #[serde(default)]
            port_forwardings: Vec<Key>,
        }
        let Holder { id, project_id, port_forwardings } = serde_json::from_str(address)?;
        let part = |Key { protocol, external_port }| {
            let external_port = external_port?;
            Some(Self {
                id: Self::id_of(&id, &protocol, external_port),
                address_id: id.clone(),
                project_id: project_id.clone(),
                protocol,
                external_port,
            })
        };
        Ok(port_forwardings.into_iter().filter_map(part).collect())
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

    /// `None` once the floating IP no longer shows it. Until then, a listing that lacks it only lags.
    pub async fn forwarding_entry(self, forwarding: &'a PortForwarding) -> Result<Option<Entry>> {
        let key = Key { protocol: forwarding.protocol.clone(), external_port: Some(forwarding.external_port) };
        let look = || async {
            let entries = self.forwardings(&forwarding.address_id).list(Query::new()).await?;
            match entries.into_iter().find(|entry| entry.key == key) {
                Some(entry) => Ok(Some(Some(entry))),
                None => Ok(Collection::new(self.link, None).get(forwarding.id()).await?.is_none().then_some(None)),
            }
        };
        Wait::on(forwarding.id.labelled(), &self.deadline, look).until_found().await
    }
}
