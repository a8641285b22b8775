//! Maps what the cloud shows to a server's attributes.

use super::{
    boot_volume, data_volumes, interfaces,
    model::{RUNNING, STOPPED, ServerModel, ServerState, zone_of},
    naming, security_groups,
};
use crate::{
    engine::Value,
    error::{ErrorKind, Result},
    lifecycle::{Membership, Operation, respell},
    openstack::{
        Kind, Query,
        nova::{
            Server,
            server::{ACTIVE, DELETED},
        },
    },
    resources::shared::public_address,
};

pub async fn update_model(op: &Operation<'_>, server: &Server, state: &mut ServerState) -> Result<()> {
    let is_import = state.model.name.is_null();
    let known_ports = interfaces::port_ids(&state.model);
    let (ports, address) =
        tokio::try_join!(op.ports().of_device(&server.id, &known_ports), public_address::find(op, &mut state.model))?;
    state.ledger.unused.retain(|entry| data_volumes::is_added_later(entry));
    boot_volume::update_model(op, server, is_import, state).await?;
    data_volumes::update_model(op, server, is_import, state).await?;
    let model = &mut state.model;
    let ports = interfaces::update_model(op, server, ports, model).await?;
    security_groups::update_model(op, &ports, model).await?;
    update_own_fields(op, server, model).await?;
    if let Some(Membership { tag, .. }) = &op.membership {
        if server.is_being_deleted() {
            model.status = DELETED.to_string().into();
        }
        // So that the next apply tags an imported member. Only a stamp proves that the cloud takes such a tag.
        if !server.tags.contains(tag) && server.stamp().is_some() && server.takes_tags() {
            model.tags = Value::Null;
        }
    }
    if !is_import {
        public_address::update_model(address.as_ref(), ports.first().map(|first| &first.port), model);
        return Ok(());
    }
    model.force_delete = false.into();
    let groups = op.server_groups().usable(Query::new()).await?;
    if let Some(group) = groups.iter().find(|group| group.members.contains(&server.id)) {
        respell(op, &mut model.server_group, &mut model.server_group_id, &group.id).await?;
    }
    public_address::import(op, server.stamp(), ports.first().map(|first| &first.port), model).await
}

/// The attributes that Nova's own record of the server gives.
pub async fn update_own_fields(op: &Operation<'_>, server: &Server, model: &mut ServerModel) -> Result<()> {
    model.name = server.name.clone().into();
    naming::update_model(server, model);
    model.status = server.status.to_string().into();
    model.metadata = server.metadata.clone().into();
    model.tags = server.tags().into();
    model.key_pair = server.key_name.clone().into();
    if server.is_asleep() {
        model.power_state = STOPPED.to_owned().into();
    } else if server.status == ACTIVE || model.power_state.is_null() {
        model.power_state = RUNNING.to_owned().into();
    }
    // A cloud may force a config drive on every server; that is no drift.
    if !model.config_drive.is_value() {
        model.config_drive = server.has_config_drive().into();
    }
    if let Some(zone) = server.availability_zone.as_ref().filter(|zone| !zone.is_empty())
        && !model.availability_zone.as_ref_option().is_some_and(|given| ["", zone].contains(&zone_of(given)))
    {
        model.availability_zone = zone.clone().into();
    }
    if let Some(image) = server.image_id() {
        respell(op, &mut model.image, &mut model.image_id, image).await?;
    }
    update_flavor(op, &server.flavor.original_name, model).await
}

async fn update_flavor(op: &Operation<'_>, name: &str, model: &mut ServerModel) -> Result<()> {
    if model.flavor_name.contains(&name) {
        return Ok(());
    }
    model.flavor_id = match op.flavors().resolve(name).await {
        Err(retired) if retired.kind == ErrorKind::NoSuchName => Value::Null,
        found => found?.id.into(),
    };
    if !model.flavor.iter().any(|text| model.flavor_id.iter().any(|id| id.is(text))) {
        model.flavor = name.to_owned().into();
    }
    model.flavor_name = name.to_owned().into();
    Ok(())
}
