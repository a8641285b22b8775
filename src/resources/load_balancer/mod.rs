//! `steady_load_balancer`.

mod migration;
mod model;
mod tracked;

use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Map, json};

use super::shared::{
    addresses::check_external_network,
    holders,
    octavia::{self, Lineage, require_no_children},
    public_address::{self, Addressed},
    spelling::ip,
};
use crate::{
    engine::Change,
    error::{Error, ErrorKind, Result},
    ledger::{Addresses, Member, OWN, Slow},
    lifecycle::{self, Companion, Filter, Needs, Operation, Resource, State, known, require_for_replacement},
    openstack::{
        Id, Kind, Service,
        neutron::Port,
        octavia::{Listener, LoadBalancer, Pool},
        quota::Quota,
    },
    wait::{Stateful, Status},
};
use model::BalancerModel;
use tracked::Balancers;

pub struct LoadBalancerResource;

#[async_trait]
impl Resource for LoadBalancerResource {
    const NAME: &'static str = "steady_load_balancer";
    const CREATE_TIME: Duration = Duration::from_secs(30 * 60);
    const SLOW: Option<&'static dyn Slow> = Some(&Balancers);
    type Model = BalancerModel;
    type Object = LoadBalancer;

    fn filters() -> Vec<Filter<LoadBalancer>> {
        vec![
            Filter::name(),
            Filter::tags(),
            Filter::new("subnet_id", "The id of its subnet.", |each: &LoadBalancer| {
                each.text("vip_subnet_id").map(str::to_owned)
            }),
            Filter::new("private_ip", "Its IP.", |each: &LoadBalancer| each.text("vip_address").map(str::to_owned)),
        ]
    }

    fn needs(model: &BalancerModel) -> Needs {
        if model.public_address.contains(&true) { Needs::one(Quota::ADDRESSES) } else { Needs::default() }
    }

    fn validate(config: &BalancerModel) -> Result<()> {
        if config.subnet_id.is_null() && config.network_id.is_null() && config.port_id.is_null() {
            return Err(Error::invalid("Set `subnet_id`, `network_id` or `port_id`."));
        }
        Ok(())
    }

    async fn plan(op: &Operation<'_>, change: &mut Change<State<BalancerModel>>) -> Result<()> {
        octavia::keep_if_respelled(change);
        public_address::plan(change);
        if change.prior.as_ref().is_some_and(|prior| prior.model.public_ip.is_value()) {
            change.replacement_warning = Some("The new load balancer gets another public IP.".into());
        }
        public_address::keep_if_respelled(op, change).await
    }

    async fn check(op: &Operation<'_>, change: &Change<State<BalancerModel>>) -> Result<()> {
        let planned = &change.planned.model;
        if change.prior.is_none() && !op.has_service(Service::LoadBalancer).await? {
            return Err(Error::invalid("This cloud has no load balancers in this region: its catalog lacks Octavia."));
        }
        if planned.public_address_id.is_unknown() && planned.public_address.contains(&true) {
            check_external_network(op, &planned.public_network).await.map_err(|error| error.at("public_network"))?;
        }
        require_for_replacement(op, change, "subnet_id", &planned.subnet_id).await?;
        require_for_replacement(op, change, "network_id", &planned.network_id).await?;
        require_for_replacement(op, change, "port_id", &planned.port_id).await.map(drop)
    }

    async fn create(op: &Operation<'_>, state: &mut State<BalancerModel>) -> Result<()> {
        let planned = state.model.clone();
        let (name, network) = (known(&planned.name)?, public_address::network(op, &planned).await?);
        let request = json!([Self::NAME, octavia::create_fields(&planned, Vec::new()), network]);
        let own = Member { entry: OWN, kind: &Balancers, name, slot: &mut state.record.id };
        let address = network.as_ref().map(|_| public_address::member(&mut state.model.public_address_id));
        op.begin_slow_create(&mut state.ledger, &request, &mut Vec::from_iter(address.into_iter().chain([own])))
            .await?;
        if state.record.id.is_null() {
            require_free_ip(op, &planned).await?;
        }

        // The address comes first, so that a lack of addresses costs no build.
        let address = public_address::reserve(op, network, &mut state.model, &mut state.ledger).await?;
        let call = op.load_balancers().create_call(octavia::create_fields(&planned, state.ledger.labels(op, OWN)));
        let balancer = lifecycle::create::<Self>(op, state, call).await?;
        show(op, &balancer, &mut state.model, true);
        match &address {
            Some(address) => state.ledger.confirm_hold(op, &Addresses, address.id()).await?,
            None => state.ledger.confirm_hold(op, &Balancers, &balancer.id).await?,
        }
        let port = secure_port(op, &planned, &mut state.model).await?;
        public_address::attach(op, address, port.as_ref()).await
    }

    async fn wait_until_ready(op: &Operation<'_>, id: &Id<LoadBalancer>) -> Result<LoadBalancer> {
        op.load_balancers().wait_until_active(id, |_| true).await
    }

    async fn update_model(op: &Operation<'_>, balancer: LoadBalancer, state: &mut State<BalancerModel>) -> Result<()> {
        let model = &mut state.model;
        show(op, &balancer, model, false);
        let port = find_port(op, model).await?;
        show_groups(port.as_ref(), model);
        if model.public_address.is_null() {
            return public_address::import(op, balancer.stamp(), port.as_ref(), model).await;
        }
        let address = public_address::find(op, model).await?;
        public_address::update_model(address.as_ref(), port.as_ref(), model);
        Ok(())
    }

