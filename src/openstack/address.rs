//! Neutron's floating IPs.

use std::{collections::HashSet, sync::Mutex};

use serde::Deserialize;
use serde_json::json;

use super::{
    Api, Call, Collection, Id,
    network::Network,
    neutron::{self, NeutronKind, Standard},
    port::Port,
};
use crate::{
    Locked,
    error::{Error, Result},
    wait::Status,
};

/// Comes as a 404, though the address exists. A router may be on its way.
const NO_ROUTE: &str = "ExternalGatewayForFloatingIPNotFound";
const PORT_TAKEN: &str = "FloatingIPPortAlreadyAssociated";

#[derive(Clone, Deserialize)]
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
}

impl NeutronKind for Address {
    const PLACE: Collection =
        neutron::collection("address", "floatingips", ["floatingip", "floatingips"], "FloatingIPNotFound");

    fn standard(&self) -> &Standard<Self> {
        &self.standard
    }

    fn belongs_to(&self) -> Option<&str> {
        self.port_id.as_deref()
    }
}

/// The addresses that this run has begun to take off their ports.
#[derive(Default)]
struct Leaving(Mutex<HashSet<Id<Address>>>);

/// A port with several IPv4 addresses has to be told which one to use.
fn target(port: Option<&Port>) -> serde_json::Value {
    match port {
        Some(port) => json!({ "port_id": port.standard.id, "fixed_ip_address": port.first_ipv4() }),
        None => json!({ "port_id": null }),
    }
}

pub fn explain_no_route(error: Error) -> Error {
    if error.code() != Some(NO_ROUTE) {
        return error;
    }
    error.note(
        "The port's subnet has no route to the external network. Add it to a router whose gateway is that network.",
    )
}

impl Api<'_> {
    pub fn reserve_address_call(&self, network: &Id<Network>, description: &str, port: Option<&Port>) -> Call<'_> {
        let mut fields = target(port);
        fields["floating_network_id"] = json!(network);
        fields["description"] = json!(description);
        self.create_call::<Address>(fields).repeat_on(&[NO_ROUTE])
    }

    /// Attaches, moves or detaches. Gives the address as it is afterwards.
    pub async fn point_address(&self, address: Address, port: Option<&Port>) -> Result<Address> {
        let (id, port_id) = (&address.standard.id, port.map(|port| &port.standard.id));
        if address.port_id.as_ref() == port_id {
            return Ok(address);
        }
        if let (Some(_), Some(target)) = (&address.port_id, port_id) {
            self.make_way(id, target).await?;
        }
        // The port may still have an address that this same apply moves away.
        let call = self.update_call(id, target(port)).repeat_on(&[NO_ROUTE, PORT_TAKEN]);
        self.change(id, call, |address| address.port_id.as_ref() == port_id).await.map_err(|error| match port_id {
            Some(port) if error.code() == Some(PORT_TAKEN) => error.note(format!(
                "Steady waited in case this apply moves the other address away. \
                 `openstack floating ip list --port {port}` shows it; detach it, and apply again."
            )),
            _ => explain_no_route(error),
        })
    }

    /// Addresses that trade places would wait for each other. The last one to set out lets go of its port first.
    async fn make_way(&self, id: &Id<Address>, port: &Id<Port>) -> Result<()> {
        let leaving = self.memory::<Leaving>();
        leaving.0.locked().insert(id.clone());
        let in_the_way = self.addresses_on(port).await?;
        if in_the_way.iter().any(|other| leaving.0.locked().contains(&other.standard.id)) {
            self.update(id, target(None), |address| address.port_id.is_none()).await?;
        }
        Ok(())
    }

    pub async fn addresses_on(&self, port: &Id<Port>) -> Result<Vec<Address>> {
        if let Some(listing) = self.listing::<Address>().await {
            return Ok(listing.children(port));
        }
        let mut found: Vec<Address> = self.list_own(vec![("port_id", port.to_string())]).await?;
        found.retain(|address| address.port_id.as_ref() == Some(port));
        Ok(found)
    }
}
