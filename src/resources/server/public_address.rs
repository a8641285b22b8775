//! The address that a server owns.

use super::{
    interfaces::Plugged,
    model::{ServerModel, ServerState},
};
use crate::{
    engine::{Change, Value},
    error::{Error, Result},
    ledger::{self, Ledger, Order, Proof},
    lifecycle::Operation,
    openstack::{
        Id, Kind,
        neutron::{Address, Network},
        nova::Server,
        stamp::Stamp,
    },
    resources::shared::{
        addresses::{external_network, point},
        labels::stamped_description,
    },
};

/// Its name in the ledger.
pub const ENTRY: &str = "address";

fn is_wanted(model: &ServerModel) -> bool {
    model.public_address.contains(&true)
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
        (planned.model.public_address_id, planned.model.public_ip) = (Value::Unknown, Value::Unknown);
    }
}

/// Keeps the address when `public_network` is merely spelled another way.
pub async fn keep_if_respelled(op: &Operation<'_>, change: &mut Change<ServerState>) -> Result<()> {
    let planned = &mut change.planned.model;
    if !is_wanted(planned) || !planned.public_address_id.is_unknown() {
        return Ok(());
    }
    if let Some(prior) = &change.prior
        && !planned.public_network.is_unknown()
        && let Some(held) = find(op, &mut prior.model.clone()).await?
        && external_network(op, &planned.public_network).await.is_ok_and(|network| network == held.network_id)
    {
        hold(Some(&held), planned);
    }
    Ok(())
}

pub fn hold(address: Option<&Address>, model: &mut ServerModel) {
    model.public_address_id = address.map(|address| address.standard.id.clone()).into();
    model.public_ip = address.map(|address| address.ip.clone()).into();
}

/// Reads the address that the state holds, and forgets it if it is gone.
pub async fn find(op: &Operation<'_>, model: &mut ServerModel) -> Result<Option<Address>> {
    let Some(id) = model.public_address_id.as_ref_option() else { return Ok(None) };
    let address = op.of().find(id).await?;
    hold(address.as_ref(), model);
    Ok(address)
}

/// Where the address is to come from, if the server is to have one.
pub async fn network(op: &Operation<'_>, planned: &ServerModel) -> Result<Option<Id<Network>>> {
    if !is_wanted(planned) {
        return Ok(None);
    }
    external_network(op, &planned.public_network).await.map(Some).map_err(|error| error.at("public_network"))
}

pub async fn reserve(
    op: &Operation<'_>,
    network: Option<Id<Network>>,
    model: &mut ServerModel,
    ledger: &mut Ledger,
) -> Result<Option<Address>> {
    let Some(network) = network else { return Ok(None) };
    let call = op.addresses().reserve_call(&network, stamped_description(op, "", &ledger.words(op, ENTRY)).await, None);
    let order = Order { entry: ENTRY, kind: &ledger::Addresses, call, name: "", proof: Proof::Stamp };
    let wait = |id: Id<Address>| async move { op.addresses().wait_until_found(&id).await };
    let address = ledger.create(op, order, &mut model.public_address_id, wait).await?;
    hold(Some(&address), model);
    Ok(Some(address))
}

pub async fn attach(op: &Operation<'_>, address: Option<Address>, plugged: &[Plugged]) -> Result<()> {
    let Some(address) = address else { return Ok(()) };
    let first = plugged.first().ok_or_else(|| Error::failed("The server has no port for its public address."))?;
    point(op, address, Some(&first.port)).await.map(drop)
}

pub async fn release(op: &Operation<'_>, model: &mut ServerModel) -> Result<()> {
    if let Some(id) = model.public_address_id.as_ref_option() {
        op.addresses().delete(id).await?;
    }
    hold(None, model);
    Ok(())
}

pub fn needs_work(planned: &ServerModel, model: &ServerModel) -> bool {
    (&planned.public_address, &planned.public_address_id) != (&model.public_address, &model.public_address_id)
}

