//! Finds at plan time what the cloud would refuse of a server's flavor, image, disk and placement.

use super::{
    boot_volume::{self, field},
    local_disks,
    model::{ServerModel, ServerState},
};
use crate::{
    engine::{Change, Value},
    error::{Error, ErrorKind, Result},
    lifecycle::{Operation, PlannedAction, resolve_at_plan},
    openstack::{
        Id, Kind, Service,
        cinder::{Volume, VolumeType},
        glance::{BOOTABLE, Image},
        nova::{Flavor, KeyPair, Server, ServerGroup},
    },
};

/// Nova's default. Asking for the real one is slow, so that waits until this is passed.
const USUAL_METADATA_QUOTA: u64 = 128;

pub async fn check(op: &Operation<'_>, change: &Change<ServerState>) -> Result<()> {
    let (prior, planned) = (change.prior.as_ref().map(|prior| &prior.model), &change.planned.model);
    let (flavor, image, origins, metadata) = tokio::join!(
        async {
            let is_kept = prior.is_some_and(|prior| prior.has_flavor(&planned.flavor));
            if is_kept { Ok(Value::Unknown) } else { resolve_at_plan::<Flavor>(op, &planned.flavor).await }
        },
        async { if prior.is_none() { resolve_at_plan::<Image>(op, &planned.image).await } else { Ok(Value::Unknown) } },
        async { if prior.is_none() { check_origins(op, change).await } else { check_termination(op, change).await } },
        check_metadata(op, prior, planned),
    );
    let fit = match (&flavor, &image) {
        (Ok(flavor), Ok(image)) => check_fit(op, change, image.as_ref_option(), flavor.as_ref_option()).await,
        _ => Ok(()),
    };
    let (flavor, image) = (flavor.map_err(|error| error.at("flavor")), image.map_err(|error| error.at("image")));
    Error::all([flavor.map(drop), image.map(drop), origins, metadata, fit, local_disks::check_count(op, change)])
}

