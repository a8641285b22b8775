//! `steady_address`.

use std::{collections::BTreeSet, net::IpAddr};

use async_trait::async_trait;

use super::neutron::{self, Labels};
use crate::{
    engine::{Change, Value, computed, model, optional, rules},
    error::{Error, ErrorKind, Result},
    lifecycle::{self, Resource, State, keep_if_respelled, respell},
    openstack::{
        Api, Id, Kind,
        address::{Address, explain_no_route},
        network::Network,
        only_one,
        port::Port,
        server::Server,
        stamp::Part,
    },
};

model! {
    /// A public address (a Neutron floating IP) that can outlive a server and move between servers.
    pub struct AddressModel {
        /// Name or id of the external network. Left out, the only or default one.
        network: String = optional().or_computed().forces_replacement().rule(rules::not_empty()),
        /// The server to attach it to, on that server's first network.
        server_id: Id<Server> = optional().conflicts_with(&["port_id"]).rule(rules::not_empty()),
        /// The port to attach it to. With neither this nor `server_id`, it is unattached.
        port_id: Id<Port> = optional().rule(rules::not_empty()),
        /// A text for people.
        description: String = neutron::description(),
        /// Neutron's tags.
        tags: BTreeSet<String> = neutron::tags(),
        /// The public IP.
        ip: String = computed(),
        /// Neutron's status, which is `DOWN` for an address that carries no traffic.
        status: String = computed().volatile(),
        /// The private IP that it leads to.
        fixed_ip: String = computed().follows(&["server_id", "port_id"]),
        /// The id of the external network.
        network_id: Id<Network> = computed(),
    }
}

impl AddressModel {
    fn labels(&self) -> Labels<'_> {
        Labels { description: &self.description, tags: &self.tags }
    }

    async fn target(&self, api: &Api<'_>) -> Result<Option<Port>> {
        match (self.server_id.as_ref_option(), self.port_id.as_ref_option()) {
            (Some(server), _) => first_port(api, server).await.map(Some).map_err(|error| error.at("server_id")),
            (None, Some(port)) => api.existing(port).await.map(Some).map_err(|error| error.at("port_id")),
            (None, None) => Ok(None),
        }
    }
}

pub struct AddressResource;

#[async_trait]
impl Resource for AddressResource {
    const NAME: &'static str = "steady_address";
    type Model = AddressModel;
    type Object = Address;

    async fn plan(api: &Api<'_>, change: &mut Change<State<AddressModel>>) -> Result<()> {
        change.planned.model.labels().check(api, change.prior.as_ref().map(|prior| prior.model.labels())).await?;
        keep_if_respelled(api, change, "network", |state| (&state.model.network, &state.model.network_id)).await?;
        if change.prior.is_none() {
            check_external_network(api, &change.config.model.network).await.map_err(|error| error.at("network"))?;
        }
        Ok(())
    }

    async fn create(api: &Api<'_>, state: &mut State<AddressModel>) -> Result<()> {
        let planned = state.model.clone();
        let network = external_network(api, &planned.network).await.map_err(|error| error.at("network"))?;
        let (description, port) = (planned.labels().stamped(api, &state.record)?, planned.target(api).await?);
        let call = api.reserve_address_call(&network, &description, port.as_ref());
        let address = lifecycle::create::<Self>(api, state, call).await.map_err(explain_no_route)?;
        state.model.ip = address.ip.clone().into();
        let address = planned.labels().apply(api, address).await?;
        absorb(api, address, port, &mut state.model).await
    }

    async fn absorb(api: &Api<'_>, address: Address, state: &mut State<AddressModel>) -> Result<()> {
        // Only the port knows which server it is on, which matters unless the user named the port itself.
        let port = match &address.port_id {
            Some(port) if state.model.port_id.is_null() => api.find(port).await?,
            _ => None,
        };
        absorb(api, address, port, &mut state.model).await
    }

