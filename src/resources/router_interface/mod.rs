//! `steady_router_interface`.

mod migration;

use async_trait::async_trait;

use super::shared::{
    addresses::bring_back,
    holders::{Holders, addresses_through, delete_when_free, describe_address, is_steadys, warn_of_taking_off},
};
use crate::{
    Locked,
    engine::{Change, Value, computed, model, optional, required, rules},
    error::{Error, Result},
    lifecycle::{
        self, Displaced, Filter, Operation, PlannedAction, Recognition, Resource, State, known, require_for_replacement,
    },
    openstack::{
        Id, Kind,
        neutron::{Port, Router, RouterInterface, Subnet},
        stamp::Stamp,
    },
};

model! {
    /// Joins a subnet to a router. Its `id` is that of the router's port on the subnet.
    pub struct RouterInterfaceModel {
        /// The id of the router.
        router_id: Id<Router> = required().forces_replacement().rule(rules::not_empty()),
        /// The id of the subnet, whose gateway IP the router takes. Set this or `port_id`.
        subnet_id: Id<Subnet> = optional().forces_replacement().conflicts_with(&["port_id"]).rule(rules::not_empty()),
        /// The id of a port made beforehand, for another IP. Neutron deletes the port with the interface.
        port_id: Id<Port> = optional().forces_replacement().rule(rules::not_empty()),
        /// The router's IP on the subnet.
        ip: String = computed(),
    }
}

impl RouterInterfaceModel {
    /// The natural key: a router has one interface on a subnet.
    fn means(&self, interface: &RouterInterface) -> bool {
        self.router_id.contains(&interface.router_id())
            && (self.port_id.contains(interface.port.id())
                || self.subnet_id.iter().any(|subnet| interface.port.is_on(subnet)))
    }
}

pub struct RouterInterfaceResource;

#[async_trait]
impl Resource for RouterInterfaceResource {
    const NAME: &'static str = "steady_router_interface";
    const RECOGNITION: Recognition = Recognition::NaturalKey;
    type Model = RouterInterfaceModel;
    type Object = RouterInterface;

    fn filters() -> Vec<Filter<RouterInterface>> {
        let router = |interface: &RouterInterface| Some(interface.router_id());
        let subnet = |interface: &RouterInterface| Some(interface.port.fixed_ips.first()?.subnet_id.clone());
        vec![
            Filter::new("router_id", "The id of the router.", router).sent_as("device_id"),
            Filter::new("subnet_id", "The id of the subnet.", subnet),
        ]
    }

    fn validate(config: &Self::Model) -> Result<()> {
        if config.subnet_id.is_null() && config.port_id.is_null() {
            return Err(Error::invalid("Set `subnet_id` or `port_id`.").at("subnet_id"));
        }
        Ok(())
    }

    /// An import has to guess between `subnet_id` and `port_id`, so a switch to the other replaces nothing.
    async fn plan(op: &Operation<'_>, change: &mut Change<State<Self::Model>>) -> Result<()> {
        if let Some(id) = change.prior.as_ref().and_then(|prior| prior.record.id())
            && !change.replacing.is_empty()
            && op.of().get(&id).await?.is_some_and(|interface| change.planned.model.means(&interface))
        {
            change.replacing.clear();
        }
        Ok(())
    }

    async fn check(op: &Operation<'_>, change: &Change<State<Self::Model>>) -> Result<()> {
        if let Some(port) = change.planned.model.port_id.as_ref_option().filter(|_| change.prior.is_none())
            && (change.replaced_id.as_deref() == Some(port)
                || op.run.planned_action(&Self::key_in_run(port)).await == Some(PlannedAction::Goes))
        {
            let message = "Neutron deletes a port together with its router interface, so the new interface could not \
                           have this one. Replace the port too, with `-replace` or `replace_triggered_by`.";
            return Err(Error::invalid(message).at("port_id"));
        }
        require_for_replacement(op, change, "router_id", &change.planned.model.router_id).await?;
        require_for_replacement(op, change, "subnet_id", &change.planned.model.subnet_id).await.map(drop)
    }

    async fn create(op: &Operation<'_>, state: &mut State<Self::Model>) -> Result<()> {
        let RouterInterfaceModel { router_id, subnet_id, port_id, .. } = state.model.clone();
        let (router, subnet) = (known(&router_id)?, subnet_id.as_ref_option());
        // The IPv6 subnets of one network share a port, which Neutron rewrites whole for each.
        let _turn = match subnet {
            Some(subnet)
                if op.subnets().look_up_id(subnet).await?.is_some_and(|subnet| subnet.cidr.addr().is_ipv6()) =>
            {
                Some(op.deadline.bound(op.run.turn(router)).await?)
            }
            _ => None,
        };
        let call = op.routers().add_interface_call(router, subnet, port_id.as_ref_option());
        let interface = lifecycle::create::<Self>(op, state, call).await?;
        let is_reached = |port: &&Port| interface.port.fixed_ips.iter().any(|fixed| port.is_on(&fixed.subnet_id));
        bring_back(op, |port| Some(port).filter(is_reached).cloned()).await?;
        Self::update_model(op, interface, state).await
    }

