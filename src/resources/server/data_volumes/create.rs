//! Making the volumes that a server has from its first boot.

use futures::future::try_join_all;
use serde_json::json;

use super::disk::{Disk, goes_by_nova, volume_name};
use crate::{
    engine::Value,
    error::Result,
    ledger::{self, Ledger, Member, Order, Proof},
    lifecycle::{Operation, known},
    openstack::{Id, cinder::Volume, nova::Server},
    resources::server::{
        boot_volume::zone_for_volumes,
        model::{AttachedVolume, ServerModel},
    },
};

/// What Cinder is asked for one volume of the server's own.
#[derive(serde::Serialize)]
pub struct Request {
    pub entry: String,
    pub name: String,
    fields: serde_json::Value,
}

/// Gives each entry its place in the state.
pub fn prepare(model: &mut ServerModel) {
    Disk::store(
        model.data_volumes().iter().enumerate().map(|(index, wish)| Disk::at_birth(index, wish)).collect(),
        model,
    );
}

pub(super) async fn request(op: &Operation<'_>, server: &ServerModel, disk: &Disk) -> Result<Request> {
    let name = volume_name(known(&server.name)?, &disk.wish);
    let fields = json!({
        "name": name,
        "size": known(&disk.wish.size)?,
        "volume_type": disk.wish.r#type.as_ref_option(),
        "availability_zone": zone_for_volumes(op, server).await?,
    });
    Ok(Request { entry: known(&disk.held.entry)?.clone(), name, fields })
}

pub async fn requests(op: &Operation<'_>, model: &ServerModel) -> Result<Vec<Request>> {
    let mut requests = Vec::new();
    for disk in Disk::all(model).iter().filter(|disk| disk.wish.is_own()) {
        requests.push(request(op, model, disk).await?);
    }
    Ok(requests)
}

fn own(held: &mut Value<Vec<AttachedVolume>>) -> impl Iterator<Item = &mut AttachedVolume> {
    held.iter_mut().flatten().filter(|held| held.entry.is_value())
}

pub fn members<'a>(
    requests: &'a [Request],
    held: &'a mut Value<Vec<AttachedVolume>>,
) -> impl Iterator<Item = Member<'a>> {
    requests.iter().zip(own(held)).map(|(Request { entry, name, .. }, held)| Member {
        entry,
        kind: &ledger::Volumes,
        name,
        slot: &mut held.id,
    })
}

/// Does not wait for the volume to be ready, so that all are made side by side.
pub(super) async fn send_one(
    op: &Operation<'_>,
    request: &Request,
    id: &mut Value<Id<Volume>>,
    ledger: &mut Ledger,
) -> Result<Volume> {
    let Request { entry, name, fields } = request;
    let call = op.volumes().stamped_create_call(fields.clone(), ledger.labels(op, entry));
    let order = Order { entry, kind: &ledger::Volumes, call, name, proof: Proof::Stamp };
    ledger.create(op, order, id, |id: Id<Volume>| async move { op.volumes().wait_until_found(&id).await }).await
}

/// Gives the ids of those that it has made. One that was taken over is ready, and may be attached by now.
pub async fn send(
    op: &Operation<'_>,
    requests: &[Request],
    model: &mut ServerModel,
    ledger: &mut Ledger,
) -> Result<Vec<Id<Volume>>> {
    let kept = Disk::all(model).into_iter().filter(|disk| !disk.wish.goes_with_server());
    ledger.unused.extend(kept.filter_map(|disk| disk.held.entry.as_option()));
    let mut made = Vec::new();
    for (request, held) in requests.iter().zip(own(&mut model.attached_volumes)) {
        let is_new = held.id.is_null();
        made.extend(Some(send_one(op, request, &mut held.id, ledger).await?.id).filter(|_| is_new));
    }
    Ok(made)
}

pub async fn wait_until_available(op: &Operation<'_>, ids: &[Id<Volume>]) -> Result<()> {
    try_join_all(ids.iter().map(|id| op.volumes().wait_until_available(id))).await.map(drop)
}

/// As the server's create request names them.
pub fn mappings(op: &Operation<'_>, model: &ServerModel) -> Vec<serde_json::Value> {
    let mapping = |disk: Disk| {
        json!({
            "boot_index": -1,
            "source_type": "volume",
            "destination_type": "volume",
            "uuid": disk.held.id.as_ref_option(),
            "delete_on_termination": goes_by_nova(op, &disk.wish),
        })
    };
    Disk::all(model).into_iter().map(mapping).collect()
}

pub(super) async fn note_device(op: &Operation<'_>, server: &Id<Server>, held: &mut AttachedVolume) -> Result<()> {
    held.device = op.attachments().wait_until_attached(server, known(&held.id)?).await?.volume.device_on(server).into();
    Ok(())
}

pub async fn after_build(op: &Operation<'_>, server: &Server, model: &mut ServerModel) -> Result<()> {
    let held = model.attached_volumes.iter_mut().flatten();
    try_join_all(held.map(|held| note_device(op, &server.id, held))).await.map(drop)
}
