//! Decides what changes in place, and finds bad names before anything is made or destroyed.

use super::{
    ServerModel, ServerState, boot_volume, model::zone_of, networks, public_address, security_groups, user_data,
};
use crate::{
    engine::{Change, Value},
    error::{Error, Result},
    lifecycle::{foresee, keep_if_respelled},
    openstack::{
        Api,
        flavor::Flavor,
        image::{BOOTABLE, Image},
        server::VERIFY_RESIZE,
    },
};

/// Nova's default. Asking for the real one is slow, so that waits until this is passed.
const USUAL_METADATA_QUOTA: u64 = 128;

pub async fn plan(api: &Api<'_>, change: &mut Change<ServerState>) -> Result<()> {
    user_data::plan(change);
    networks::plan(change);
    public_address::plan(change);
    boot_volume::plan(change);
    if let Some(prior) = &change.prior {
        if stays_in_place(&prior.model.availability_zone, &change.planned.model.availability_zone) {
            change.replacing.remove("availability_zone");
        }
        // An interrupted resize holds both flavors' resources until an update confirms it.
        if prior.model.status.contains(&VERIFY_RESIZE.to_string()) {
            change.planned.model.status = Value::Unknown;
        }
    }

    if change.replacing.contains("image") {
        keep_if_respelled(api, change, "image", |state| (&state.model.image, &state.model.image_id)).await?;
    }
    keep_if_respelled(api, change, "server_group", |state| (&state.model.server_group, &state.model.server_group_id))
        .await?;
    let (prior, planned) = (change.prior.as_ref().map(|prior| &prior.model), &change.planned.model);
    let checks = tokio::join!(
        check_flavor(api, prior, planned),
        networks::check(api, prior, planned, &change.config.model),
        security_groups::check(api, prior, planned),
        check_image(api, prior, planned),
        check_metadata(api, prior, planned),
    );
    checks.0.and(checks.1).and(checks.2).and(checks.3).and(checks.4)?;
    boot_volume::check(api, change).await?;
    public_address::check(api, change).await
}

/// A host cannot be read back, so naming one for the first time, or no longer, moves nothing.
fn stays_in_place(before: &Value<String>, after: &Value<String>) -> bool {
    let (Value::Value(before), Value::Value(after)) = (before, after) else { return before.is_null() };
    let zones = [zone_of(before), zone_of(after)];
    let is_same_zone = zones.contains(&"") || zone_of(before) == zone_of(after);
    is_same_zone && !(before.contains(':') && after.contains(':'))
}

/// A replacement is planned as a create too, so this spares the old server when the new one could not boot.
async fn check_image(api: &Api<'_>, prior: Option<&ServerModel>, planned: &ServerModel) -> Result<()> {
    if prior.is_none()
        && let Value::Value(image) = foresee::<Image>(api, &planned.image).await.map_err(|error| error.at("image"))?
        && image.status != BOOTABLE
    {
        let message =
            format!("The status of {} is {}, so nothing can boot from it.", image.id.labelled(), image.status);
        return Err(Error::invalid(message).at("image"));
    }
    Ok(())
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

async fn check_flavor(api: &Api<'_>, prior: Option<&ServerModel>, planned: &ServerModel) -> Result<()> {
    if !prior.is_some_and(|prior| has_flavor(prior, &planned.flavor)) {
        foresee::<Flavor>(api, &planned.flavor).await.map_err(|error| error.at("flavor"))?;
    }
    Ok(())
}

/// Needs no lookup, so it holds for a flavor that the cloud has retired.
pub fn has_flavor(model: &ServerModel, text: &Value<String>) -> bool {
    let spellings =
        [model.flavor.as_deref_option(), model.flavor_name.as_deref_option(), model.flavor_id.as_deref_option()];
    text.is_value() && spellings.contains(&text.as_deref_option())
}
