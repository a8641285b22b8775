//! Decides what changes in place.

use super::{
    boot_volume, data_volumes, local_disks,
    model::{ServerState, zone_of},
    networks, security_groups, user_data,
};
use crate::{
    engine::{Change, Value},
    error::Result,
    lifecycle::{Operation, PlannedAction, keep_if_respelled},
    openstack::nova::server::VERIFY_RESIZE,
    resources::shared::public_address,
};

pub async fn plan(op: &Operation<'_>, change: &mut Change<ServerState>) -> Result<()> {
    user_data::plan(change);
    networks::plan(change);
    networks::plan_ipv6(change);
    public_address::plan(change);
    boot_volume::plan(change);
    data_volumes::plan(change);
    local_disks::plan(change);
    security_groups::plan(op, change).await;
    if let Some(prior) = &change.prior {
        if stays_in_place(&prior.model.availability_zone, &change.planned.model.availability_zone) {
            change.replacing.remove("availability_zone");
        }
        if prior.model.has_flavor(&change.planned.model.flavor) {
            change.planned.model.flavor_id = prior.model.flavor_id.clone();
            change.planned.model.flavor_name = prior.model.flavor_name.clone();
        }
        // A group that this run makes anew under the same name would not have the server in it.
        if let Some(name) = prior.model.server_group.as_ref_option()
            && op.server_groups().is_promised(name)
            && let Some(held) = prior.model.server_group_id.as_ref_option()
            && op.run.planned_action(held).await == Some(PlannedAction::Goes)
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
        keep_if_respelled(op, change, "image", |state| (&state.model.image, &state.model.image_id)).await?;
    }
    keep_if_respelled(op, change, "server_group", |state| (&state.model.server_group, &state.model.server_group_id))
        .await?;
    networks::keep_what_stays(op, change).await?;
    networks::expect_renumbering(op, change);
    networks::plan_ipv6(change);
    boot_volume::amend_plan(op, change).await?;
    public_address::keep_if_respelled(op, change).await
}

/// A host cannot be read back, so naming one for the first time, or no longer, moves nothing.
fn stays_in_place(before: &Value<String>, after: &Value<String>) -> bool {
    let (Value::Value(before), Value::Value(after)) = (before, after) else { return before.is_null() };
    let zones = [zone_of(before), zone_of(after)];
    let is_same_zone = zones.contains(&"") || zone_of(before) == zone_of(after);
    is_same_zone && !(before.contains(':') && after.contains(':'))
}
