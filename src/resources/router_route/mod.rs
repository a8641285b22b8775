//! `steady_router_route`.

mod migration;

use async_trait::async_trait;

use super::shared::{
    routes::{Parts, RouteModel, Routes},
    spelling::is_cidr,
};
use crate::{
    engine::{model, required, rules},
    error::Result,
    lifecycle::{self, Operation, State, known},
    openstack::{
        Id,
        neutron::{Router, RouterRoute, subnet::Route},
    },
};

model! {
    /// One static route of a router. It leaves the router's other routes alone. Its `id` is
    /// `ROUTER_ID/DESTINATION_CIDR/NEXT_HOP`.
    pub struct RouterRouteModel {
        /// The id of the router. Take it from the `steady_router_interface` that reaches `next_hop`, so that Terraform
        /// makes that first and destroys it last.
        router_id: Id<Router> = required().forces_replacement().rule(rules::not_empty()),
        /// The addresses that the route is for. Host bits are ignored.
        destination_cidr: String = required().forces_replacement().rule(is_cidr()),
        /// The IP to send their traffic to, on one of the router's subnets.
        next_hop: String = required().forces_replacement().rule(rules::ip_address()),
    }
}

pub type RouterRouteResource = Routes<RouterRouteModel>;

#[async_trait]
impl RouteModel for RouterRouteModel {
    const NAME: &'static str = "steady_router_route";
    const HOLDER: [&'static str; 2] = ["router_id", "The id of the router."];
    type Holder = Router;

    fn new(router: Id<Router>, route: Route) -> Self {
        Self { router_id: router.into(), destination_cidr: route.destination.into(), next_hop: route.nexthop.into() }
    }

    fn parts(&self) -> Parts<'_, Router> {
        (&self.router_id, &self.destination_cidr, &self.next_hop)
    }

    async fn check_cloud(op: &Operation<'_>) -> Result<()> {
        op.require_extension("extraroute-atomic", "A route").await
    }

    async fn add(
        op: &Operation<'_>,
        state: &mut State<Self>,
        id: &Id<RouterRoute>,
        route: Route,
    ) -> Result<RouterRoute> {
        let call = op.router_routes().add_call(known(&state.model.router_id)?, &route).making(id);
        lifecycle::create_in_free_place::<RouterRouteResource>(op, state, call).await
    }

    async fn remove(op: &Operation<'_>, id: &Id<RouterRoute>) -> Result<()> {
        op.router_routes().remove(id).await
    }
}
