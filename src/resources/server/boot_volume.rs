//! The volume that a server boots from.
//!
//! Steady makes a new one itself, with a stamp. One that Nova made could be left behind, unmarked, by a failed build.

use serde_json::json;
use tf_provider::AttributePath;

use super::{
    ServerModel, ServerState,
    model::{BootVolume, zone_of},
};
use crate::{
    engine::{Change, Value},
    error::{Error, Result},
    lifecycle::{create_part, foresee, known, respell},
    openstack::{
        Api, Id, Kind, Service,
        server::Server,
        stamp::Part,
        volume::{Volume, check_growth},
        volume_type::VolumeType,
    },
};

fn field(name: &'static str) -> AttributePath {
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
    if is_deleted(prior).contains(&true) && is_deleted(planned).contains(&false) {
        change.replacement_veto = Some(
            "The server would be replaced before `delete_on_termination = false` takes effect, so its boot volume \
             would still be deleted. Apply that change by itself first.",
        );
    }
    let is_same_disk = match (&prior.boot_volume, &planned.boot_volume) {
        (Value::Null, Value::Null) => true,
        (Value::Value(_), Value::Value(after)) if !after.id.is_null() => after.id == prior.boot_volume_id,
        // `check` calls the replacement off if the type is merely spelled anew.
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

pub async fn check(api: &Api<'_>, change: &mut Change<ServerState>) -> Result<()> {
    let prior = change.prior.as_ref().map(|prior| &prior.model);
    let (Some(prior), Some(after)) = (prior, change.planned.model.boot_volume.as_ref_option()) else { return Ok(()) };
    let Some(before) = prior.boot_volume.as_ref_option() else { return Ok(()) };
    if before.id.is_null() && !after.r#type.is_null() && after.r#type != before.r#type {
        match has_type(api, &prior.boot_volume_id, &after.r#type).await? {
            true => change.replacing.remove("boot_volume"),
            false => change.replacing.insert("boot_volume"),
        };
    }
    if !change.replacing.is_empty() {
        return Ok(());
    }
    if let (Value::Value(held), Value::Value(asked)) = (before.size, after.size) {
        check_growth(held, asked).map_err(|error| error.at_path(field("size")))?;
    }
    if after.delete_on_termination.is_value() && after.delete_on_termination != before.delete_on_termination {
        api.require_changeable_termination().await.map_err(|error| error.at_path(field("delete_on_termination")))?;
    }
    Ok(())
}

/// A server that has the volume now must go first, and may take the volume with it.
pub async fn check_given(api: &Api<'_>, planned: &ServerModel) -> Result<()> {
    let Some(id) = planned.boot_volume.as_ref_option().and_then(|volume| volume.id.as_ref_option()) else {
        return Ok(());
    };
    let volume = api.existing(id).await.map_err(|error| error.at_path(field("id")))?;
    for server in volume.attachments.iter().filter_map(|attachment| attachment.server_id.as_ref()) {
        let held = api.get(server).await?.map(|server| server.volumes).unwrap_or_default();
        if held.iter().any(|held| held.id == *id && held.delete_on_termination) {
            let message = format!(
                "Volume {id} is deleted together with server {server}, so no other server could boot from it. \
                 Apply `delete_on_termination = false` to that server first."
            );
            return Err(Error::invalid(message).at_path(field("id")));
        }
    }
    Ok(())
}

async fn has_type(api: &Api<'_>, id: &Value<Id<Volume>>, wanted: &Value<String>) -> Result<bool> {
    let (Value::Value(id), Value::Value(text)) = (id, wanted) else { return Ok(false) };
    let volume = api.existing(id).await?;
    if volume.shows_type(text) {
        return Ok(true);
    }
    let wanted = foresee::<VolumeType>(api, wanted).await.map_err(|error| error.at_path(field("type")))?;
    Ok(wanted.iter().any(|wanted| volume.shows_type(&wanted.name)))
}

/// Makes the volume if need be, and gives the root disk for the server's create request.
pub async fn for_request(api: &Api<'_>, state: &mut ServerState) -> Result<Option<serde_json::Value>> {
    let Some(wanted) = state.model.boot_volume.clone().as_option() else { return Ok(None) };
    let id = match wanted.id.clone().as_option() {
        Some(given) => given,
        None => make(api, &wanted, state).await?,
    };
    state.model.boot_volume_id = id.clone().into();
    let volume = if is_own(&state.model) { api.wait_until_available(&id).await? } else { api.existing(&id).await? };
    state.model.image_id = state.model.image_id.take().or(volume.image_id().cloned().into());
    Ok(Some(json!({
        "boot_index": 0,
        "source_type": "volume",
        "destination_type": "volume",
        "uuid": id,
        "delete_on_termination": known(&wanted.delete_on_termination)?,
    })))
}

async fn make(api: &Api<'_>, wanted: &BootVolume, state: &mut ServerState) -> Result<Id<Volume>> {
    let (model, stamp) = (&state.model, state.record.stamp(api)?.for_part(Part::BootVolume));
    // Some clouds attach a volume only within its zone.
    let zone = match model.availability_zone.as_deref_option().map(zone_of) {
        Some(zone) if api.zones(Service::Volume).await?.iter().any(|known| known == zone) => Some(zone),
        _ => None,
    };
    let fields = json!({
        "name": known(&model.name)?,
        "size": known(&wanted.size)?,
        "volume_type": wanted.r#type.as_ref_option(),
        "imageRef": known(&model.image_id)?,
        "availability_zone": zone,
    });
    create_part(api, &mut state.record, Part::BootVolume, api.create_volume_call(fields, &stamp)).await
}

pub async fn update(api: &Api<'_>, server: Server, planned: &ServerModel, prior: &ServerModel) -> Result<Server> {
    let (Some(wanted), Some(id)) = (planned.boot_volume.as_ref_option(), prior.boot_volume_id.as_ref_option()) else {
        return Ok(server);
    };
    if planned.boot_volume == prior.boot_volume {
        return Ok(server);
    }
    if let Value::Value(size) = wanted.size
        && size > api.existing(id).await?.size
    {
        api.grow_volume(id, size).await?;
    }
    api.set_delete_on_termination(server, id, *known(&wanted.delete_on_termination)?).await
}

pub async fn absorb(api: &Api<'_>, server: &Server, model: &mut ServerModel) -> Result<()> {
    if server.image_id().is_some() {
        return Ok(());
    }
    let found = match model.boot_volume_id.as_ref_option() {
        Some(id) => api.find(id).await?,
        None => root_volume(api, server).await?,
    };
    let Some(volume) = found else { return Ok(()) };
    let is_import = model.boot_volume.is_null();
    let mut shown = model.boot_volume.clone().unwrap_or_default();
    match volume.image_id() {
        Some(image) if shown.id.is_null() => {
            shown.size = volume.size.into();
            // Left out, the type is not watched.
            let is_outdated = match shown.r#type.as_ref_option() {
                Some(text) => api.has_other_type(&volume, text).await?,
                None => is_import,
            };
            if is_outdated {
                shown.r#type = volume.volume_type.clone().into();
            }
            if is_import || !volume.is_copy() {
                respell(api, &mut model.image, &mut model.image_id, image).await?;
            }
        }
        None if !is_import && shown.id.is_null() => shown.size = volume.size.into(),
        image => (shown.id, model.image_id) = (volume.id.clone().into(), image.cloned().into()),
    }
    if let Some(attached) = server.volumes.iter().find(|attached| attached.id == volume.id) {
        shown.delete_on_termination = attached.delete_on_termination.into();
    }
    (model.boot_volume, model.boot_volume_id) = (shown.into(), volume.id.into());
    Ok(())
}

