//! The volume that a server boots from.
//!
//! Steady makes a new one itself, with a stamp. One that Nova made could be left behind, unmarked, by a failed build.

use serde_json::json;
use tf_provider::AttributePath;

use super::model::{ServerModel, ServerState, zone_of};
use crate::{
    engine::{Change, Value},
    error::{Error, Result},
    ledger::{self, Ledger, Order, Proof},
    lifecycle::{Operation, State, known, resolve_at_plan, respell},
    openstack::{
        Id, Service,
        cinder::{Volume, VolumeType},
        nova::Server,
    },
    resources::shared::growth,
};

/// Its name in the ledger.
pub const ENTRY: &str = "boot";

pub fn field(name: &'static str) -> AttributePath {
    AttributePath::new("boot_volume").attribute(name)
}

/// Whether the volume is made for the server, and not given to it.
pub fn is_own(model: &ServerModel) -> bool {
    model.boot_volume.as_ref_option().is_some_and(|volume| volume.id.is_null())
}

pub fn validate(config: &ServerModel) -> Result<()> {
    let given = config.boot_volume.as_ref().and_then(|volume| volume.id.as_ref());
    if given.is_null() && config.image.is_null() {
        return Err(Error::invalid("`image` is required unless `boot_volume.id` is set.").at("image"));
    }
    if given.is_value() && config.image.is_value() {
        return Err(
            Error::invalid("A volume given by `boot_volume.id` has its own contents. Leave `image` out.").at("image")
        );
    }
    if is_own(config) && config.boot_volume.iter().any(|volume| volume.size.is_null()) {
        return Err(
            Error::invalid("`boot_volume` needs a `size`, or the `id` of an existing volume.").at("boot_volume")
        );
    }
    Ok(())
}

pub fn plan(change: &mut Change<ServerState>) {
    let planned = &mut change.planned.model;
    if let (Value::Value(volume), Value::Value(config)) = (&mut planned.boot_volume, &change.config.model.boot_volume) {
        let by_default = if config.id.is_unknown() { Value::Unknown } else { config.id.is_null().into() };
        volume.delete_on_termination =
            if config.delete_on_termination.is_null() { by_default } else { config.delete_on_termination };
    }
    let Some(prior) = change.prior.as_ref().map(|prior| &prior.model) else { return };
    let is_deleted = |model: &ServerModel| model.boot_volume.as_ref().and_then(|volume| volume.delete_on_termination);
    let may_be_kept = is_deleted(planned).contains(&false) || is_deleted(&change.config.model).is_unknown();
    if is_deleted(prior).contains(&true) && may_be_kept {
        change.replacement_veto = Some(
            "The server would be replaced before a `delete_on_termination` of `false` takes effect, so its boot volume \
             would still be deleted. Apply that change, or what makes its value known, by itself first.",
        );
    }
    let is_same_disk = match (&prior.boot_volume, &planned.boot_volume) {
        (Value::Null, Value::Null) => true,
        (Value::Value(_), Value::Value(after)) if !after.id.is_null() => after.id == prior.boot_volume_id,
        // `amend_plan` calls the replacement off if the type is merely spelled anew.
        (Value::Value(before), Value::Value(after)) => {
            before.id.is_null() && (after.r#type.is_null() || before.r#type.is_null() || before.r#type == after.r#type)
        }
        _ => false,
    };
    if !is_same_disk {
        change.replacing.insert("boot_volume");
    } else if planned.image.is_null() {
        change.replacing.remove("image");
    }
}

pub async fn amend_plan(op: &Operation<'_>, change: &mut Change<ServerState>) -> Result<()> {
    let prior = change.prior.as_ref().map(|prior| &prior.model);
    let (Some(prior), Some(after)) = (prior, change.planned.model.boot_volume.as_ref_option()) else { return Ok(()) };
    let Some(before) = prior.boot_volume.as_ref_option() else { return Ok(()) };
    if before.id.is_null() && !after.r#type.is_null() && after.r#type != before.r#type {
        match has_type(op, &prior.boot_volume_id, &after.r#type).await? {
            true => change.replacing.remove("boot_volume"),
            false => change.replacing.insert("boot_volume"),
        };
    }
    if change.replacing.contains("image") && is_copy_of(op, &prior.boot_volume_id, &change.planned.model.image).await? {
        change.replacing.remove("image");
    }
    let (held, State { model, ledger, .. }) = (before.size, &mut change.planned);
    match model.boot_volume.as_mut_option().filter(|_| change.replacing.is_empty()) {
        Some(after) => growth::plan(op, held, &mut after.size, ledger).map_err(|error| error.at_path(field("size"))),
        None => Ok(()),
    }
}

/// The image of a server that boots from a volume stands for a snapshot, and a copy shows only that.
async fn is_copy_of(op: &Operation<'_>, id: &Value<Id<Volume>>, image: &Value<String>) -> Result<bool> {
    let (Value::Value(id), Value::Value(text)) = (id, image) else { return Ok(false) };
    let Some(snapshot) = op.volumes().get(id).await?.and_then(|volume| volume.snapshot_id) else { return Ok(false) };
    Ok(op.images().resolve(text).await.is_ok_and(|image| image.stands_for(&snapshot)))
}

async fn has_type(op: &Operation<'_>, id: &Value<Id<Volume>>, wanted: &Value<String>) -> Result<bool> {
    let (Value::Value(id), Value::Value(text)) = (id, wanted) else { return Ok(false) };
    let volume = op.of().existing(id).await?;
    if volume.shows_type(text) {
        return Ok(true);
    }
    let wanted = resolve_at_plan::<VolumeType>(op, wanted).await.map_err(|error| error.at_path(field("type")))?;
    Ok(wanted.iter().any(|wanted| volume.shows_type(&wanted.name)))
}

