//! The billed objects that a server holds beside itself.

use super::{
    boot_volume, data_volumes,
    model::{ServerModel, ServerState},
};
use crate::{
    error::Result,
    ledger,
    lifecycle::{Companion, Operation, State},
    openstack::{Id, Kind, nova::Server},
    resources::shared::public_address,
};

pub fn all(model: &mut ServerModel) -> Vec<Companion<'_>> {
    let outlives = boot_volume::outlives_server(model);
    let mut all = vec![
        public_address::companion(&model.public_ip, &mut model.public_address_id),
        Companion {
            entry: boot_volume::ENTRY.to_owned(),
            role: "boot volume",
            kind: &ledger::Volumes,
            title: None,
            outlives,
            slot: &mut model.boot_volume_id,
        },
    ];
    all.extend(data_volumes::companions(&model.volumes, &mut model.attached_volumes));
    all
}

/// `delete_on_termination = false` protects data, of which a server that never started has none.
///
/// That holds only for a volume that Steady made for it. An imported server's may have served another before.
pub async fn note_volumes_never_used(
    op: &Operation<'_>,
    id: &Id<Server>,
    State { model, ledger, .. }: &mut ServerState,
) -> Result<()> {
    ledger.unused.retain(|entry| data_volumes::is_added_later(entry));
    let is_root_given = !boot_volume::is_own(model);
    let kept =
        all(model).into_iter().filter(|each| each.outlives && !(is_root_given && each.entry == boot_volume::ENTRY));
    let kept = Vec::from_iter(kept.filter_map(|each| Some((each.slot.id()?, each.entry))));
    if kept.is_empty() {
        return Ok(());
    }
    let never_started = op.servers().get(id).await?.filter(|server| server.launched_at.is_none());
    let Some(stamp) = never_started.and_then(|server| server.stamp()) else { return Ok(()) };
    for (volume, entry) in kept {
        let found = op.volumes().get(&Id::new(volume)).await?.and_then(|volume| volume.stamp());
        if found.is_some_and(|own| own.marks_same_create(&stamp.clone().for_part(&entry))) {
            ledger.unused.insert(entry);
        }
    }
    Ok(())
}
