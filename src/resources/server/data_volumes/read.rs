//! Reads a server's volumes back, and finds them after an import or a move.

use super::disk::{Disk, is_entry, volume_name};
use crate::{
    engine::Value,
    error::Result,
    lifecycle::{Membership, Operation, State, known},
    openstack::{Kind, Microversion, cinder::Volume, nova::Server},
    resources::server::model::{AttachedVolume, DataVolume, ServerModel, ServerState},
};

pub async fn update_model(
    op: &Operation<'_>,
    server: &Server,
    is_import: bool,
    State { model, ledger, .. }: &mut ServerState,
) -> Result<()> {
    let (disks, mut shown) =
        (if is_import { discover(op, server, model).await? } else { Disk::all(model) }, Vec::new());
    for mut disk in disks {
        let entry = disk.held.entry.clone().unwrap_or_default();
        let volume = match disk.held.id.as_ref_option() {
            Some(id) => op.volumes().find(id).await?,
            None => None,
        };
        match volume {
            Some(volume) => show(op, server, &volume, &mut disk).await?,
            None if ledger.may_be_unseen(&entry, op.now()) => {}
            None if ledger.entries.contains_key(&entry) => {
                (disk.held.id, disk.held.device) = (Value::Null, Value::Null)
            }
            None => {
                ledger.unused.remove(&entry);
                continue;
            }
        }
        if disk.held.device.is_value() {
            ledger.unused.remove(&entry);
        }
        shown.push(disk);
    }
    Disk::store(shown, model);
    Ok(())
}

/// For a server that someone has deleted. A volume that Nova did not delete with it was detached to be saved.
pub async fn spare_survivors(op: &Operation<'_>, State { model, ledger, .. }: &mut ServerState) -> Result<()> {
    let mut disks = Disk::all(model);
    if op.membership.is_some() {
        return forget_deleted(op, disks, model).await;
    }
    for disk in disks
        .iter_mut()
        .filter(|disk| disk.is_disposable() && !disk.held.entry.iter().any(|entry| ledger.unused.contains(entry)))
    {
        if op.volumes().get(known(&disk.held.id)?).await?.is_some_and(|volume| !volume.is_busy()) {
            disk.wish.delete_on_termination = false.into();
            let detail = format!(
                "Steady leaves {} as it is, outside the state. Import it as a `steady_volume`, or delete it.",
                disk.title()
            );
            op.warn("A data volume has outlived its server", detail);
        }
    }
    Disk::store(disks, model);
    Ok(())
}

/// The others wait for the member's successor.
async fn forget_deleted(op: &Operation<'_>, disks: Vec<Disk>, model: &mut ServerModel) -> Result<()> {
    let mut left = Vec::new();
    for mut disk in disks {
        if let Some(id) = disk.held.id.as_ref_option()
            && op.volumes().get(id).await?.is_none()
        {
            disk.held.id = Value::Null;
        }
        left.push(disk);
    }
    Disk::store(left, model);
    Ok(())
}

/// A size that someone else has raised is no drift, since nothing could undo it.
async fn show(op: &Operation<'_>, server: &Server, volume: &Volume, Disk { wish, held }: &mut Disk) -> Result<()> {
    held.device = volume.device_on(&server.id).into();
    // An imported member of a fleet may have one that Nova would delete with it. Attaching it again mends that.
    if op.membership.is_some()
        && wish.is_own()
        && server.deletes(&volume.id) == Some(true)
        && op.microversion().await? >= Microversion::DELETE_ON_TERMINATION_CHANGES
    {
        held.device = Value::Null;
    }
    wish.size = wish.size.map(|size| size.min(volume.size));
    if let Some(text) = wish.r#type.as_ref_option()
        && op.volume_types().differs_from(volume, text).await?
    {
        wish.r#type = volume.volume_type.clone().into();
    }
    if let Some(deletes) = server.deletes(&volume.id).filter(|deletes| *deletes != wish.goes_with_server())
        && op.membership.is_none()
        && (deletes || op.microversion().await? >= Microversion::DELETE_ON_TERMINATION_CHANGES)
    {
        wish.delete_on_termination = deletes.into();
    }
    Ok(())
}

/// The volumes that were made for the server. Any other is a `steady_volume` with an attachment.
async fn discover(op: &Operation<'_>, server: &Server, model: &ServerModel) -> Result<Vec<Disk>> {
    let mut volumes = Vec::new();
    for attached in server.volumes.iter().filter(|attached| !model.boot_volume_id.contains(&attached.id)) {
        volumes.extend(op.volumes().find(&attached.id).await?);
    }
    volumes.sort_by_key(|volume| volume.device_on(&server.id).map(|device| (device.len(), device)));
    if model.volumes.is_value() {
        return Ok(for_moved(server, model.data_volumes(), volumes));
    }
    let own = |volume: Volume| {
        let stamp = volume.stamp().filter(|stamp| server.stamp().is_some_and(|own| own.key == stamp.key))?;
        let mut wish = DataVolume { size: volume.size.into(), ..DataVolume::default() };
        // A volume keeps its name when its fleet is renamed.
        let is_member = server.tags.iter().any(|tag| tag.starts_with(Membership::TAG));
        let is_usual = |name: &String| match is_member {
            true => name.ends_with(&volume_name("", &wish)),
            false => *name == volume_name(&server.name, &wish),
        };
        wish.name = volume.name.filter(|name| !name.is_empty() && !is_usual(name)).into();
        let entry = stamp.part.filter(|part| is_entry(part))?.into();
        Some(Disk { wish, held: AttachedVolume { id: volume.id.into(), device: Value::Null, entry } })
    };
    Ok(volumes.into_iter().filter_map(own).collect())
}

/// The old state has no id for a volume that Nova made. Nova names each after the server, and attaches them in order.
fn for_moved(server: &Server, wishes: &[DataVolume], mut volumes: Vec<Volume>) -> Vec<Disk> {
    let disk = |(index, wish): (usize, &DataVolume)| {
        let fits = |volume: &Volume| match wish.is_own() {
            true => {
                volume.name() == Some(&format!("{}-blank-vol", server.id))
                    && wish.size.iter().any(|size| *size <= volume.size)
                    && wishes.iter().all(|other| !other.id.contains(&volume.id))
            }
            false => wish.id.contains(&volume.id),
        };
        let mut disk = Disk::at_birth(index, wish);
        disk.held.id = volumes.remove(volumes.iter().position(fits)?).id.into();
        Some(disk)
    };
    wishes.iter().enumerate().filter_map(disk).collect()
}
