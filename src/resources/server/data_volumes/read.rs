//! Reads a server's volumes back, and finds them after an import or a move.

use super::disk::{Disk, ENTRY, volume_name};
use crate::{
    engine::Value,
    error::Result,
    lifecycle::{Operation, State},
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
            None => continue,
        }
        shown.push(disk);
    }
    Disk::store(shown, model);
    Ok(())
}

/// A size that someone else has raised is no drift, since nothing could undo it.
async fn show(op: &Operation<'_>, server: &Server, volume: &Volume, Disk { wish, held }: &mut Disk) -> Result<()> {
    held.device = volume.device_on(&server.id).into();
    wish.size = wish.size.map(|size| size.min(volume.size));
    if let Some(text) = wish.r#type.as_ref_option()
        && op.volume_types().differs_from(volume, text).await?
    {
        wish.r#type = volume.volume_type.clone().into();
    }
    if let Some(deletes) = server.deletes(&volume.id).filter(|deletes| *deletes != wish.goes_with_server())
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
        return Ok(for_moved(model.data_volumes(), volumes));
    }
    let own = |volume: Volume| {
        let stamp = volume.stamp().filter(|stamp| server.stamp().is_some_and(|own| own.key == stamp.key))?;
        let mut wish = DataVolume { size: volume.size.into(), ..DataVolume::default() };
        wish.name = volume.name.filter(|name| !name.is_empty() && *name != volume_name(&server.name, &wish)).into();
        let entry = stamp.part.filter(|part| part.starts_with(ENTRY))?.into();
        Some(Disk { wish, held: AttachedVolume { id: volume.id.into(), device: Value::Null, entry } })
    };
    Ok(volumes.into_iter().filter_map(own).collect())
}

/// The old state has no id for a volume that Nova made. Such a one has no name, and came before any attached later.
fn for_moved(wishes: &[DataVolume], mut volumes: Vec<Volume>) -> Vec<Disk> {
    let disk = |(index, wish): (usize, &DataVolume)| {
        let fits = |volume: &Volume| match wish.is_own() {
            true => {
                volume.name().is_none_or(str::is_empty)
                    && wish.size.iter().any(|size| *size <= volume.size)
                    && wishes.iter().all(|other| !other.id.contains(&volume.id))
            }
            false => wish.id.contains(&volume.id),
        };
        let id = volumes.remove(volumes.iter().position(fits)?).id.into();
        let entry = wish.is_own().then(|| format!("{ENTRY}{index}")).into();
        Some(Disk { wish: wish.clone(), held: AttachedVolume { id, device: Value::Null, entry } })
    };
    wishes.iter().enumerate().filter_map(disk).collect()
}