    async fn candidates(op: &Operation<'_>, _: &Stamp, model: &Self::Model) -> Result<Vec<RouterInterface>> {
        let ports = op
            .ports()
            .of_device(known(&model.router_id)?, model.port_id.as_ref_option().map_or(&[], std::slice::from_ref))
            .await?;
        Ok(ports
            .into_iter()
            .map(RouterInterface::from)
            .filter(|interface| !interface.is_gone() && model.means(interface))
            .collect())
    }

    async fn find(
        op: &Operation<'_>,
        id: &Id<RouterInterface>,
        model: &Self::Model,
    ) -> Result<Option<RouterInterface>> {
        Ok(op.of().find(id).await?.filter(|interface| model.router_id.is_null() || model.means(interface)))
    }

    async fn update_model(
        op: &Operation<'_>,
        interface: RouterInterface,
        state: &mut State<Self::Model>,
    ) -> Result<()> {
        let model = &mut state.model;
        // The IPv6 subnets of one network share a port.
        let fixed =
            interface.port.fixed_ips.iter().find(|fixed| model.subnet_id.iter().all(|id| *id == fixed.subnet_id));
        if model.router_id.is_null() {
            model.router_id = interface.router_id().into();
            match fixed {
                Some(fixed) if op.of().existing(&fixed.subnet_id).await?.gateway_ip == Some(fixed.ip_address) => {
                    model.subnet_id = fixed.subnet_id.clone().into();
                }
                _ => model.port_id = Value::Value(interface.port.id().clone()),
            }
        }
        model.ip = fixed.map(|fixed| fixed.ip_address.to_string()).into();
        Ok(())
    }

    async fn delete(op: &Operation<'_>, id: &Id<RouterInterface>, model: &Self::Model) -> Result<()> {
        let subnet = model.subnet_id.as_ref_option();
        let present = || async {
            Result::<_>::Ok(
                op.of().get(id).await?.filter(|interface| subnet.is_none_or(|subnet| interface.port.is_on(subnet))),
            )
        };
        let Some(interface) = present().await? else { return Ok(()) };
        let call =
            op.routers().remove_interface_call(&interface, subnet).done_if(|| async { Ok(present().await?.is_none()) });
        delete_when_free::<Router, _>(op, call, || free(op, &interface)).await
    }
}

/// Detaches the addresses that need the interface, if Steady made them all.
async fn free(op: &Operation<'_>, interface: &RouterInterface) -> Result<Holders> {
    let (router, mut holders) = (op.routers().existing(&interface.router_id()).await?, Holders::default());
    let (through_router, mut addresses) = (addresses_through(op, router.id()).await?, Vec::new());
    for fixed in &interface.port.fixed_ips {
        let subnet = op.subnets().existing(&fixed.subnet_id).await?;
        let routes = router.routes.iter().filter(|route| subnet.holds(&route.nexthop));
        holders.staying.extend(routes.map(|route| format!("the route to {} via {}", route.destination, route.nexthop)));
        addresses
            .extend(through_router.iter().filter(|address| address.fixed_ip_address.iter().any(|ip| subnet.holds(ip))));
    }
    holders
        .staying
        .extend(addresses.iter().filter(|address| !is_steadys(op, **address)).map(|address| describe_address(address)));
    if !holders.staying.is_empty() || op.removal.is_none() {
        holders.leaving.extend(addresses.drain(..).filter(|address| is_steadys(op, *address)).map(describe_address));
    }
    for address in addresses {
        let Some(port) = &address.port_id else { continue };
        let Some(mut port) = op.ports().get(port).await? else { continue };
        // It goes back to the same one of the port's IPs.
        port.fixed_ips.retain(|fixed| Some(fixed.ip_address) == address.private_ip());
        op.run.displaced.locked().push(Displaced { address: address.id().clone(), port });
        match op.addresses().point(address.clone(), None).await {
            // This run may be releasing it at the same moment.
            Err(_) if op.addresses().get(address.id()).await?.is_none() => {}
            detached => warn_of_taking_off(op, &format!("address {}", detached?.ip), "its port"),
        }
    }
    Ok(holders)
}
