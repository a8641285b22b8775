//! How a server's public address and data volumes pass to its successor in a fleet.
//!
//! Nova is never told to delete a member's data volumes with it, until the member goes for good. So neither a failed
//! build nor a delete by hand costs data.

use futures::future::try_join_all;
use serde_json::json;

use super::{
    boot_volume, companions,
    data_volumes::{self, Disk},
    local_disks,
    model::{DataVolume, STOPPED, ServerModel, ServerState},
    user_data,
};
use crate::{
    engine::{Change, Value},
    error::Result,
    lifecycle::Operation,
    openstack::{
        Id, Kind, Microversion,
        cinder::Volume,
        nova::{Server, server::BUILDING},
        stamp::LET_GO,
    },
    resources::shared::public_address,
};

/// One text for the arguments that the cloud does not reveal.
pub fn hidden_arguments(model: &ServerModel) -> String {
    let user_data = user_data::for_request(model).filter(|_| model.user_data_wo_version.is_null());
    json!([user_data, model.user_data_wo_version.as_ref_option(), local_disks::mappings(model)]).to_string()
}

/// Whether the record was read from the cloud alone.
pub fn lacks_hidden_arguments(model: &ServerModel) -> bool {
    model.user_data_sha1.is_null() && model.user_data_wo_version.is_null()
}

/// Whether the update takes a running server down for a while.
pub fn restarts(prior: &ServerModel, planned: &ServerModel) -> bool {
    !prior.has_flavor(&planned.flavor) && [prior, planned].iter().all(|model| runs(model))
}

pub fn runs(model: &ServerModel) -> bool {
    !model.power_state.contains(&STOPPED)
}

pub fn is_building(model: &ServerModel) -> bool {
    model.status.as_ref_option().is_none_or(|status| BUILDING.iter().any(|building| building.to_string() == *status))
}

/// However the build ends.
pub async fn outwait_build(op: &Operation<'_>, state: &ServerState) -> Result<()> {
    let Some(id) = state.record.id().filter(|_| is_building(&state.model)) else { return Ok(()) };
    match op.servers().get(&id).await? {
        Some(server) => op.servers().when_idle(server).await.map(drop),
        None => Ok(()),
    }
}

/// The data volumes that exist and were made for the server or a predecessor.
fn own_disks(model: &ServerModel) -> impl Iterator<Item = (Id<Volume>, Disk)> + use<> {
    let own = Disk::all(model).into_iter().filter(|disk| disk.wish.is_own());
    own.filter_map(|disk| Some((disk.held.id.clone().as_option()?, disk)))
}

pub fn has_volumes(model: &ServerModel) -> bool {
    own_disks(model).next().is_some()
}

/// Whether it has no volumes but those that it got on top of the ones that it has borrowed from `holder`.
pub fn only_adds_to(holder: &ServerModel, model: &ServerModel) -> bool {
    own_disks(model).all(|(_, Disk { held, .. })| {
        held.entry.iter().any(|entry| data_volumes::is_added_later(entry))
            && own_disks(holder).all(|(_, other)| other.held.entry != held.entry)
    })
}

pub fn has_disposable_volumes(model: &ServerModel) -> bool {
    own_disks(model).any(|(_, disk)| disk.is_disposable())
}

/// Refuses or warns of what `wanted` would do to the volumes once they have moved.
pub async fn check_volumes(op: &Operation<'_>, holder: &ServerState, wanted: &ServerModel) -> Result<()> {
    let planned = ServerState { model: wanted.clone(), ..holder.clone() };
    data_volumes::check(op, &Change { prior: Some(holder.clone()), ..Change::creating(planned) }).await
}

/// For the plan of a successor, which gets its address once it works.
pub fn leave_out_address(planned: &mut ServerModel) {
    (planned.public_address, planned.public_address_id, planned.public_ip) = (false.into(), Value::Null, Value::Null);
}

/// For the plan of a successor. It boots with the volumes as given ones, which no failure of its own deletes.
pub fn borrow_volumes(holder: &ServerModel, planned: &mut ServerModel) {
    let given = own_disks(holder).map(|(id, _)| DataVolume { id: id.into(), ..DataVolume::default() });
    planned.volumes = Vec::from_iter(given).into();
    // Some clouds attach a volume only within its zone.
    if !planned.availability_zone.is_value() && holder.availability_zone.is_value() {
        planned.availability_zone = holder.availability_zone.clone();
    }
}

/// A record with no server, to hold what passes on while a member has none.
pub fn empty_record(predecessor: &ServerState) -> ServerState {
    let mut empty = ServerState { record: predecessor.record.clone(), ..ServerState::default() };
    let ServerModel { name, availability_zone, .. } = predecessor.model.clone();
    (empty.record.id, empty.model) = (Value::Null, ServerModel { name, availability_zone, ..ServerModel::default() });
    empty
}

/// In the records alone. The next update of `to` attaches it.
pub fn pass_address(from: &mut ServerState, to: &mut ServerState) {
    from.ledger.entries.remove(public_address::ENTRY);
    let (from, to) = (&mut from.model, &mut to.model);
    (to.public_address_id, to.public_ip) = (from.public_address_id.take(), from.public_ip.take());
    to.public_network = from.public_network.clone();
    (from.public_address, to.public_address) = (false.into(), false.into());
}