    async fn update_model_without_object(op: &Operation<'_>, state: &mut State<BalancerModel>) -> Result<()> {
        public_address::find(op, &mut state.model).await.map(drop)
    }

    async fn find_for_import(
        op: &Operation<'_>,
        text: &str,
        model: &mut BalancerModel,
    ) -> Result<Option<LoadBalancer>> {
        let balancer = op.load_balancers().find(&Id::new(text)).await?;
        public_address::import_unfinished(op, balancer.as_ref().and_then(Kind::stamp), model).await?;
        Ok(balancer)
    }

    async fn update_model_for_lookup(
        op: &Operation<'_>,
        balancer: LoadBalancer,
        state: &mut State<BalancerModel>,
    ) -> Result<()> {
        Self::update_model(op, balancer, state).await?;
        public_address::show_any(op, state.model.port_id.clone().as_option(), &mut state.model).await
    }

    async fn update(
        op: &Operation<'_>,
        balancer: LoadBalancer,
        planned: &BalancerModel,
        state: &mut State<BalancerModel>,
    ) -> Result<()> {
        let (lineage, mut prior) = (Lineage::in_balancer(&balancer.id), state.model.clone());
        let balancer = octavia::update(op, &lineage, balancer, [&prior, planned], Map::new()).await?;
        let has_new_groups = planned.security_group_ids != prior.security_group_ids;
        let port = if has_new_groups {
            secure_port(op, planned, &mut state.model).await?
        } else {
            find_port(op, planned).await?
        };
        if public_address::needs_work(planned, &state.model) {
            public_address::update(op, planned, port.as_ref(), state).await?;
        }
        prior = std::mem::replace(&mut state.model, planned.clone());
        let held = prior.address();
        (state.model.public_address_id, state.model.public_ip) = (held.id.clone(), held.ip.clone());
        show(op, &balancer, &mut state.model, true);
        Ok(())
    }

    async fn delete(op: &Operation<'_>, id: &Id<LoadBalancer>, _: &BalancerModel) -> Result<()> {
        let Some(balancer) = op.load_balancers().get(id).await? else { return Ok(()) };
        let listeners =
            balancer.ids::<Listener>("listeners").into_iter().map(|id| (Listener::LOCATION.noun, id.to_string()));
        let pools = balancer.ids::<Pool>("pools").into_iter().map(|id| (Pool::LOCATION.noun, id.to_string()));
        let children = Vec::from_iter(listeners.chain(pools));
        // In ERROR it takes no new child, and this run's own could not be deleted by themselves.
        let is_cascade = !balancer.is_healthy() && !children.is_empty();
        let advice =
            format!("In ERROR only `openstack loadbalancer delete --cascade {id}` deletes them, with the balancer.");
        require_no_children(op, children).map_err(|error| if is_cascade { error.note(advice) } else { error })?;
        op.load_balancers().delete_whole(id, is_cascade).await
    }

    fn companions(model: &mut BalancerModel) -> Vec<Companion<'_>> {
        vec![public_address::companion(&model.public_ip, &mut model.public_address_id)]
    }
}

fn show(op: &Operation<'_>, balancer: &LoadBalancer, model: &mut BalancerModel, is_applying: bool) {
    octavia::read(op, balancer, model, is_applying);
    // It is locked for a moment whenever anything in it changes, which is no drift.
    let is_changing = *balancer.status() == Status::named("PENDING_UPDATE");
    model.status = if is_changing { "ACTIVE".to_owned() } else { balancer.status().to_string() }.into();
}

/// Octavia answers an IP that is in use with 500, which would leave the outcome in doubt.
async fn require_free_ip(op: &Operation<'_>, planned: &BalancerModel) -> Result<()> {
    let Some(ip) = ip(&planned.private_ip).filter(|_| !planned.port_id.is_value()) else { return Ok(()) };
    let network = match planned.subnet_id.as_ref_option() {
        Some(subnet) => op.subnets().existing(subnet).await.map_err(|error| error.at("subnet_id"))?.network_id,
        None => known(&planned.network_id)?.clone(),
    };
    let Some(port) = op.ports().with_ip(&network, ip).await? else { return Ok(()) };
    // As a conflict, it is tried again if another operation of this run frees the IP.
    let conflict = ErrorKind::Answered { status: 409, code: None };
    Err(Error::new(conflict, format!("`private_ip` {ip} is in use by {}.", holders::describe(&port))))
}

/// `None` where the cloud keeps the port in a project of its own.
async fn find_port(op: &Operation<'_>, model: &BalancerModel) -> Result<Option<Port>> {
    let Some(id) = model.port_id.as_ref_option() else { return Ok(None) };
    op.ports().find(id).await.or_else(|error| if error.is_hidden() { Ok(None) } else { Err(error) })
}

/// Gives the port the planned security groups, if the configuration names any.
async fn secure_port(op: &Operation<'_>, planned: &BalancerModel, model: &mut BalancerModel) -> Result<Option<Port>> {
    let is_needed = planned.security_group_ids.is_value() || planned.public_address.contains(&true);
    let mut port = match is_needed {
        true => Some(op.ports().wait_until_found(known(&model.port_id)?).await?),
        false => find_port(op, model).await?,
    };
    if let (Some(groups), Some(held)) = (planned.security_group_ids.as_ref_option(), port.clone()) {
        port = Some(op.ports().set_security_groups(held, groups).await?);
    }
    show_groups(port.as_ref(), model);
    Ok(port)
}

fn show_groups(port: Option<&Port>, model: &mut BalancerModel) {
    let held = model.security_group_ids.clone().as_option();
    model.security_group_ids = port.and_then(|port| port.security_groups.clone()).or(held).unwrap_or_default().into();
}