    async fn update(
        api: &Api<'_>,
        address: Address,
        planned: &AddressModel,
        state: &mut State<AddressModel>,
    ) -> Result<()> {
        let mut address = planned.labels().apply(api, address).await?;
        if (&planned.server_id, &planned.port_id) != (&state.model.server_id, &state.model.port_id) {
            address = api.point_address(address, planned.target(api).await?.as_ref()).await?;
        }
        state.model = planned.clone();
        Self::absorb(api, address, state).await
    }

    async fn delete(api: &Api<'_>, id: &Id<Address>, _: &AddressModel) -> Result<()> {
        api.delete(id, &[]).await
    }

    async fn find_for_import(api: &Api<'_>, text: &str) -> Result<Option<Address>> {
        let Some(address) = find_by_ip_or_id(api, text).await? else { return Ok(None) };
        match owning_server(api, &address).await? {
            Some(Server { name, id, .. }) => Err(Error::invalid(format!(
                "Address {} is the `public_address` of server {name:?} ({id}), and is imported with that server.",
                address.ip
            ))),
            None => Ok(Some(address)),
        }
    }

    fn title(address: &Address) -> String {
        address.ip.clone()
    }
}

pub async fn find_by_ip_or_id(api: &Api<'_>, text: &str) -> Result<Option<Address>> {
    let Ok(ip) = text.parse::<IpAddr>() else { return api.find(&Id::new(text)).await };
    let found: Vec<Address> = api.list_own(vec![("floating_ip_address", ip.to_string())]).await?;
    Ok(found.into_iter().find(|address| address.ip.parse() == Ok(ip)))
}

/// The server that this address is attached to, if the stamps say that it reserved the address.
pub async fn owning_server(api: &Api<'_>, address: &Address) -> Result<Option<Server>> {
    let stamp = address.standard.stamp().filter(|stamp| stamp.part == Some(Part::Address));
    let (Some(stamp), Some(port)) = (stamp, &address.port_id) else { return Ok(None) };
    let Some(server) = api.find(port).await?.and_then(|port| port.server_id()) else { return Ok(None) };
    Ok(api.find(&server).await?.filter(|server| server.origin().stamp.is_some_and(|own| own.key == stamp.key)))
}

async fn absorb(api: &Api<'_>, address: Address, port: Option<Port>, model: &mut AddressModel) -> Result<()> {
    respell(api, &mut model.network, &mut model.network_id, &address.network_id).await?;
    let server = port.as_ref().and_then(Port::server_id).filter(|_| model.port_id.is_null());
    model.port_id = address.port_id.filter(|_| server.is_none()).into();
    model.server_id = server.into();
    model.description = address.standard.description().into();
    model.tags = address.standard.tags.into();
    model.ip = address.ip.into();
    model.status = address.status.to_string().into();
    model.fixed_ip = address.fixed_ip_address.into();
    Ok(())
}

/// The named external network, or else the default one.
pub(super) async fn external_network(api: &Api<'_>, text: &Value<String>) -> Result<Id<Network>> {
    let network = match text.as_ref_option() {
        Some(text) => api.resolve::<Network>(text).await,
        None => api.default_external_network().await,
    };
    if network.as_ref().map_or_else(|error| error.kind == ErrorKind::NoSuchName, |network| !network.external) {
        api.require_extension("router", "A public address").await?;
    }
    let network = network?;
    if !network.external {
        let name = network.standard.name.unwrap_or_default();
        return Err(Error::invalid(format!(
            "Network {name:?} is not an external network, so it has no public addresses."
        )));
    }
    Ok(network.standard.id)
}

pub(super) async fn check_external_network(api: &Api<'_>, text: &Value<String>) -> Result<()> {
    if text.is_unknown() { Ok(()) } else { external_network(api, text).await.map(drop) }
}

async fn first_port(api: &Api<'_>, server: &Id<Server>) -> Result<Port> {
    let mut ports = api.ports_of(server, &[]).await?;
    if ports.len() != 1
        && let Some(first) = api.existing(server).await?.first_port()
        && ports.iter().any(|port| port.standard.id == first)
    {
        ports.retain(|port| port.standard.id == first);
    }
    only_one(ports, &format!("port on {}", server.labelled()), "`port_id` can name the port to use.")
}
