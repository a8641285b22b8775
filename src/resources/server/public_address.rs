//! The address that a server owns.

use uuid::Uuid;

use super::{ServerModel, ServerState, networks::Plugged};
use crate::{
    engine::{Change, Value},
    error::{Error, Result},
    lifecycle::create_part,
    openstack::{
        Api, Kind,
        address::Address,
        server::Server,
        stamp::{Part, Stamp},
    },
    resources::address::external_network,
};

fn is_wanted(model: &ServerModel) -> bool {
    model.public_address.contains(&true)
}

fn expect_a_new_one(planned: &mut ServerState) {
    (planned.model.public_address_id, planned.model.public_ip) = (Value::Unknown, Value::Unknown);
    planned.record.expect_a_create();
}

pub fn plan(change: &mut Change<ServerState>) {
    let planned = &mut change.planned;
    let Some(prior) = change.prior.as_ref().map(|prior| &prior.model) else {
        if planned.model.public_address.contains(&false) {
            (planned.model.public_address_id, planned.model.public_ip) = (Value::Null, Value::Null);
        }
        return;
    };
    if planned.model.public_address.contains(&false) {
        (planned.model.public_address_id, planned.model.public_ip) = (Value::Null, Value::Null);
    } else if !is_wanted(&planned.model)
        || prior.public_address_id.is_null()
        || prior.public_network != planned.model.public_network
    {
        expect_a_new_one(planned);
    }
}

/// Keeps the address when `public_network` is merely spelled another way.
pub async fn keep_if_respelled(api: &Api<'_>, change: &mut Change<ServerState>) -> Result<()> {
    let planned = &mut change.planned.model;
    if !is_wanted(planned) || !planned.public_address_id.is_unknown() {
        return Ok(());
    }
    if let Some(prior) = &change.prior
        && !planned.public_network.is_unknown()
        && let Some(held) = find(api, &mut prior.model.clone()).await?
        && held.network_id == external_network(api, &planned.public_network).await?
    {
        hold(Some(&held), planned);
    }
    Ok(())
}

fn hold(address: Option<&Address>, model: &mut ServerModel) {
    model.public_address_id = address.map(|address| address.standard.id.clone()).into();
    model.public_ip = address.map(|address| address.ip.clone()).into();
}

/// Reads the address that the state holds, and forgets it if it is gone.
pub async fn find(api: &Api<'_>, model: &mut ServerModel) -> Result<Option<Address>> {
    let Some(id) = model.public_address_id.as_ref_option() else { return Ok(None) };
    let address = api.find(id).await?;
    hold(address.as_ref(), model);
    Ok(address)
}

pub async fn reserve(api: &Api<'_>, planned: &ServerModel, state: &mut ServerState) -> Result<Option<Address>> {
    if !is_wanted(planned) {
        return Ok(None);
    }
    let network = external_network(api, &planned.public_network).await.map_err(|error| error.at("public_network"))?;
    if state.record.creation_key.is_null() {
        state.record.creation_key = Uuid::new_v4().to_string().into();
    }
    let stamp = state.record.stamp(api)?.for_part(Part::Address);
    let call = api.reserve_address_call(&network, &Stamp::join("", Some(&stamp)), None);
    let id = create_part(api, &mut state.record, Part::Address, call).await?;
    state.model.public_address_id = id.clone().into();
    state.model.public_network = planned.public_network.clone();
    let address = api.wait_until_found(&id).await?;
    hold(Some(&address), &mut state.model);
    Ok(Some(address))
}

pub async fn attach(api: &Api<'_>, address: Option<Address>, plugged: &[Plugged]) -> Result<()> {
    let Some(address) = address else { return Ok(()) };
    let first = plugged.first().ok_or_else(|| Error::failed("The server has no port for its public address."))?;
    api.point_address(address, Some(&first.port)).await.map(drop)
}

pub async fn release(api: &Api<'_>, model: &mut ServerModel) -> Result<()> {
    if let Some(id) = model.public_address_id.as_ref_option() {
        api.delete(id, &[]).await?;
    }
    hold(None, model);
    Ok(())
}

pub fn needs_work(planned: &ServerModel, model: &ServerModel) -> bool {
    (&planned.public_address, &planned.public_address_id) != (&model.public_address, &model.public_address_id)
}

pub async fn update(api: &Api<'_>, planned: &ServerModel, plugged: &[Plugged], state: &mut ServerState) -> Result<()> {
    let mut held = find(api, &mut state.model).await?;
    if let Some(address) = &held {
        let moves_network = is_wanted(planned)
            && planned.public_address_id.is_unknown()
            && address.network_id != external_network(api, &planned.public_network).await?;
        if moves_network || !is_wanted(planned) {
            release(api, &mut state.model).await?;
            held = None;
        }
    }
    if held.is_none() && planned.public_address_id.is_value() {
        return Err(Error::failed("The server's public address has been deleted since the plan was made. Plan again."));
    }
    let address = if held.is_some() { held } else { reserve(api, planned, state).await? };
    attach(api, address, plugged).await
}

/// An address that is off the first port reads as `false`, so that the next apply puts it back.
pub fn absorb(address: Option<&Address>, plugged: &[Plugged], model: &mut ServerModel) {
    let first = plugged.first().map(|first| &first.port.standard.id);
    model.public_address =
        address.is_some_and(|address| first.is_none_or(|first| address.port_id.as_ref() == Some(first))).into();
}

/// An attached address belongs to the server only if its stamp says so.
pub async fn import(api: &Api<'_>, server: &Server, plugged: &[Plugged], model: &mut ServerModel) -> Result<()> {
    let mut owned = None;
    if let (Some(stamp), Some(first)) = (server.origin().stamp, plugged.first()) {
        let stamp = stamp.for_part(Part::Address);
        let attached = api.addresses_on(&first.port.standard.id).await?;
        owned = attached
            .into_iter()
            .find(|address| address.standard.stamp().is_some_and(|own| own.marks_same_create(&stamp)));
    }
    if let Some(address) = &owned
        && !api.default_external_network().await.is_ok_and(|default| default.standard.id == address.network_id)
    {
        model.public_network = api.spelling(&address.network_id).await?.into();
    }
    hold(owned.as_ref(), model);
    model.public_address = owned.is_some().into();
    Ok(())
}