/// What only a new server needs. One that exists stays, even if these are gone or hidden from this user.
async fn check_origins(op: &Operation<'_>, change: &Change<ServerState>) -> Result<()> {
    let planned = &change.planned.model;
    let key_pair = resolve_at_plan::<KeyPair>(op, &planned.key_pair).await.map_err(|error| match error.kind {
        ErrorKind::NoSuchName => {
            error.at("key_pair").note("A key pair belongs to one user, and only that user sees it.")
        }
        _ => error.at("key_pair"),
    });
    let group =
        resolve_at_plan::<ServerGroup>(op, &planned.server_group).await.map_err(|error| error.at("server_group"));
    let volume_type = planned.boot_volume.clone().and_then(|volume| volume.r#type);
    let volume_type = resolve_at_plan::<VolumeType>(op, &volume_type).await.map_err(|error| error.at("boot_volume"));
    // Nova does not check the zone of a request that names a host.
    let zone = match planned.availability_zone.as_ref_option().filter(|zone| !zone.contains(':')) {
        Some(zone) => op.check_zone(Service::Compute, zone).await,
        None => Ok(()),
    };
    let given = check_given_volume(op, change).await.map_err(|error| error.at_path(field("id")));
    Error::all([key_pair.map(drop), group.map(drop), volume_type.map(drop), given, zone])
}

/// Whether a replacement needs something that the server `holder` has, and that this plan leaves it.
pub async fn is_kept_by(op: &Operation<'_>, change: &Change<ServerState>, holder: &str) -> bool {
    change.replaced_id.as_deref().is_some_and(|replaced| replaced != holder)
        && matches!(op.run.planned_action(holder).await, None | Some(PlannedAction::Stays))
}

async fn check_given_volume(op: &Operation<'_>, change: &Change<ServerState>) -> Result<()> {
    let given = change.planned.model.boot_volume.as_ref_option().and_then(|volume| volume.id.as_ref_option());
    let Some(id) = given else { return Ok(()) };
    let volume = op.volumes().existing(id).await?;
    if !volume.is_healthy() || (volume.bootable.as_deref() == Some("false") && !volume.is_busy()) {
        return Err(Error::invalid(format!("Volume {id} is {}, and not bootable.", volume.status)));
    }
    check_attachable(op, change, &volume).await
}

/// A server that has the volume now must go first, and may take the volume with it.
pub async fn check_attachable(op: &Operation<'_>, change: &Change<ServerState>, volume: &Volume) -> Result<()> {
    let (id, own) = (&volume.id, change.prior.as_ref().and_then(|prior| prior.record.id.as_ref_option()));
    for server in volume
        .attachments
        .iter()
        .filter_map(|attachment| attachment.server_id.as_ref())
        .filter(|server| Some(*server) != own)
    {
        if op.servers().get(&Id::new(server)).await?.and_then(|holder| holder.deletes(id)) == Some(true) {
            return Err(Error::invalid(format!(
                "Volume {id} is deleted together with server {server}, so no other server could use it. \
                 Apply `delete_on_termination = false` to that server first."
            )));
        }
        if !volume.multiattach && is_kept_by(op, change, server).await {
            return Err(Error::invalid(format!("Volume {id} is attached to server {server}. Detach it first.")));
        }
    }
    Ok(())
}

async fn check_termination(op: &Operation<'_>, change: &Change<ServerState>) -> Result<()> {
    let setting =
        |state: &ServerState| state.model.boot_volume.as_ref().and_then(|volume| volume.delete_on_termination);
    let after = setting(&change.planned);
    if change.replacing.is_empty()
        && after.is_value()
        && change.prior.iter().any(|prior| setting(prior).is_value() && setting(prior) != after)
    {
        op.servers()
            .require_changeable_termination()
            .await
            .map_err(|error| error.at_path(field("delete_on_termination")))?;
    }
    Ok(())
}

async fn check_fit(
    op: &Operation<'_>,
    change: &Change<ServerState>,
    image: Option<&Image>,
    flavor: Option<&Flavor>,
) -> Result<()> {
    let planned = &change.planned.model;
    let uses_flavors_disk = planned.boot_volume.is_null() && image.is_none_or(|image| image.root_snapshot().is_none());
    match flavor {
        Some(flavor) if flavor.disabled => {
            return Err(Error::invalid(format!("Flavor {:?} is disabled.", flavor.name)).at("flavor"));
        }
        Some(flavor) if flavor.disk == 0 && uses_flavors_disk => check_no_disk(op, change, flavor).await?,
        _ => {}
    }
    if let (None, Some(flavor)) = (&change.prior, flavor) {
        local_disks::check_fit(planned, flavor)?;
    }
    let Some(image) = image else { return Ok(()) };
    let (attribute, disk) = match boot_volume::is_own(planned) {
        true => ("boot_volume", planned.boot_volume.as_ref_option().and_then(|volume| volume.size.as_option())),
        // A flavor with no disk of its own takes the image's size.
        false => ("flavor", flavor.map(|flavor| flavor.disk).filter(|size| *size > 0 && uses_flavors_disk)),
    };
    let refuse = |attribute, reason| Err(Error::invalid(format!("Image {} {reason}.", image.id)).at(attribute));
    match (image.min_ram.zip(flavor), disk) {
        _ if image.status != BOOTABLE => refuse("image", format!("is {}, so nothing can boot from it", image.status)),
        (Some((least, flavor)), _) if flavor.ram < least => {
            refuse("flavor", format!("needs {least} MiB of memory, and the flavor has {}", flavor.ram))
        }
        (_, Some(disk)) if disk < image.least_disk() => {
            refuse(attribute, format!("needs a disk of {} GiB, and `{attribute}` gives {disk}", image.least_disk()))
        }
        _ => Ok(()),
    }
}

/// Nova's default policy keeps such a flavor for servers that boot from a volume. An operator can open it, so it is
/// an error only where a server is at stake, and does not show that the cloud allows it.
async fn check_no_disk(op: &Operation<'_>, change: &Change<ServerState>, flavor: &Flavor) -> Result<()> {
    let message =
        format!("Flavor {:?} has no disk, so Nova takes it only for a server with a `boot_volume`.", flavor.name);
    let at_stake = change
        .replaced_id
        .as_ref()
        .map(Id::<Server>::new)
        .or(change.prior.as_ref().and_then(|prior| prior.record.id()));
    let Some(id) = at_stake else {
        op.warn("Most clouds refuse this flavor without a boot volume", message);
        return Ok(());
    };
    let is_allowed = |server: Server| server.image_id().is_some() && server.flavor.disk == Some(0);
    if op.servers().get(&id).await?.is_none_or(is_allowed) { Ok(()) } else { Err(Error::invalid(message).at("flavor")) }
}

async fn check_metadata(op: &Operation<'_>, prior: Option<&ServerModel>, planned: &ServerModel) -> Result<()> {
    let entries = planned.metadata.as_ref_option().map_or(0, |metadata| metadata.len() as u64);
    if entries > USUAL_METADATA_QUOTA
        && prior.is_none_or(|prior| prior.metadata != planned.metadata)
        && let Some(quota) = op.servers().metadata_quota().await?.filter(|quota| entries > *quota)
    {
        let message = format!("`metadata` has {entries} entries, and the project's quota is {quota}.");
        return Err(Error::invalid(message).at("metadata"));
    }
    Ok(())
}
