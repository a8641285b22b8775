//! A router's static routes. Neutron keeps them in the router, and gives them no ids.

use std::net::IpAddr;

use ipnet::IpNet;
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::{
    router::Router,
    subnet::{Route, parse_prefix},
};
use crate::{
    error::Result,
    openstack::{
        call::Call,
        collection::Collection,
        kind::{Id, Kind, Location, Origin, Parts},
    },
};

/// The next hop is on none of the router's subnets. An interface may be on its way.
const NOT_CONNECTED: &str = "InvalidRoutes";

#[derive(Clone, Deserialize)]
pub struct RouterRoute {
    id: Id<Self>,
    pub router_id: Id<Router>,
    project_id: Option<String>,
    /// As Neutron spells it, which a removal has to repeat.
    pub route: Route,
}

impl RouterRoute {
    pub fn id_of(router: &Id<Router>, destination: IpNet, next_hop: IpAddr) -> Id<Self> {
        Id::new(format!("{router}/{destination}/{next_hop}"))
    }

    fn all_in(router: &str) -> serde_json::Result<Vec<Self>> {
        let router: Router = serde_json::from_str(router)?;
        let part = |route: &Route| {
            Some(Self {
                id: Self::id_of(router.id(), parse_prefix(&route.destination)?, route.nexthop.parse().ok()?),
                router_id: router.id().clone(),
                project_id: router.origin().project_id.map(Into::into),
                route: route.clone(),
            })
        };
        Ok(router.routes.iter().filter_map(part).collect())
    }
}

impl Kind for RouterRoute {
    const LOCATION: Location = Location { noun: "route", ..Router::LOCATION };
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

impl<'a> Collection<'a, RouterRoute> {
    /// Leaves the other routes alone, whoever is changing them.
    fn route_call(self, router: &Id<Router>, action: &str, route: &Route) -> Call<'a> {
        self.call_on(Method::PUT, &Id::new(&**router), &[action]).json(json!({ "router": { "routes": [route] } }))
    }

    pub fn add_call(self, router: &Id<Router>, destination: IpNet, next_hop: IpAddr) -> Call<'a> {
        let route = Route { destination: destination.to_string(), nexthop: next_hop.to_string() };
        self.route_call(router, "add_extraroutes", &route).repeat_on(&[NOT_CONNECTED])
    }

    pub async fn remove(self, id: &Id<RouterRoute>) -> Result<()> {
        let Some(found) = self.get(id).await? else { return Ok(()) };
        let call = self.route_call(&found.router_id, "remove_extraroutes", &found.route);
        self.send_delete(call.done_if(|| async { Ok(self.get(id).await?.is_none()) })).await
    }
}
