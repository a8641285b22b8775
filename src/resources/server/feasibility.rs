//! Finds at plan time what the cloud would refuse.
//!
//! A replacement is planned as a create too, so this spares the old server when the new one could not be built.

use super::{ServerModel, boot_volume, plan::has_flavor};
use crate::{
    engine::Value,
    error::{Error, ErrorKind, Result},
    lifecycle::foresee,
    openstack::{
        Api, Service,
        flavor::Flavor,
        image::{BOOTABLE, Image},
        key_pair::KeyPair,
        volume_type::VolumeType,
    },
};

/// Nova's default. Asking for the real one is slow, so that waits until this is passed.
const USUAL_METADATA_QUOTA: u64 = 128;

pub async fn check(api: &Api<'_>, prior: Option<&ServerModel>, planned: &ServerModel) -> Result<()> {
    let flavor = async {
        if prior.is_some_and(|prior| has_flavor(prior, &planned.flavor)) {
            return Ok(Value::Unknown);
        }
        foresee::<Flavor>(api, &planned.flavor).await.map_err(|error| error.at("flavor"))
    };
    let (flavor, image, metadata) = tokio::join!(
        flavor,
        async { if prior.is_none() { check_origins(api, planned).await } else { Ok(Value::Unknown) } },
        check_metadata(api, prior, planned),
    );
    if let (Value::Value(flavor), Value::Value(image)) = (flavor?, image?) {
        check_fit(&image, &flavor, planned)?;
    }
    metadata
}

/// What only a new server needs. One that exists stays, even if these are gone or hidden from this user.
async fn check_origins(api: &Api<'_>, planned: &ServerModel) -> Result<Value<Image>> {
    foresee::<KeyPair>(api, &planned.key_pair).await.map_err(|error| match error.kind {
        ErrorKind::NoSuchName => {
            error.at("key_pair").note("A key pair belongs to one user, and only that user sees it.")
        }
        _ => error.at("key_pair"),
    })?;
    if let Some(volume) = planned.boot_volume.as_ref_option() {
        foresee::<VolumeType>(api, &volume.r#type).await.map_err(|error| error.at("boot_volume"))?;
    }
    boot_volume::check_given(api, planned).await?;
    // Nova does not check the zone of a request that names a host.
    if let Some(zone) = planned.availability_zone.as_ref_option().filter(|zone| !zone.contains(':')) {
        api.check_zone(Service::Compute, zone).await?;
    }
    foresee(api, &planned.image).await.map_err(|error| error.at("image"))
}

fn check_fit(image: &Image, flavor: &Flavor, planned: &ServerModel) -> Result<()> {
    let (attribute, disk) = match &planned.boot_volume {
        // A flavor with no disk of its own takes the image's size.
        Value::Null => ("flavor", Some(flavor.disk).filter(|size| *size > 0)),
        volume => ("boot_volume", volume.as_ref_option().and_then(|volume| volume.size.as_option())),
    };
    let refuse = |attribute, reason| Err(Error::invalid(format!("Image {} {reason}.", image.id)).at(attribute));
    match (image.min_ram, image.min_disk.zip(disk)) {
        _ if image.status != BOOTABLE => refuse("image", format!("is {}, so nothing can boot from it", image.status)),
        (Some(least), _) if flavor.ram < least => {
            refuse("flavor", format!("needs {least} MiB of memory, and the flavor has {}", flavor.ram))
        }
        (_, Some((least, disk))) if disk < least => {
            refuse(attribute, format!("needs a disk of {least} GiB, and `{attribute}` gives {disk}"))
        }
        _ => Ok(()),
    }
}

async fn check_metadata(api: &Api<'_>, prior: Option<&ServerModel>, planned: &ServerModel) -> Result<()> {
    let entries = planned.metadata.as_ref_option().map_or(0, |metadata| metadata.len() as u64);
    if entries > USUAL_METADATA_QUOTA
        && prior.is_none_or(|prior| prior.metadata != planned.metadata)
        && let Some(quota) = api.metadata_quota().await?.filter(|quota| entries > *quota)
    {
        let message = format!("`metadata` has {entries} entries, and the project's quota is {quota}.");
        return Err(Error::invalid(message).at("metadata"));
    }
    Ok(())
}
