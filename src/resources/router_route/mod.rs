//! `steady_router_route`.

mod migration;

use std::net::IpAddr;

use async_trait::async_trait;
use ipnet::IpNet;

use super::shared::{
    occupied::occupant,
    spelling::{ip, is_cidr, keep_if_same, prefix},
};
use crate::{
    engine::{Change, model, required, rules},
    error::{Error, Result},
    lifecycle::{self, Filter, Operation, Recognition, Resource, State, known, require_for_replacement},
    openstack::{
        Id, Kind,
        neutron::{Router, RouterRoute},
        stamp::Stamp,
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

impl RouterRouteModel {
    fn route(&self) -> Option<(IpNet, IpAddr)> {
        prefix(&self.destination_cidr).zip(ip(&self.next_hop))
    }

    /// The natural key.
    fn id(&self) -> Option<Id<RouterRoute>> {
        let (destination, next_hop) = self.route()?;
        Some(RouterRoute::id_of(self.router_id.as_ref_option()?, destination, next_hop))
    }
}

pub struct RouterRouteResource;

#[async_trait]
impl Resource for RouterRouteResource {
    const NAME: &'static str = "steady_router_route";
    const RECOGNITION: Recognition = Recognition::NaturalKey;
    type Model = RouterRouteModel;
    type Object = RouterRoute;

    fn filters() -> Vec<Filter<RouterRoute>> {
        vec![
            Filter::new("router_id", "The id of the router.", |each: &RouterRoute| Some(each.router_id.clone()))
                .sent_as("id"),
            Filter::new("destination_cidr", "The addresses that it is for.", |each| {
                Some(each.route.destination.clone())
            }),
            Filter::new("next_hop", "The IP that it leads to.", |each| Some(each.route.nexthop.clone())),
        ]
    }

    fn validate(config: &Self::Model) -> Result<()> {
        match config.route() {
            Some((destination, next_hop)) if destination.addr().is_ipv4() != next_hop.is_ipv4() => {
                Err(Error::invalid("`next_hop` must have the IP version of `destination_cidr`.").at("next_hop"))
            }
            _ => Ok(()),
        }
    }

    async fn plan(_: &Operation<'_>, change: &mut Change<State<Self::Model>>) -> Result<()> {
        keep_if_same(change, &["destination_cidr"], |model| prefix(&model.destination_cidr));
        keep_if_same(change, &["next_hop"], |model| ip(&model.next_hop));
        Ok(())
    }

    async fn check(op: &Operation<'_>, change: &Change<State<Self::Model>>) -> Result<()> {
        require_for_replacement(op, change, "router_id", &change.planned.model.router_id).await?;
        if change.prior.is_some() { Ok(()) } else { op.require_extension("extraroute-atomic", "A route").await }
    }

    async fn create(op: &Operation<'_>, state: &mut State<Self::Model>) -> Result<()> {
        let (router, route) = (known(&state.model.router_id)?.clone(), state.model.route().into());
        let &(destination, next_hop) = known(&route)?;
        let id = RouterRoute::id_of(&router, destination, next_hop);
        // Neutron would accept it, and then the first of two resources to be destroyed would take it from the other.
        if let Some(route) = occupant(op, &id).await? {
            return Err(Error::invalid(format!(
                "The router has this route already, and Steady does not take it over. Import it as {}.",
                route.id()
            )));
        }
        let call = op.router_routes().add_call(&router, destination, next_hop).making(&id);
        let route = lifecycle::create_in_free_place::<Self>(op, state, call).await?;
        Self::update_model(op, route, state).await
    }

    async fn candidates(op: &Operation<'_>, _: &Stamp, model: &Self::Model) -> Result<Vec<RouterRoute>> {
        Ok(Vec::from_iter(op.router_routes().get(known(&model.id().into())?).await?))
    }

    async fn update_model(_: &Operation<'_>, found: RouterRoute, state: &mut State<Self::Model>) -> Result<()> {
        if state.model.id().as_ref() != Some(found.id()) {
            state.model = RouterRouteModel {
                router_id: found.router_id.into(),
                destination_cidr: found.route.destination.into(),
                next_hop: found.route.nexthop.into(),
            };
        }
        Ok(())
    }

    async fn delete(op: &Operation<'_>, id: &Id<RouterRoute>, _: &Self::Model) -> Result<()> {
        op.router_routes().remove(id).await
    }
}
