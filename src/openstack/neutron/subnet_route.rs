//! A subnet's host routes, which Neutron changes only all at once.

use serde_json::json;

use super::{
    held_route::{HeldRoute, RouteHolder},
    subnet::{Route, Subnet},
};
use crate::openstack::{
    call::Call,
    collection::Collection,
    kind::{Id, Kind},
};

pub type SubnetRoute = HeldRoute<Subnet>;

impl RouteHolder for Subnet {
    const ROUTE: &'static str = "host route";

    fn routes(&self) -> &[Route] {
        &self.host_routes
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
