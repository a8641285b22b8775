//! Maps what the cloud shows to a server's attributes.

use super::{
    ServerModel, ServerState, boot_volume,
    model::{RUNNING, STOPPED, zone_of},
    networks, public_address, security_groups,
};
use crate::{
    engine::Value,
    error::{ErrorKind, Result},
    lifecycle::respell,
    openstack::{
        Api,
        flavor::Flavor,
        server::{ACTIVE, Server},
        server_group::ServerGroup,
    },
};

pub async fn absorb(api: &Api<'_>, server: &Server, state: &mut ServerState) -> Result<()> {
    let is_import = state.model.name.is_null();
    let known_ports = networks::port_ids(&state.model);
    let (ports, address) =
        tokio::try_join!(api.ports_of(&server.id, &known_ports), public_address::find(api, &mut state.model))?;
    let model = &mut state.model;
    let ports = networks::absorb(api, server, ports, model).await?;
    security_groups::absorb(api, &ports, model).await?;
    boot_volume::absorb(api, server, model).await?;
    absorb_own_fields(api, server, model).await?;
    if !is_import {
        public_address::absorb(address.as_ref(), &ports, model);
        return Ok(());
    }
    model.force_delete = false.into();
    let groups = api.list_remembered::<ServerGroup>().await?;
    if let Some(group) = groups.iter().find(|group| group.members.contains(&server.id)) {
        respell(api, &mut model.server_group, &mut model.server_group_id, &group.id).await?;
    }
    public_address::import(api, server, &ports, model).await
}

/// The attributes that Nova's own record of the server gives.
pub async fn absorb_own_fields(api: &Api<'_>, server: &Server, model: &mut ServerModel) -> Result<()> {
    model.name = server.name.clone().into();
    model.status = server.status.to_string().into();
    model.metadata = server.metadata.clone().into();
    model.tags = server.users_tags().into();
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
        respell(api, &mut model.image, &mut model.image_id, image).await?;
    }
    absorb_flavor(api, &server.flavor.original_name, model).await
}

async fn absorb_flavor(api: &Api<'_>, name: &str, model: &mut ServerModel) -> Result<()> {
    if model.flavor_name.contains(&name) {
        return Ok(());
    }
    model.flavor_id = match api.resolve::<Flavor>(name).await {
        Err(retired) if retired.kind == ErrorKind::NoSuchName => Value::Null,
        found => found?.id.into(),
    };
    if model.flavor.is_null() || model.flavor.as_deref_option() != model.flavor_id.as_deref_option() {
        model.flavor = name.to_owned().into();
    }
    model.flavor_name = name.to_owned().into();
    Ok(())
}
