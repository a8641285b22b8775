//! `steady_subnet_route`.

mod migration;

use std::{net::IpAddr, time::Duration};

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
        neutron::{Subnet, SubnetRoute, subnet::Route},
        stamp::Stamp,
    },
};

const RETRY_GAP: Duration = Duration::from_millis(250);

model! {
    /// One route that a subnet's DHCP announces. It leaves the subnet's other routes alone, and a `steady_subnet` has to
    /// list `host_routes` in its `ignore_changes`. Its `id` is `SUBNET_ID/DESTINATION_CIDR/NEXT_HOP`.
    pub struct SubnetRouteModel {
        /// The id of the subnet.
        subnet_id: Id<Subnet> = required().forces_replacement().rule(rules::not_empty()),
        /// The addresses that the route is for. Host bits are ignored.
        destination_cidr: String = required().forces_replacement().rule(is_cidr()),
        /// The IP to send their traffic to.
        next_hop: String = required().forces_replacement().rule(rules::ip_address()),
    }
}

impl SubnetRouteModel {
    fn route(&self) -> Option<(IpNet, IpAddr)> {
        prefix(&self.destination_cidr).zip(ip(&self.next_hop))
    }

    /// The natural key.
    fn id(&self) -> Option<Id<SubnetRoute>> {
        let (destination, next_hop) = self.route()?;
        Some(SubnetRoute::id_of(self.subnet_id.as_ref_option()?, destination, next_hop))
    }
}

pub struct SubnetRouteResource;

#[async_trait]
impl Resource for SubnetRouteResource {
    const NAME: &'static str = "steady_subnet_route";
    const RECOGNITION: Recognition = Recognition::NaturalKey;
    type Model = SubnetRouteModel;
    type Object = SubnetRoute;

    fn filters() -> Vec<Filter<SubnetRoute>> {
        vec![
            Filter::new("subnet_id", "The id of the subnet.", |each: &SubnetRoute| Some(each.subnet_id.clone()))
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
        require_for_replacement(op, change, "subnet_id", &change.planned.model.subnet_id).await.map(drop)
    }

    async fn create(op: &Operation<'_>, state: &mut State<Self::Model>) -> Result<()> {
        let (subnet, route) = (known(&state.model.subnet_id)?.clone(), state.model.route().into());
        let &(destination, next_hop) = known(&route)?;
        let id = SubnetRoute::id_of(&subnet, destination, next_hop);
        // The first of two resources to be destroyed would take it from the other.
        if let Some(route) = occupant(op, &id).await? {
            return Err(Error::invalid(format!(
                "The subnet has this route already, and Steady does not take it over. Import it as {}.",
                route.id()
            )));
        }
        let route = Route { destination: destination.to_string(), nexthop: next_hop.to_string() };
        let _turn = op.deadline.bound(op.run.turn(&subnet)).await?;
        loop {
            let held = op.subnets().existing(&subnet).await.map_err(|error| error.at("subnet_id"))?;
            let call = op.subnet_routes().set_call(&held, &route, true).making(&id);
            match lifecycle::create_in_free_place::<Self>(op, state, call).await {
                Err(error) if is_outdated(&error) => op.deadline.sleep(RETRY_GAP).await?,
                made => return Self::update_model(op, made?, state).await,
            }
        }
    }

    async fn candidates(op: &Operation<'_>, _: &Stamp, model: &Self::Model) -> Result<Vec<SubnetRoute>> {
        Ok(Vec::from_iter(op.subnet_routes().get(known(&model.id().into())?).await?))
    }

    async fn update_model(_: &Operation<'_>, found: SubnetRoute, state: &mut State<Self::Model>) -> Result<()> {
        if state.model.id().as_ref() != Some(found.id()) {
            state.model = SubnetRouteModel {
                subnet_id: found.subnet_id.into(),
                destination_cidr: found.route.destination.into(),
                next_hop: found.route.nexthop.into(),
            };
        }
        Ok(())
    }

    async fn delete(op: &Operation<'_>, id: &Id<SubnetRoute>, _: &Self::Model) -> Result<()> {
        let routes = op.subnet_routes();
        let Some(found) = routes.get(id).await? else { return Ok(()) };
        let _turn = op.deadline.bound(op.run.turn(&found.subnet_id)).await?;
        while let Some(held) = op.subnets().get(&found.subnet_id).await? {
            let call = routes.set_call(&held, &found.route, false);
            match routes.send_delete(call.done_if(|| async { Ok(routes.get(id).await?.is_none()) })).await {
                Err(error) if is_outdated(&error) => op.deadline.sleep(RETRY_GAP).await?,
                sent => return sent,
            }
        }
        Ok(())
    }
}

/// Whether someone else has changed the subnet since it was read.
fn is_outdated(error: &Error) -> bool {
    error.status() == Some(412)
}