/// In the records alone. The next update of `to` attaches those that it lacks.
pub fn pass_volumes(from: &mut ServerState, to: &mut ServerState) {
    let mut disks = Vec::from_iter(own_disks(&from.model).map(|(_, disk)| disk));
    for Disk { held, .. } in &mut disks {
        held.device = Value::Null;
        for entry in held.entry.iter() {
            from.ledger.entries.remove(entry);
            to.ledger.unused.extend(from.ledger.unused.take(entry));
        }
    }
    disks.extend(own_disks(&to.model).map(|(_, disk)| disk));
    Disk::store(Vec::new(), &mut from.model);
    Disk::store(disks, &mut to.model);
}

/// Takes the data volumes of `owner` off this server. It is stopped first, so that its guest unmounts them.
pub async fn give_up_volumes(op: &Operation<'_>, state: &ServerState, owner: &ServerModel) -> Result<()> {
    let Some(id) = state.record.id::<Server>() else { return Ok(()) };
    let Some(mut server) = op.servers().get(&id).await? else { return Ok(()) };
    let attached = Vec::from_iter(own_disks(owner).map(|(id, _)| id).filter(|id| server.deletes(id).is_some()));
    if server.is_healthy() && !server.is_building() && !attached.is_empty() {
        op.servers().stop(op.servers().when_idle(server).await?).await?;
        for volume in &attached {
            op.attachments().detach(&id, volume).await?;
        }
        return Ok(());
    }
    // Nova detaches nothing from such a server, but lets go of its volumes when it is deleted.
    for volume in &attached {
        server = op.servers().set_delete_on_termination(server, volume, false).await?;
    }
    Ok(())
}

/// Waits for the volumes that a deleted predecessor has had.
pub async fn wait_until_free(op: &Operation<'_>, owner: &ServerModel) -> Result<()> {
    try_join_all(own_disks(owner).map(|(id, _)| async move { op.volumes().when_idle(&id).await })).await.map(drop)
}

/// The plan that gives a server back the volumes, the power and the address that it has lost to a successor.
pub fn in_service(model: &ServerModel, wanted: &ServerModel) -> ServerModel {
    let power_state = if has_volumes(model) { wanted.power_state.clone() } else { Value::Null };
    ServerModel {
        power_state: power_state.or(model.power_state.clone()),
        public_address: model.public_address_id.is_value().into(),
        ..model.clone()
    }
}

/// An imported server may have data volumes that are not the fleet's, and that Nova would delete with it.
pub async fn spare_foreign_volumes(op: &Operation<'_>, state: &ServerState) -> Result<()> {
    let Some(id) = state.record.id::<Server>() else { return Ok(()) };
    let Some(mut server) = op.servers().get(&id).await?.filter(|server| !server.is_being_deleted()) else {
        return Ok(());
    };
    let is_own = |id| state.model.boot_volume_id.contains(id) || own_disks(&state.model).any(|(own, _)| own == *id);
    let doomed =
        server.volumes.iter().map(|each| &each.id).filter(|id| server.deletes(id) == Some(true) && !is_own(id));
    for volume in Vec::from_iter(doomed.cloned()) {
        server = op.servers().set_delete_on_termination(server, &volume, false).await?;
        let detail = format!(
            "Volume {volume} of {} is not the fleet's, so its successor does not get it. It is still billed. Import it \
             as a `steady_volume`, or delete it.",
            server.name
        );
        op.warn("A member's volume stays, outside the state", detail);
    }
    Ok(())
}

/// Gives what a server has inherited its own key, by which an import finds it.
pub async fn restamp(op: &Operation<'_>, ServerState { model, ledger, .. }: &ServerState) -> Result<()> {
    if let Some(address) = public_address::find(op, &mut model.clone()).await?
        && let Some(old) = address.stamp().filter(|old| old.key != ledger.key)
    {
        let new = ledger.stamp(op, public_address::ENTRY);
        op.addresses().set_label(address.id(), &new.to_string(), true).await?;
        op.addresses().set_label(address.id(), &old.to_string(), false).await?;
    }
    for (id, Disk { held, .. }) in own_disks(model) {
        op.volumes().restamp(&id, &ledger.stamp(op, held.entry.as_deref().unwrap_or_default())).await?;
    }
    Ok(())
}

/// For a member that goes for good. Volumes that stay lose its key, lest the fleet take them for a killed run's.
pub async fn prepare_deletion(op: &Operation<'_>, state: &mut ServerState) -> Result<()> {
    let id = state.record.id::<Server>();
    if let Some(id) = &id {
        companions::note_volumes_never_used(op, id, state).await?;
    }
    let is_root_given = !boot_volume::is_own(&state.model);
    let kept = companions::all(&mut state.model).into_iter().filter(|each| {
        each.outlives
            && !state.ledger.unused.contains(&each.entry)
            && !(is_root_given && each.entry == boot_volume::ENTRY)
    });
    for volume in Vec::from_iter(kept.filter_map(|each| each.slot.id())) {
        op.volumes().restamp(&Id::new(&volume), &state.ledger.stamp(op, LET_GO)).await?;
        let detail = format!("Volume {volume} is still billed. Import it as a `steady_volume`, or delete it.");
        op.warn("A member's volume stays, outside the state", detail);
    }
    // A soft-deleted server holds on to its volumes, so only Nova can delete them in the end.
    if let Some(id) = id.filter(|_| has_disposable_volumes(&state.model))
        && op.microversion().await? >= Microversion::DELETE_ON_TERMINATION_CHANGES
        && let Some(mut server) = op.servers().get(&id).await?.filter(|server| server.is_healthy() && !server.is_busy())
    {
        for (volume, _) in own_disks(&state.model).filter(|(_, disk)| disk.is_disposable()) {
            if server.deletes(&volume).is_some() {
                server = op.servers().set_delete_on_termination(server, &volume, true).await?;
            }
        }
    }
    Ok(())
}
