//! The rules and the plan of `volumes`.

use tf_provider::AttributePath;

use super::{
    disk::{Disk, goes_by_nova},
    pairing::pair,
};
use crate::{
    engine::{Change, Field, Value},
    error::{Error, Result},
    lifecycle::{Operation, resolve_at_plan},
    openstack::cinder::VolumeType,
    resources::server::{
        feasibility::check_attachable,
        model::{AttachedVolume, DataVolume, ServerModel, ServerState},
    },
};

fn entry(index: usize) -> AttributePath {
    AttributePath::new("volumes").index(index as i64)
}

pub fn validate(config: &ServerModel) -> Result<()> {
    for (index, wish) in config.data_volumes().iter().enumerate() {
        let repeats = |earlier: &DataVolume| {
            (wish.id.is_value() && wish.id == earlier.id) || (wish.name.is_value() && wish.name == earlier.name)
        };
        let mistake = if wish.is_own() && wish.size.is_null() {
            "Each entry of `volumes` needs a `size`, or the `id` of an existing volume."
        } else if config.data_volumes().iter().take(index).any(repeats) {
            "This `id` or `name` is in `volumes` twice."
        } else if wish.id.is_value() && config.boot_volume.iter().any(|root| root.id == wish.id) {
            "This volume is the `boot_volume` already."
        } else {
            continue;
        };
        return Err(Error::invalid(mistake).at_path(entry(index)));
    }
    Ok(())
}

fn is_known(model: &ServerModel) -> bool {
    Field::write_value(&model.volumes).is_wholly_known()
}

fn disks_before(change: &Change<ServerState>) -> Vec<Disk> {
    change.prior.as_ref().map(|prior| Disk::all(&prior.model)).unwrap_or_default()
}

pub fn plan(change: &mut Change<ServerState>) {
    let (disks, planned) = (disks_before(change), &mut change.planned.model);
    change.replacement_warning = titles(disks.iter().filter(|disk| disk.wish.goes_with_server()))
        .map(|titles| format!("These data volumes are deleted with the server: {titles}."));
    let pairs = pair(&disks, planned.data_volumes()).ok();
    let joined = Vec::from_iter(
        planned
            .data_volumes()
            .iter()
            .zip(pairs.iter().flatten())
            .map(|(wish, index)| (wish, index.and_then(|index| disks.get(index)))),
    );
    let may_be_kept = |wish: &DataVolume| wish.delete_on_termination.is_unknown() || !wish.goes_with_server();
    let is_saved = |(wish, disk): &(&DataVolume, Option<&Disk>)| {
        disk.is_some_and(|disk| disk.wish.goes_with_server()) && may_be_kept(wish)
    };
    // Where nothing tells which volume an entry means, any that may be kept could mean one that is not.
    let kept_before = disks.iter().filter(|disk| !disk.wish.goes_with_server()).count();
    let may_be_saved = kept_before < disks.len()
        && (planned.volumes.is_unknown()
            || (pairs.is_none()
                && planned.data_volumes().iter().filter(|wish| may_be_kept(wish)).count() > kept_before));
    if may_be_saved || joined.iter().any(is_saved) {
        change.replacement_veto = Some(
            "The server would be replaced before a `delete_on_termination` of `false` takes effect, so that entry of \
             `volumes` would still be deleted. Apply that change, or what makes its value known, by itself first.",
        );
    }
    let held = |(wish, disk): (&DataVolume, Option<&Disk>)| {
        let held = disk.map(|disk| disk.held.clone()).unwrap_or_default();
        AttachedVolume {
            id: held.id.or(wish.id.clone()).or(Value::Unknown),
            device: held.device.or(Value::Unknown),
            entry: if wish.is_own() { held.entry.or(Value::Unknown) } else { Value::Null },
        }
    };
    planned.attached_volumes = match &planned.volumes {
        Value::Null => Value::Null,
        _ if pairs.is_none() || !is_known(planned) => Value::Unknown,
        _ => Vec::from_iter(joined.into_iter().map(held)).into(),
    };
}

/// `None` for no disks.
fn titles<'a>(disks: impl Iterator<Item = &'a Disk>) -> Option<String> {
    Some(Vec::from_iter(disks.map(Disk::title)).join(", ")).filter(|titles| !titles.is_empty())
}

pub async fn check(op: &Operation<'_>, change: &Change<ServerState>) -> Result<()> {
    let (disks, planned) = (disks_before(change), &change.planned.model);
    if !change.replacing.is_empty() {
        return Ok(());
    }
    let pairs = match pair(&disks, planned.data_volumes()) {
        Ok(pairs) if !planned.volumes.is_unknown() => pairs,
        Err(refusal) if is_known(planned) => return Err(refusal),
        // The apply plans again, once every value is known.
        _ => {
            if let Some(titles) = titles(disks.iter().filter(|disk| disk.is_disposable())) {
                let detail = format!(
                    "`volumes` is not known until apply, which then deletes each of these that has no entry: {titles}."
                );
                op.warn("This update may delete data volumes", detail);
            }
            return Ok(());
        }
    };
    let mut checks = Vec::new();
    for (place, (wish, index)) in planned.data_volumes().iter().zip(&pairs).enumerate() {
        let checked = check_entry(op, change, wish, index.and_then(|index| disks.get(index))).await;
        checks.push(checked.map_err(|error| error.at_path(entry(place))));
    }
    for (_, gone) in disks.iter().enumerate().filter(|(index, _)| !pairs.contains(&Some(*index))) {
        checks.push(check_removal(op, gone, planned));
    }
    Error::all(checks)
}

async fn check_entry(
    op: &Operation<'_>,
    change: &Change<ServerState>,
    wish: &DataVolume,
    disk: Option<&Disk>,
) -> Result<()> {
    if disk.is_none_or(|disk| disk.wish.r#type != wish.r#type) {
        resolve_at_plan::<VolumeType>(op, &wish.r#type).await?;
    }
    match (disk, &wish.id) {
        (None, Value::Value(id)) => check_attachable(op, change, &op.volumes().existing(id).await?).await,
        (Some(disk), _) if goes_by_nova(op, &disk.wish) != goes_by_nova(op, wish) => {
            op.servers().require_changeable_termination().await
        }
        _ => Ok(()),
    }
}

fn check_removal(op: &Operation<'_>, gone: &Disk, planned: &ServerModel) -> Result<()> {
    let title = gone.title();
    // After an import, an argument that was merely forgotten looks the same.
    if gone.is_disposable() && planned.volumes.is_null() {
        return Err(Error::invalid(format!(
            "`volumes` is left out, which would delete {title} and its data. List it there, or write `volumes = []` \
             if you mean that."
        )));
    }
    if gone.is_disposable() {
        op.warn("This update deletes a data volume", format!("No entry of `volumes` is left for {title}."));
    } else if gone.wish.is_own() && gone.held.id.is_value() {
        let detail = format!(
            "The server lets go of {title}, which is still billed. Import it as a `steady_volume`, or delete it."
        );
        op.warn("This update leaves a data volume outside the state", detail);
    }
    Ok(())
}
