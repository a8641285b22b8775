//! Designate deletes a zone with all that is in it. Steady does not, since those records may be someone else's.

use std::time::Duration;

use tokio::time::Instant;

use crate::{
    error::{Error, Result},
    lifecycle::Operation,
    openstack::{
        Id, Kind,
        designate::{RecordSet, Zone},
    },
    resources::shared::holders::listed,
    wait::{Progress, Wait},
};

/// The same run may be deleting record sets that do not depend on the zone, or the addresses that they stand for.
const LEAVING_TIME: Duration = Duration::from_secs(5);

/// Waits while the zone's record sets grow fewer, and names those that stay.
pub async fn require_empty(op: &Operation<'_>, id: &Id<Zone>) -> Result<()> {
    let (mut fewest, mut since) = (usize::MAX, Instant::now());
    let judge = |sets: Vec<RecordSet>| {
        if sets.len() < fewest {
            (fewest, since) = (sets.len(), Instant::now());
        }
        match sets.len() {
            0 => Ok(Progress::Done(())),
            count if since.elapsed() < LEAVING_TIME => Ok(Progress::NotYet(format!("{count} record sets"))),
            _ => Err(still_holds(&sets)),
        }
    };
    // The first look is no poll, so that a refusal ends the delete at once.
    if contents(op, id).await?.is_empty() {
        return Ok(());
    }
    Wait::on(id.labelled(), &op.deadline, || async { contents(op, id).await.map(Some) })
        .until_judged("be empty", judge)
        .await
}

async fn contents(op: &Operation<'_>, id: &Id<Zone>) -> Result<Vec<RecordSet>> {
    let Some(zone) = op.dns_zones().look_up_id(id).await? else { return Ok(Vec::new()) };
    let mut sets = op.dns_record_sets().list(RecordSet::in_zone(id)).await?;
    sets.retain(|set| !set.is_part_of(&zone) && !set.is_being_deleted());
    Ok(sets)
}

fn still_holds(sets: &[RecordSet]) -> Error {
    let names = Vec::from_iter(sets.iter().map(|set| format!("{} ({})", set.title(), set.id())));
    Error::failed(format!("Deleting the zone would delete record sets that this run does not:\n\n{}", listed(&names)))
        .note("Delete them first. Or apply `force_destroy = true` to the zone, and they go with it.")
}
