//! Changing a server in place, in an order that Nova accepts.

use uuid::Uuid;

use super::{
    boot_volume, data_volumes, interfaces,
    model::{DataVolume, STOPPED, ServerModel, ServerState},
    naming, read, security_groups,
};
use crate::{
    error::Result,
    ledger::{Ledger, OWN},
    lifecycle::{Membership, Operation, known},
    openstack::{
        Kind,
        nova::{Server, server::SHUTOFF},
    },
    resources::shared::{addresses::bring_back, growth, public_address},
};

pub async fn update(op: &Operation<'_>, server: Server, planned: &ServerModel, state: &mut ServerState) -> Result<()> {
    let prior = state.model.clone();
    if state.ledger.key.is_nil() {
        state.ledger.key = server.stamp().map_or_else(Uuid::new_v4, |stamp| stamp.key);
    }
    let server = op.servers().confirm_resize(op.servers().when_idle(server).await?).await?;
    let (must_stop, must_start) = match planned.power_state.contains(&STOPPED) {
        _ if planned.power_state == prior.power_state => (false, false),
        stopped => (stopped, !stopped),
    };

    // A stopped server takes every change without a boot, so it stops first and starts last.
    // One that sleeps in another way takes few, so it wakes first.
    let mut server = match server {
        server if must_stop => op.servers().stop(server).await?,
        server if must_start && server.status != SHUTOFF => op.servers().start(server).await?,
        server => server,
    };
    server = naming::update(op, server, planned, &prior).await?;
    (state.model.description, state.model.hostname) = (planned.description.clone(), planned.hostname.clone());
    server = op.servers().set_metadata(server, known(&planned.metadata)?).await?;
    if !prior.has_flavor(&planned.flavor) {
        let flavor = op.flavors().resolve(known(&planned.flavor)?).await.map_err(|error| error.at("flavor"))?;
        if server.flavor.original_name != flavor.name {
            server = op.servers().resize(&server.id, &flavor).await?;
        }
        (state.model.flavor_id, state.model.flavor_name) = (flavor.id.into(), flavor.name.into());
    }
    state.model.flavor = planned.flavor.clone();

    if planned.networks != prior.networks
        || planned.security_groups != prior.security_groups
        || planned.security_group_ids.is_unknown()
        || planned.interfaces.is_unknown()
        || public_address::needs_work(planned, &state.model)
    {
        let ports = interfaces::update(op, &server, planned, &mut state.model).await?;
        security_groups::apply(op, planned, &ports, &mut state.model).await?;
        public_address::update(op, planned, ports.first().map(|first| &first.port), state).await?;
        bring_back(op, |old| Some(ports.first().filter(|_| server.id.is(&old.device_id))?.port.clone())).await?;
    }
    server = set_tags(op, server, planned, &state.model, &state.ledger).await?;
    server = boot_volume::update(op, server, planned, &prior).await?;
    data_volumes::update(op, &server, planned, state).await?;
    if must_start {
        server = op.servers().start(server).await?;
    }
    let ServerModel {
        networks,
        interfaces,
        private_ip,
        attached_volumes,
        security_groups,
        security_group_ids,
        public_ip,
        public_address_id,
        flavor_id,
        flavor_name,
        ..
    } = state.model.clone();
    state.model = ServerModel {
        networks,
        interfaces,
        private_ip,
        attached_volumes,
        security_groups,
        security_group_ids,
        public_ip,
        public_address_id,
        flavor_id,
        flavor_name,
        ..planned.clone()
    };
    state.model.private_ipv6 = state.model.first_ipv6();
    if planned.boot_volume != prior.boot_volume {
        let size = |model: &ServerModel| model.boot_volume.as_ref().and_then(|volume| volume.size);
        let grown_from = state.ledger.grown_from.filter(|_| size(planned) == size(&prior));
        boot_volume::update_model(op, &server, false, state).await?;
        state
            .model
            .boot_volume
            .iter_mut()
            .for_each(|volume| growth::keep_if_rounded_up(&mut volume.size, size(planned)));
        state.ledger.grown_from = grown_from;
    }
    read::update_own_fields(op, &server, &mut state.model).await?;
    // Terraform takes a change that its plan did not show for a fault of the provider. The next refresh reports these.
    state.model.availability_zone = planned.availability_zone.clone();
    if !must_stop && !must_start {
        state.model.power_state = planned.power_state.clone();
    }
    Ok(())
}

/// The user's tags and Steady's. An imported server gets a stamp once it owns an address or a volume.
pub async fn set_tags(
    op: &Operation<'_>,
    mut server: Server,
    planned: &ServerModel,
    model: &ServerModel,
    ledger: &Ledger,
) -> Result<Server> {
    let (ports, is_new) = (interfaces::port_ids(model), ledger.marked().is_some());
    let fleet = op.membership.as_ref().map(|membership| &membership.tag);
    // A server that was taken over or imported may have been in another fleet.
    let is_outdated = |tag: &&String| tag.starts_with(Membership::TAG) && Some(*tag) != fleet;
    if let Some(tag) = server.tags.iter().find(is_outdated).filter(|_| server.takes_tags()).cloned() {
        server = op.servers().remove_tag(&server.id, &tag).await?;
    }
    let mut tags = server.tags_for(known(&planned.tags)?, ports.first().filter(|_| ports.len() > 1));
    tags.extend(fleet.cloned());
    if server.stamp().is_none()
        && (model.public_address_id.is_value() || planned.data_volumes().iter().any(DataVolume::is_own))
    {
        tags.extend(ledger.stamp(op, OWN).labels());
    }
    // Steady's own tags can wait. They must not block a change that a shelved or broken server does take.
    if !server.takes_tags() && planned.tags.contains(&server.tags()) {
        return Ok(server);
    }
    let write = async |server, tags| match is_new {
        true => op.servers().add_tags(server, tags).await,
        false => op.servers().set_tags(server, tags).await,
    };
    match write(server.clone(), &tags).await {
        // Some clouds take no `:` in a tag.
        Err(refusal) if refusal.status() == Some(400) && server.stamp().is_none() && !planned.tags.contains(&tags) => {
            write(server, known(&planned.tags)?).await
        }
        written => written,
    }
}
