//! Finds at plan time what Cinder would refuse.

use super::model::VolumeModel;
use crate::{
    engine::{Change, Value},
    error::{Error, Result},
    lifecycle::{Operation, State, resolve_at_plan},
    openstack::{
        Id, Kind, Service,
        cinder::VolumeType,
        glance::{BOOTABLE, Image},
    },
};

pub async fn check(op: &Operation<'_>, change: &Change<State<VolumeModel>>) -> Result<()> {
    let (prior, planned) = (change.prior.as_ref().map(|prior| &prior.model), &change.planned.model);
    let mut checks = Vec::new();
    if prior.is_none_or(|prior| prior.volume_type != planned.volume_type) {
        let found = resolve_at_plan::<VolumeType>(op, &planned.volume_type).await;
        checks.push(found.map(drop).map_err(|error| error.at("volume_type")));
    }
    if prior.is_none() {
        if let Some(zone) = planned.availability_zone.as_ref_option() {
            checks.push(op.check_zone(Service::Volume, zone).await);
        }
        checks.push(check_source(op, &change.config.model, change.replaced_id.as_deref()).await);
    }
    Error::all(checks)
}

async fn check_source(op: &Operation<'_>, config: &VolumeModel, replaced: Option<&str>) -> Result<()> {
    let refuse = |attribute, message: String| Err(Error::invalid(message).at(attribute));
    let (attribute, least, original) = match (&config.snapshot_id, &config.source_volume_id) {
        (Value::Value(id), _) => {
            let snapshot = op.snapshots().existing(id).await.map_err(|error| error.at("snapshot_id"))?;
            if !snapshot.is_healthy() {
                return refuse("snapshot_id", format!("Snapshot {id} is {}, so nothing can copy it.", snapshot.status));
            }
            ("snapshot_id", snapshot.size, op.volumes().get(&Id::new(snapshot.volume_id)).await?)
        }
        (_, Value::Value(id)) => {
            let source = op.volumes().existing(id).await.map_err(|error| error.at("source_volume_id"))?;
            if !source.is_healthy() {
                return refuse(
                    "source_volume_id",
                    format!("Volume {id} is {}, so nothing can copy it.", source.status),
                );
            }
            ("source_volume_id", source.size, Some(source))
        }
        _ => match resolve_at_plan::<Image>(op, &config.image).await.map_err(|error| error.at("image"))?.as_option() {
            Some(image) if image.status != BOOTABLE => {
                return refuse("image", format!("Image {} is {}, so nothing can copy it.", image.id, image.status));
            }
            image => ("image", image.map_or(0, |image| image.least_disk()), None),
        },
    };
    if config.size.iter().any(|size| *size < least) {
        return refuse("size", format!("`size` must be at least {least}, to hold what the volume copies."));
    }
    let Some(original) = original else { return Ok(()) };
    if replaced == Some(&original.id) {
        let message = "The copy comes from the volume that this replaces, which would be deleted first. Make it as a new resource.";
        return refuse(attribute, message.into());
    }
    // An operator can allow another zone, so only a replacement, which has something to lose, is refused.
    match (config.availability_zone.as_ref_option().filter(|_| replaced.is_some()), original.availability_zone) {
        (Some(asked), Some(zone)) if *asked != zone => {
            refuse("availability_zone", format!("Cinder makes a copy only in the zone of its original, {zone:?}."))
        }
        _ => Ok(()),
    }
}
