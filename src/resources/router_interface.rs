//! `steady_router_interface`.

use async_trait::async_trait;

use crate::{
    engine::{Change, Value, computed, model, optional, required, rules},
    error::{Error, Result},
    lifecycle::{self, Resource, State, known},
    openstack::{Api, Id, Kind, port::Port, router::Router, router_interface::RouterInterface, subnet::Subnet},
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
    const STAMPED: bool = false;
    type Model = RouterInterfaceModel;
    type Object = RouterInterface;

    fn validate(config: &Self::Model) -> Result<()> {
        if config.subnet_id.is_null() && config.port_id.is_null() {
            return Err(Error::invalid("Set `subnet_id` or `port_id`.").at("subnet_id"));
        }
        Ok(())
    }

    /// An import has to guess between `subnet_id` and `port_id`, so a switch to the other replaces nothing.
    async fn plan(api: &Api<'_>, change: &mut Change<State<Self::Model>>) -> Result<()> {
        if let Some(id) = change.prior.as_ref().and_then(|prior| prior.record.id())
            && !change.replacing.is_empty()
            && api.get(&id).await?.is_some_and(|interface| change.planned.model.means(&interface))
        {
            change.replacing.clear();
        }
        Ok(())
    }

    async fn create(api: &Api<'_>, state: &mut State<Self::Model>) -> Result<()> {
        let RouterInterfaceModel { router_id, subnet_id, port_id, .. } = &state.model;
        let call = api.add_interface_call(known(router_id)?, subnet_id.as_ref_option(), port_id.as_ref_option());
        let interface = lifecycle::create::<Self>(api, state, call).await?;
        Self::absorb(api, interface, state).await
    }

    async fn candidates(api: &Api<'_>, state: &State<Self::Model>) -> Result<Vec<RouterInterface>> {
        // There can be no twin, so once the state has an interface, any other is someone else's.
        if state.record.id.is_value() {
            return Ok(Vec::new());
        }
        let interfaces = api.interfaces_of(known(&state.model.router_id)?).await?;
        Ok(interfaces.into_iter().filter(|interface| state.model.means(interface)).collect())
    }

    async fn find(api: &Api<'_>, id: &Id<RouterInterface>, model: &Self::Model) -> Result<Option<RouterInterface>> {
        Ok(api.find(id).await?.filter(|interface| model.router_id.is_null() || model.means(interface)))
    }

    async fn absorb(api: &Api<'_>, interface: RouterInterface, state: &mut State<Self::Model>) -> Result<()> {
        let model = &mut state.model;
        // The IPv6 subnets of one network share a port.
        let fixed =
            interface.port.fixed_ips.iter().find(|fixed| model.subnet_id.iter().all(|id| *id == fixed.subnet_id));
        if model.router_id.is_null() {
            model.router_id = interface.router_id().into();
            match fixed {
                Some(fixed) if api.existing(&fixed.subnet_id).await?.gateway_ip == Some(fixed.ip_address) => {
                    model.subnet_id = fixed.subnet_id.clone().into();
                }
                _ => model.port_id = Value::Value(interface.port.id().clone()),
            }
        }
        model.ip = fixed.map(|fixed| fixed.ip_address.to_string()).into();
        Ok(())
    }

    async fn delete(api: &Api<'_>, id: &Id<RouterInterface>, model: &Self::Model) -> Result<()> {
        api.remove_interface(id, model.subnet_id.as_ref_option()).await
    }
}
