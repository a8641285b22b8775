//! `steady_subnet_route`.

mod migration;

use std::time::Duration;

use async_trait::async_trait;

use super::shared::{
    routes::{Parts, RouteModel, Routes},
    spelling::is_cidr,
};
use crate::{
    engine::{model, required, rules},
    error::{Error, Result},
    lifecycle::{self, Operation, State, known},
    openstack::{
        Id,
        neutron::{Subnet, SubnetRoute, subnet::Route},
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

pub type SubnetRouteResource = Routes<SubnetRouteModel>;

#[async_trait]
impl RouteModel for SubnetRouteModel {
    const NAME: &'static str = "steady_subnet_route";
    const HOLDER: [&'static str; 2] = ["subnet_id", "The id of the subnet."];
    type Holder = Subnet;

    fn new(subnet: Id<Subnet>, route: Route) -> Self {
        Self { subnet_id: subnet.into(), destination_cidr: route.destination.into(), next_hop: route.nexthop.into() }
    }

    fn parts(&self) -> Parts<'_, Subnet> {
        (&self.subnet_id, &self.destination_cidr, &self.next_hop)
    }

    async fn add(
        op: &Operation<'_>,
        state: &mut State<Self>,
        id: &Id<SubnetRoute>,
        route: Route,
    ) -> Result<SubnetRoute> {
        let subnet = known(&state.model.subnet_id)?.clone();
        let _turn = op.deadline.bound(op.run.turn(&subnet)).await?;
        loop {
            let held = op.subnets().existing(&subnet).await.map_err(|error| error.at("subnet_id"))?;
            let call = op.subnet_routes().set_call(&held, &route, true).making(id);
            match lifecycle::create_in_free_place::<SubnetRouteResource>(op, state, call).await {
                Err(error) if is_outdated(&error) => op.deadline.sleep(RETRY_GAP).await?,
                made => return made,
            }
        }
    }

    async fn remove(op: &Operation<'_>, id: &Id<SubnetRoute>) -> Result<()> {
        let routes = op.subnet_routes();
        let Some(found) = routes.get(id).await? else { return Ok(()) };
        let _turn = op.deadline.bound(op.run.turn(&found.holder)).await?;
        while let Some(held) = op.subnets().get(&found.holder).await? {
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
