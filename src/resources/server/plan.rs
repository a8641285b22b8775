//! Decides what changes in place, and finds bad names before anything is made or destroyed.

use super::{
    ServerModel, ServerState, boot_volume, feasibility, model::zone_of, networks, public_address, security_groups,
    user_data,
};
use crate::{
    engine::{Change, Value},
    error::Result,
    lifecycle::keep_if_respelled,
    openstack::{Api, server::VERIFY_RESIZE, server_group::ServerGroup},
    resources::address::check_external_network,
};

pub async fn plan(api: &Api<'_>, change: &mut Change<ServerState>) -> Result<()> {
    user_data::plan(change);
    networks::plan(change);
    public_address::plan(change);
    boot_volume::plan(change);
    if let Some(prior) = &change.prior {
        if stays_in_place(&prior.model.availability_zone, &change.planned.model.availability_zone) {
            change.replacing.remove("availability_zone");
        }
        if has_flavor(&prior.model, &change.planned.model.flavor) {
            change.planned.model.flavor_id = prior.model.flavor_id.clone();
            change.planned.model.flavor_name = prior.model.flavor_name.clone();
        }
        // A group that this run makes anew under the same name would not have the server in it.
        if let Some(name) = prior.model.server_group.as_ref_option()
            && api.is_promised::<ServerGroup>(name)
        {
            change.planned.model.server_group_id = Value::Unknown;
            change.replacing.insert("server_group_id");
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
        feasibility::check(api, prior, planned),
        networks::check(api, prior, planned, &change.config.model),
        security_groups::check(api, prior, planned),
        check_public_network(api, planned),
    );
    checks.0.and(checks.1).and(checks.2).and(checks.3)?;
    networks::keep_what_stays(api, change).await?;
    boot_volume::check(api, change).await?;
    public_address::keep_if_respelled(api, change).await
}

async fn check_public_network(api: &Api<'_>, planned: &ServerModel) -> Result<()> {
    if planned.public_address.contains(&true) && planned.public_address_id.is_unknown() {
        check_external_network(api, &planned.public_network).await.map_err(|error| error.at("public_network"))?;
    }
    Ok(())
}

/// A host cannot be read back, so naming one for the first time, or no longer, moves nothing.
fn stays_in_place(before: &Value<String>, after: &Value<String>) -> bool {
    let (Value::Value(before), Value::Value(after)) = (before, after) else { return before.is_null() };
    let zones = [zone_of(before), zone_of(after)];
    let is_same_zone = zones.contains(&"") || zone_of(before) == zone_of(after);
    is_same_zone && !(before.contains(':') && after.contains(':'))
}

/// Needs no lookup, so it holds for a flavor that the cloud has retired.
pub fn has_flavor(model: &ServerModel, text: &Value<String>) -> bool {
    let spellings =
        [model.flavor.as_deref_option(), model.flavor_name.as_deref_option(), model.flavor_id.as_deref_option()];
    text.is_value() && spellings.contains(&text.as_deref_option())
}