/// A member is not shown the root device, but it is the one with the first name.
async fn root_volume(api: &Api<'_>, server: &Server) -> Result<Option<Volume>> {
    let mut volumes = Vec::new();
    for attached in &server.volumes {
        volumes.extend(api.find(&attached.id).await?);
    }
    let device = |volume: &Volume| volume.attachment_to(&server.id).and_then(|attachment| attachment.device.clone());
    Ok(volumes.into_iter().min_by_key(|volume| (device(volume).is_none(), device(volume))))
}

/// The volume, if it must go with the server. With no `status`, no server ever ran on it, so it holds no data.
pub fn to_delete(model: &ServerModel) -> Option<&Id<Volume>> {
    let doomed =
        model.status.is_null() || model.boot_volume.iter().any(|volume| volume.delete_on_termination.contains(&true));
    model.boot_volume_id.as_ref_option().filter(|_| is_own(model) && doomed)
}

/// `delete_on_termination = false` protects data, of which a server that never started has none.
///
/// That holds only for a volume that Steady made for it. An imported server's may have served another before.
pub async fn claim_if_never_used(api: &Api<'_>, id: &Id<Server>, model: &mut ServerModel) -> Result<()> {
    if is_own(model)
        && to_delete(model).is_none()
        && let Some(volume) = model.boot_volume_id.as_ref_option()
        && let Some(server) = api.get(id).await?.filter(|server| server.launched_at.is_none())
        && let Some(stamp) = server.origin().stamp.map(|stamp| stamp.for_part(Part::BootVolume))
        && let Some(volume) = api.get(volume).await?
        && volume.origin().stamp.is_some_and(|own| own.marks_same_create(&stamp))
    {
        model.status = Value::Null;
    }
    Ok(())
}

/// The volume that is Steady's to delete. One that is attached is not: a soft-deleted server still holds it.
async fn left_behind(api: &Api<'_>, model: &ServerModel) -> Result<Option<Volume>> {
    let Some(id) = to_delete(model) else { return Ok(None) };
    Ok(api.get(id).await?.filter(|volume| volume.attachments.is_empty()))
}

pub async fn forget_if_gone(api: &Api<'_>, model: &mut ServerModel) -> Result<()> {
    model.boot_volume_id = left_behind(api, model).await?.map(|volume| volume.id).into();
    Ok(())
}

pub async fn release(api: &Api<'_>, model: &mut ServerModel) -> Result<()> {
    if let Some(volume) = left_behind(api, model).await? {
        api.delete_volume(&volume.id).await?;
    }
    model.boot_volume_id = Value::Null;
    Ok(())
}
