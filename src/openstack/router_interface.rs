//! A router's interfaces. Each is a port, which the router's own calls make and delete.

use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::{
    Api, Call, Collection, Id, Kind, Origin,
    holders::{held_by, outlasted},
    port::Port,
    router::Router,
    subnet::Subnet,
    without_nulls,
};
use crate::error::Result;

/// Of a plain, a distributed and a highly available router.
const OWNERS: [&str; 3] =
    ["network:router_interface", "network:router_interface_distributed", "network:ha_router_replicated_interface"];
/// The same apply may be detaching the address.
const NEEDED_BY_ADDRESS: &[&str] = &["RouterInterfaceInUseByFloatingIP"];
/// Steady makes no routes, so this does not pass.
const NEEDED_BY_ROUTE: &str = "RouterInterfaceInUseByRoute";

#[derive(Clone, Deserialize)]
#[serde(from = "Port")]
pub struct RouterInterface {
    id: Id<Self>,
    pub port: Port,
}

impl From<Port> for RouterInterface {
    fn from(port: Port) -> Self {
        Self { id: Id::new(port.id().to_string()), port }
    }
}

impl Kind for RouterInterface {
    const COLLECTION: Collection = Collection { noun: "router interface", ..Port::COLLECTION };

    fn id_in_reply(body: &serde_json::Value) -> Option<&str> {
        body["port_id"].as_str()
    }

    fn id(&self) -> &Id<Self> {
        &self.id
    }

    fn name(&self) -> Option<&str> {
        None
    }

    /// A port that was made beforehand has a time and a stamp of its own.
    fn origin(&self) -> Origin<'_> {
        Origin { project_id: self.port.origin().project_id, ..Origin::default() }
    }

    fn is_gone(&self) -> bool {
        !OWNERS.contains(&self.port.device_owner.as_str())
    }
}

impl RouterInterface {
    pub fn router_id(&self) -> Id<Router> {
        Id::new(&self.port.device_id)
    }
}

impl Api<'_> {
    pub async fn interfaces_of(&self, router: &Id<Router>) -> Result<Vec<RouterInterface>> {
        let interfaces = self.ports_of(router, &[]).await?.into_iter().map(RouterInterface::from);
        Ok(interfaces.filter(|interface| !interface.is_gone()).collect())
    }

    pub fn add_interface_call(
        &self,
        router: &Id<Router>,
        subnet: Option<&Id<Subnet>>,
        port: Option<&Id<Port>>,
    ) -> Call<'_> {
        self.call_on(Method::PUT, router, &["add_router_interface"])
            .json(without_nulls(json!({ "subnet_id": subnet, "port_id": port })))
    }

    /// Takes one subnet off the port, or else all. Neutron deletes the port with its last subnet.
    pub async fn remove_interface(&self, id: &Id<RouterInterface>, subnet: Option<&Id<Subnet>>) -> Result<()> {
        let present = || async {
            Result::<_>::Ok(
                self.get(id).await?.filter(|interface| subnet.is_none_or(|subnet| interface.port.is_on(subnet))),
            )
        };
        let Some(interface) = present().await? else { return Ok(()) };
        let router = interface.router_id();
        let fields = subnet.map_or_else(|| json!({ "port_id": id }), |subnet| json!({ "subnet_id": subnet }));
        let call = self.call_on(Method::PUT, &router, &["remove_router_interface"]).json(fields);
        match call.repeat_on(NEEDED_BY_ADDRESS).done_if(|| async { Ok(present().await?.is_none()) }).send().await {
            Err(error) if outlasted(&error, NEEDED_BY_ADDRESS) || error.code() == Some(NEEDED_BY_ROUTE) => {
                Err(held_by(error, self.afterwards().interface_holders(&interface).await))
            }
            outcome => outcome,
        }
    }

    async fn interface_holders(&self, interface: &RouterInterface) -> Result<Vec<String>> {
        let (router, mut holders) = (self.existing(&interface.router_id()).await?, Vec::new());
        for fixed in &interface.port.fixed_ips {
            let subnet = self.existing(&fixed.subnet_id).await?;
            let routes = router.routes.iter().filter(|route| subnet.holds(&route.nexthop));
            holders.extend(routes.map(|route| format!("the route to {} via {}", route.destination, route.nexthop)));
            holders.extend(self.addresses_through(router.id(), |ip| subnet.holds(ip)).await?);
        }
        Ok(holders)
    }
}
