//! A router's static routes, which Neutron adds and removes one by one.

use reqwest::Method;
use serde_json::json;

use super::{
    held_route::{HeldRoute, RouteHolder},
    router::Router,
    subnet::Route,
};
use crate::{
    error::Result,
    openstack::{call::Call, collection::Collection, kind::Id},
};

/// The next hop is on none of the router's subnets. An interface may be on its way.
const NOT_CONNECTED: &str = "InvalidRoutes";

pub type RouterRoute = HeldRoute<Router>;

impl RouteHolder for Router {
    const ROUTE: &'static str = "route";

    fn routes(&self) -> &[Route] {
        &self.routes
    }
}

impl<'a> Collection<'a, RouterRoute> {
    /// Leaves the other routes alone, whoever is changing them.
    fn route_call(self, router: &Id<Router>, action: &str, route: &Route) -> Call<'a> {
        self.call_on(Method::PUT, &Id::new(&**router), &[action]).json(json!({ "router": { "routes": [route] } }))
    }

    pub fn add_call(self, router: &Id<Router>, route: &Route) -> Call<'a> {
        self.route_call(router, "add_extraroutes", route).repeat_on(&[NOT_CONNECTED])
    }

    pub async fn remove(self, id: &Id<RouterRoute>) -> Result<()> {
        let Some(found) = self.get(id).await? else { return Ok(()) };
        let call = self.route_call(&found.holder, "remove_extraroutes", &found.route);
        self.send_delete(call.done_if(|| async { Ok(self.get(id).await?.is_none()) })).await
    }
}