/// Some clouds attach a volume only within its zone.
pub async fn zone_for_volumes<'a>(op: &Operation<'_>, model: &'a ServerModel) -> Result<Option<&'a str>> {
    let Some(zone) = model.availability_zone.as_deref_option().map(zone_of) else { return Ok(None) };
    match op.zones(Service::Volume).await {
        Err(hidden) if hidden.status() == Some(403) => Ok(None),
        zones => Ok(zones?.iter().any(|known| known == zone).then_some(zone)),
    }
}

/// The request for a volume of the server's own, if it is to have one.
pub async fn request(op: &Operation<'_>, model: &ServerModel) -> Result<Option<serde_json::Value>> {
    let Some(wanted) = model.boot_volume.as_ref_option().filter(|_| is_own(model)) else { return Ok(None) };
    Ok(Some(json!({
        "name": known(&model.name)?,
        "size": known(&wanted.size)?,
        "volume_type": wanted.r#type.as_ref_option(),
        "imageRef": known(&model.image_id)?,
        "availability_zone": zone_for_volumes(op, model).await?,
    })))
}

/// Makes the volume from `request`, or else reads the one that is given.
pub async fn provide(
    op: &Operation<'_>,
    request: Option<serde_json::Value>,
    model: &mut ServerModel,
    ledger: &mut Ledger,
) -> Result<()> {
    if let Some(fields) = request {
        if outlives_server(model) {
            ledger.unused.insert(ENTRY.to_owned());
        }
        let call = op.volumes().stamped_create_call(fields, ledger.labels(op, ENTRY));
        let order =
            Order { entry: ENTRY, kind: &ledger::Volumes, call, name: known(&model.name)?, proof: Proof::Stamp };
        let wait = |id: Id<Volume>| async move { op.volumes().wait_until_available(&id).await };
        ledger.create(op, order, &mut model.boot_volume_id, wait).await?;
    } else if let Some(id) = model.boot_volume.as_ref_option().and_then(|volume| volume.id.as_ref_option()) {
        let volume = op.volumes().existing(id).await.map_err(|error| error.at_path(field("id")))?;
        (model.image_id, model.boot_volume_id) = (volume.image_id().cloned().into(), volume.id.into());
    }
    Ok(())
}

/// As the server's create request names it.
pub fn root_disk(model: &ServerModel) -> Option<serde_json::Value> {
    let wanted = model.boot_volume.as_ref_option()?;
    Some(json!({
        "boot_index": 0,
        "source_type": "volume",
        "destination_type": "volume",
        "uuid": wanted.id.as_ref_option().or(model.boot_volume_id.as_ref_option()),
        "delete_on_termination": wanted.delete_on_termination.as_option(),
    }))
}

pub async fn update(op: &Operation<'_>, server: Server, planned: &ServerModel, prior: &ServerModel) -> Result<Server> {
    let (Some(wanted), Some(id)) = (planned.boot_volume.as_ref_option(), prior.boot_volume_id.as_ref_option()) else {
        return Ok(server);
    };
    if planned.boot_volume == prior.boot_volume {
        return Ok(server);
    }
    if let Value::Value(size) = wanted.size
        && size > op.of().existing(id).await?.size
    {
        op.volumes().grow(id, size).await?;
    }
    op.servers().set_delete_on_termination(server, id, *known(&wanted.delete_on_termination)?).await
}

pub async fn update_model(
    op: &Operation<'_>,
    server: &Server,
    is_import: bool,
    State { model, ledger, .. }: &mut ServerState,
) -> Result<()> {
    // Nova makes a volume by itself for an image that stands for a snapshot.
    if server.image_id().is_some() || (model.boot_volume.is_null() && !is_import) {
        return Ok(());
    }
    let found = match model.boot_volume_id.as_ref_option() {
        Some(id) => op.of().find(id).await?,
        None => root_volume(op, server).await?,
    };
    let Some(volume) = found else { return Ok(()) };
    let is_import = model.boot_volume.is_null();
    let mut shown = model.boot_volume.clone().unwrap_or_default();
    match volume.image_id() {
        Some(image) if shown.id.is_null() => {
            growth::update_size(&mut shown.size, volume.size, ledger);
            // Left out, the type is not watched.
            let is_outdated = match shown.r#type.as_ref_option() {
                Some(text) => op.volume_types().differs_from(&volume, text).await?,
                None => is_import,
            };
            if is_outdated {
                shown.r#type = volume.volume_type.clone().into();
            }
            if is_import || !volume.is_copy() {
                respell(op, &mut model.image, &mut model.image_id, image).await?;
            }
        }
        None if !is_import && shown.id.is_null() => growth::update_size(&mut shown.size, volume.size, ledger),
        image => (shown.id, model.image_id) = (volume.id.clone().into(), image.cloned().into()),
    }
    if let Some(deletes) = server.deletes(&volume.id) {
        shown.delete_on_termination = deletes.into();
    }
    (model.boot_volume, model.boot_volume_id) = (shown.into(), volume.id.into());
    Ok(())
}

/// A member is not shown the root device, but it is the one with the first name.
async fn root_volume(op: &Operation<'_>, server: &Server) -> Result<Option<Volume>> {
    let mut volumes = Vec::new();
    for attached in &server.volumes {
        volumes.extend(op.of().find(&attached.id).await?);
    }
    let device = |volume: &Volume| volume.attachment_to(&server.id).and_then(|attachment| attachment.device.clone());
    Ok(volumes.into_iter().min_by_key(|volume| (device(volume).is_none(), device(volume))))
}

pub fn outlives_server(model: &ServerModel) -> bool {
    !is_own(model) || model.boot_volume.iter().any(|volume| !volume.delete_on_termination.contains(&true))
}
