//! Neutron's floating IPs.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};

use super::{
    network::Network,
    port::{Port, server_of},
    standard::{NeutronKind, Standard, location},
};
use crate::{
    error::{Error, Result},
    openstack::{
        call::Call,
        collection::{Collection, without_nulls},
        kind::{Id, Location},
    },
    wait::Status,
};

/// Comes as a 404, though the address exists. A router may be on its way.
pub(super) const NO_ROUTE: &str = "ExternalGatewayForFloatingIPNotFound";
const PORT_TAKEN: &str = "FloatingIPPortAlreadyAssociated";

#[derive(Clone, Deserialize, Serialize)]
pub struct Address {
    #[serde(flatten)]
    pub standard: Standard<Self>,
    #[serde(rename = "floating_ip_address")]
    pub ip: String,
    #[serde(rename = "floating_network_id")]
    pub network_id: Id<Network>,
    // Null when unattached, but never missing.
    #[serde(deserialize_with = "Option::deserialize")]
    pub port_id: Option<Id<Port>>,
    pub fixed_ip_address: Option<String>,
    pub status: Status,
    dns_name: Option<String>,
    dns_domain: Option<String>,
    /// Shown by a Neutron that has `fip-port-details`.
    #[serde(skip_serializing)]
    pub port_details: Option<PortDetails>,
}

#[derive(Clone, Deserialize)]
pub struct PortDetails {
    device_owner: String,
    device_id: String,
}

impl PortDetails {
    pub fn server_id(&self) -> Option<&str> {
        server_of(&self.device_owner, &self.device_id)
    }
}

impl Address {
    pub fn private_ip(&self) -> Option<IpAddr> {
        self.fixed_ip_address.as_ref()?.parse().ok()
    }

    /// Whether it leads to one of the port's IPs or, with no port, nowhere.
    fn leads_to(&self, port: Option<&Port>) -> bool {
        self.port_id.as_ref() == port.map(|port| &port.standard.id)
            && port.zip(self.private_ip()).is_none_or(|(port, ip)| port.ips().any(|own| own == ip))
    }
}

impl NeutronKind for Address {
    const PLACE: Location = Location {
        extension: Some("router"),
        ..location("address", "floatingips", ["floatingip", "floatingips"], "FloatingIPNotFound")
    };

    fn standard(&self) -> &Standard<Self> {
        &self.standard
    }

    fn belongs_to(&self) -> Option<&str> {
        self.port_id.as_deref()
    }
}

/// A port with several IPv4 addresses has to be told which one to use.
fn target(port: Option<&Port>) -> Json {
    match port {
        Some(port) => json!({ "port_id": port.standard.id, "fixed_ip_address": port.first_ipv4() }),
        None => json!({ "port_id": null }),
    }
}

/// Says what to do about a refusal to attach an address to this port.
pub fn explain_refusal(error: Error, port: Option<&Port>) -> Error {
    match (error.code(), port) {
        (Some(NO_ROUTE), _) => error.note(
            "The port's subnet has no route to the external network. Add it to a router whose gateway is that network.",
        ),
        (Some(PORT_TAKEN), Some(port)) => error.note(format!(
            "`openstack floating ip list --port {}` shows the other address; detach it, and apply again.",
            port.standard.id
        )),
        _ => error,
    }
}

impl<'a> Collection<'a, Address> {
    pub fn reserve_call(self, network: &Id<Network>, description: Option<String>, port: Option<&Port>) -> Call<'a> {
        self.reserve_call_with(network, description, port, Map::new())
    }

    /// The same with further fields.
    pub fn reserve_call_with(
        self,
        network: &Id<Network>,
        description: Option<String>,
        port: Option<&Port>,
        more: Map<String, Json>,
    ) -> Call<'a> {
        let mut fields = target(port);
        fields["floating_network_id"] = json!(network);
        fields["description"] = json!(description);
        more.into_iter().for_each(|(name, value)| fields[name] = value);
        self.create_call(without_nulls(fields)).repeat_on(&[NO_ROUTE])
    }

    pub fn point_call(self, id: &Id<Address>, port: Option<&Port>) -> Call<'a> {
        self.update_call(id, target(port)).repeat_on(&[NO_ROUTE])
    }

    /// Attaches, moves or detaches. Gives the address as it is afterwards.
    pub async fn point(self, address: Address, port: Option<&Port>) -> Result<Address> {
        if address.leads_to(port) {
            return Ok(address);
        }
        let id = &address.standard.id;
        let pointed = self.change(id, self.point_call(id, port), |address| address.leads_to(port)).await;
        pointed.map_err(|error| explain_refusal(error, port))
    }

    pub async fn find_by_ip_or_id(self, text: &str) -> Result<Option<Address>> {
        let Ok(ip) = text.parse::<IpAddr>() else { return self.find(&Id::new(text)).await };
        let found = self.list_own(vec![("floating_ip_address", ip.to_string())]).await?;
        Ok(found.into_iter().find(|address| address.ip.parse() == Ok(ip)))
    }

    pub async fn on_port(self, port: &Id<Port>) -> Result<Vec<Address>> {
        if let Some(listing) = self.snapshot().await {
            return Ok(listing.children(port));
        }
        let mut found = self.list_own(vec![("port_id", port.to_string())]).await?;
        found.retain(|address| address.port_id.as_ref() == Some(port));
        Ok(found)
    }
}
