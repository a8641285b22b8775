//! Scratch and swap disks on the server's host, which the cloud takes once and never reveals.

use serde_json::json;

use super::model::{ServerModel, ServerState};
use crate::{
    engine::Change,
    error::{Error, Result},
    lifecycle::Operation,
    openstack::{nova::Flavor, without_nulls},
};

/// Nova's default, which counts the root disk too.
const USUAL_LIMIT: usize = 3;

pub fn plan(change: &mut Change<ServerState>) {
    let Some(prior) = change.prior.as_ref().map(|prior| &prior.model) else { return };
    // Only an imported server has no record of its user data.
    let is_imported = prior.user_data_sha1.is_null() && prior.user_data_wo_version.is_null();
    let is_empty =
        |model: &ServerModel| !model.scratch_disks.is_unknown() && model.scratch_disks.iter().all(Vec::is_empty);
    if (is_imported && prior.scratch_disks.is_null()) || (is_empty(prior) && is_empty(&change.planned.model)) {
        change.replacing.remove("scratch_disks");
    }
    if is_imported && prior.swap_size.is_null() {
        change.replacing.remove("swap_size");
    }
}

/// An operator can allow more, so it is an error only where a server is at stake that does not show that.
pub fn check_count(op: &Operation<'_>, change: &Change<ServerState>) -> Result<()> {
    let count = |model: &ServerModel| mappings(model).len() + usize::from(model.boot_volume.is_null());
    let (wanted, held) = (count(&change.planned.model), change.prior.as_ref().map(|prior| count(&prior.model)));
    let message = format!(
        "The server would have {wanted} disks on its host, with its root and swap disks, and Nova's default limit is {USUAL_LIMIT}."
    );
    match held {
        _ if wanted <= USUAL_LIMIT => {}
        None => op.warn("Most clouds refuse so many local disks", message),
        Some(held) if held <= USUAL_LIMIT && !change.replacing.is_empty() => {
            return Err(Error::invalid(message)
                .note("If this cloud allows more, destroy the server first.")
                .at("scratch_disks"));
        }
        Some(_) => {}
    }
    Ok(())
}

pub fn check_fit(planned: &ServerModel, flavor: &Flavor) -> Result<()> {
    let scratch: i64 = planned.scratch_disks.iter().flatten().filter_map(|disk| disk.size.as_option()).sum();
    let fits = |argument, asked: i64, offered: i64, unit: &str| match asked <= offered {
        true => Ok(()),
        false => Err(Error::invalid(format!(
            "`{argument}` asks for {asked} {unit}, and flavor {:?} has {offered} for that.",
            flavor.name
        ))
        .at(argument)),
    };
    Error::all([
        fits("scratch_disks", scratch, flavor.ephemeral, "GiB"),
        fits("swap_size", planned.swap_size.unwrap_or_default(), flavor.swap(), "MiB"),
    ])
}

/// As the server's create request names them.
pub fn mappings(model: &ServerModel) -> Vec<serde_json::Value> {
    let scratch =
        model.scratch_disks.iter().flatten().map(|disk| (disk.size.as_option(), disk.format.as_deref_option()));
    let swap = model.swap_size.iter().map(|size| (Some(*size), Some("swap")));
    let mapping = |(size, format)| {
        without_nulls(json!({
            "boot_index": -1,
            "source_type": "blank",
            "destination_type": "local",
            "volume_size": size,
            "guest_format": format,
            "delete_on_termination": true,
        }))
    };
    scratch.chain(swap).map(mapping).collect()
}