pub async fn update(
    op: &Operation<'_>,
    planned: &ServerModel,
    plugged: &[Plugged],
    state: &mut ServerState,
) -> Result<()> {
    let mut held = find(op, &mut state.model).await?;
    if let Some(address) = &held {
        let moves_network = is_wanted(planned)
            && planned.public_address_id.is_unknown()
            && address.network_id != external_network(op, &planned.public_network).await?;
        if moves_network || !is_wanted(planned) {
            release(op, &mut state.model).await?;
            held = None;
        }
    }
    if held.is_none() && planned.public_address_id.is_value() {
        return Err(Error::failed("The server's public address has been deleted since the plan was made. Plan again."));
    }
    if held.is_none() {
        state.model.public_network = planned.public_network.clone();
        name_leftovers(op, planned, &state.ledger).await?;
        held = reserve(op, network(op, planned).await?, &mut state.model, &mut state.ledger).await?;
    }
    attach(op, held, plugged).await
}

/// A run that was killed in this very step has left one. So has a user who made an old one a `steady_address`.
async fn name_leftovers(op: &Operation<'_>, planned: &ServerModel, ledger: &Ledger) -> Result<()> {
    if is_wanted(planned) {
        for address in op.addresses().stamped(&ledger.stamp(op, ENTRY)).await? {
            op.warn(
                format!("Address {} was reserved for this server before", address.ip),
                "Steady reserves another. If no state holds that one, release it: `terraform-provider-steady orphans` tells.",
            );
        }
    }
    Ok(())
}

/// An address that is off the first port reads as `false`, so that the next apply puts it back.
pub fn update_model(address: Option<&Address>, plugged: &[Plugged], model: &mut ServerModel) {
    let first = plugged.first().map(|first| &first.port.standard.id);
    model.public_address =
        address.is_some_and(|address| first.is_none_or(|first| address.port_id.as_ref() == Some(first))).into();
}

/// An attached address belongs to the server only if its stamp says so.
pub async fn import(op: &Operation<'_>, server: &Server, plugged: &[Plugged], model: &mut ServerModel) -> Result<()> {
    let mut owned = find(op, model).await?;
    if let (None, Some(stamp), Some(first)) = (&owned, server.stamp(), plugged.first()) {
        let (stamp, attached) = (stamp.for_part(ENTRY), op.addresses().on_port(first.port.id()).await?);
        owned = attached.into_iter().find(|address| address.stamp().is_some_and(|own| own.marks_same_create(&stamp)));
    }
    if let Some(address) = &owned
        && !op
            .networks()
            .default_external_network()
            .await
            .is_ok_and(|default| default.standard.id == address.network_id)
    {
        model.public_network = op.of().spelling(&address.network_id).await?.into();
    }
    hold(owned.as_ref(), model);
    model.public_address = owned.is_some().into();
    Ok(())
}

/// The address of a server that a killed run was building may not be attached yet.
pub async fn import_unfinished(op: &Operation<'_>, server: &Server, model: &mut ServerModel) -> Result<()> {
    let Some(stamp) = server.stamp().map(|stamp| stamp.for_part(ENTRY)) else { return Ok(()) };
    let mut unfinished = op.unfinished.of(op, &ledger::Addresses).await?.into_iter();
    let own = unfinished.find(|address| Stamp::among(&address.words).is_some_and(|own| own.marks_same_create(&stamp)));
    model.public_address_id = own.map(|address| Id::new(address.id)).into();
    Ok(())
}

/// Shows any address on the first interface, if the server owns none.
pub async fn show_any(op: &Operation<'_>, model: &mut ServerModel) -> Result<()> {
    let first_port = model.interfaces.iter().flatten().next().and_then(|first| first.port_id.as_ref_option());
    if let (None, Some(port)) = (model.public_ip.as_ref_option(), first_port) {
        hold(op.addresses().on_port(port).await?.last(), model);
    }
    Ok(())
}
