//! Decides what changes in place, and finds bad names before anything is made or destroyed.

use super::{
    ServerModel, ServerState, boot_volume, model::zone_of, networks, public_address, security_groups, user_data,
};
use crate::{
    engine::{Change, Value},
    error::Result,
    lifecycle::{foresee, keep_if_respelled},
    openstack::{Api, flavor::Flavor, server::VERIFY_RESIZE},
};

pub async fn plan(api: &Api<'_>, change: &mut Change<ServerState>) -> Result<()> {
    user_data::plan(change);
    networks::plan(change);
    public_address::plan(change);
    boot_volume::plan(change);
    if let Some(prior) = &change.prior {
        let zone = |model: &ServerModel| model.availability_zone.as_deref().map(|text| zone_of(text).to_owned());
        let names_a_host = prior.model.availability_zone.as_ref_option().is_some_and(|text| text.contains(':'));
        // The host cannot be read back, so naming it for the first time moves nothing.
        if prior.model.availability_zone.is_null()
            || (!names_a_host && zone(&prior.model) == zone(&change.planned.model))
        {
            change.replacing.remove("availability_zone");
        }
        // An interrupted resize holds both flavors' resources until an update confirms it.
        if prior.model.status.contains(&VERIFY_RESIZE.to_string()) {
            change.planned.model.status = Value::Unknown;
        }
    }

    if change.replacing.contains("image") || change.prior.is_none() {
        keep_if_respelled(api, change, "image", |state| (&state.model.image, &state.model.image_id)).await?;
    }
    keep_if_respelled(api, change, "server_group", |state| (&state.model.server_group, &state.model.server_group_id))
        .await?;
    let (prior, planned) = (change.prior.as_ref().map(|prior| &prior.model), &change.planned.model);
    let checks = tokio::join!(
        check_flavor(api, prior, planned),
        networks::check(api, prior, planned, &change.config.model),
        security_groups::check(api, prior, planned),
    );
    checks.0.and(checks.1).and(checks.2)?;
    boot_volume::check(api, change).await?;
    public_address::check(api, change).await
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
