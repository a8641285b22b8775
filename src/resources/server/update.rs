//! Changing a server in place, in an order that Nova accepts.

use super::{
    ServerModel, ServerState, boot_volume, model::STOPPED, networks, plan::has_flavor, public_address, read,
    security_groups,
};
use crate::{
    error::Result,
    lifecycle::known,
    openstack::{
        Api, Kind,
        flavor::Flavor,
        server::{SHUTOFF, Server},
    },
};

pub async fn update(api: &Api<'_>, server: Server, planned: &ServerModel, state: &mut ServerState) -> Result<()> {
    let prior = state.model.clone();
    let server = api.confirm_resize(api.when_idle(server).await?).await?;
    let (must_stop, must_start) = match planned.power_state.contains(&STOPPED) {
        _ if planned.power_state == prior.power_state => (false, false),
        stopped => (stopped, !stopped),
    };

    // A stopped server takes every change without a boot, so it stops first and starts last.
    // One that sleeps in another way takes few, so it wakes first.
    let mut server = match server {
        server if must_stop => api.stop_server(server).await?,
        server if must_start && server.status != SHUTOFF => api.start_server(server).await?,
        server => server,
    };
    server = api.rename_server(server, known(&planned.name)?).await?;
    server = api.set_server_metadata(server, known(&planned.metadata)?).await?;
    if !has_flavor(&prior, &planned.flavor) {
        let flavor: Flavor = api.resolve(known(&planned.flavor)?).await.map_err(|error| error.at("flavor"))?;
        if server.flavor.original_name != flavor.name {
            server = api.resize_server(&server.id, &flavor).await?;
        }
        (state.model.flavor_id, state.model.flavor_name) = (flavor.id.into(), flavor.name.into());
    }
    state.model.flavor = planned.flavor.clone();

    if planned.networks != prior.networks
        || planned.security_groups != prior.security_groups
        || public_address::needs_work(planned, &state.model)
    {
        let ports = networks::update(api, &server, planned, &mut state.model).await?;
        security_groups::apply(api, planned, &ports, &mut state.model).await?;
        public_address::update(api, planned, &ports, state).await?;
    }
    server = set_tags(api, server, planned, state).await?;
    server = boot_volume::update(api, server, planned, &prior).await?;
    if must_start {
        server = api.start_server(server).await?;
    }
    read::absorb_own_fields(api, &server, &mut state.model).await
}

/// The user's tags and Steady's. An imported server gets a stamp once it owns an address.
pub async fn set_tags(api: &Api<'_>, server: Server, planned: &ServerModel, state: &ServerState) -> Result<Server> {
    let ports = networks::port_ids(&state.model);
    let mut tags = server.tags_for(known(&planned.tags)?, ports.first().filter(|_| ports.len() > 1));
    if server.origin().stamp.is_none() && state.record.creation_key.is_value() {
        tags.extend(state.record.stamp(api)?.words());
    }
    // Steady's own tags can wait. They must not block a change that a shelved or broken server does take.
    if !server.takes_tags() && planned.tags.contains(&server.users_tags()) {
        return Ok(server);
    }
    api.set_server_tags(server, &tags).await
}
