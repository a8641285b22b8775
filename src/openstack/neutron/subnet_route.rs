//! A subnet's host routes. Neutron keeps them in the subnet, gives them no ids, and changes them only all at once.

use std::net::IpAddr;

use ipnet::IpNet;
use serde::Deserialize;
use serde_json::json;

use super::subnet::{Route, Subnet, parse_prefix};
use crate::openstack::{
    call::Call,
    collection::Collection,
    kind::{Id, Kind, Location, Origin, Parts},
};

#[derive(Clone, Deserialize)]
pub struct SubnetRoute {
    id: Id<Self>,
    pub subnet_id: Id<Subnet>,
    project_id: Option<String>,
    pub route: Route,
}

impl SubnetRoute {
    pub fn id_of(subnet: &Id<Subnet>, destination: IpNet, next_hop: IpAddr) -> Id<Self> {
        Id::new(format!("{subnet}/{destination}/{next_hop}"))
    }

    fn all_in(subnet: &str) -> serde_json::Result<Vec<Self>> {
        let subnet: Subnet = serde_json::from_str(subnet)?;
        let part = |route: &Route| {
            Some(Self {
                id: Self::id_of(subnet.id(), parse_prefix(&route.destination)?, route.nexthop.parse().ok()?),
                subnet_id: subnet.id().clone(),
                project_id: subnet.origin().project_id.map(Into::into),
                route: route.clone(),
            })
        };
        Ok(subnet.host_routes.iter().filter_map(part).collect())
    }
}

impl Kind for SubnetRoute {
    const LOCATION: Location = Location { noun: "host route", ..Subnet::LOCATION };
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

impl<'a> Collection<'a, SubnetRoute> {
    /// Gives the subnet the routes that it was seen with, and this one or not. Neutron answers 412 if it has changed.
    pub fn set_call(self, subnet: &Subnet, route: &Route, is_wanted: bool) -> Call<'a> {
        let others = subnet.host_routes.iter().filter(|held| *held != route);
        let routes = Vec::from_iter(others.chain(is_wanted.then_some(route)));
        self.update_call(&Id::new(&**subnet.id()), json!({ "host_routes": routes }))
            .if_match(subnet.standard.revision_number)
    }
}
