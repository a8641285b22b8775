//! An update: first all that can happen at once, and then the roll.

use futures::future::join_all;

use super::{
    model::Member,
    roll::{Turn, roll},
    roster::{Roster, Slot, is_built},
    spec::{Remedy, Spec},
    strays,
    work::Work,
};
use crate::error::{Error, Result};

/// `planned` says what may change: a member whose id is known stays, and one whose status is known is not touched.
/// A missing member that the change from `earlier` would roll must pass the health check, as in a roll.
pub async fn update(work: &Work<'_>, planned: &[Member], earlier: &Spec<'_>, roster: &mut Roster) -> Result<()> {
    // The plan may be older than a killed run, or made with no refresh.
    strays::gather(&work.step("read"), work.spec, roster).await?;
    work.pools.refresh(&work.step("read"), work.spec, roster.servers().collect()).await?;
    roster.grow_to(planned.len());
    let begun = begin_all(work, planned, earlier, roster).await;
    let cleared = work.give_up(work.pools.deserted(roster.servers())).await;
    let remedies = begun?;
    cleared?;

    // A roll counts on the members that it leaves alone, which an earlier apply may have left unhealthy.
    if remedies.iter().any(Option::is_some) {
        prove(work, &roster.slots, |index| remedies.get(index) == Some(&None)).await?;
    }
    let turns = roster.slots.iter_mut().zip(remedies).enumerate();
    let turns = turns.filter_map(|(index, (slot, remedy))| Some(Turn { index, slot, remedy: remedy? }));
    roll(work, turns.collect()).await?;

    // The places on an old port serve until those on the new one do.
    let stale = work.pools.stale(work.spec, roster.servers());
    if stale.iter().any(|place| place.is_superseded(work.spec)) {
        prove(work, &roster.slots, |_| true).await?;
    }
    work.give_up(stale).await
}

async fn prove(work: &Work<'_>, slots: &[Slot], is_picked: impl Fn(usize) -> bool) -> Result<()> {
    let mut trials = Vec::new();
    for (index, slot) in slots.iter().enumerate().filter(|(index, _)| is_picked(*index)) {
        trials.push(async move { (index, work.prove(index, slot.servers.first()).await) });
    }
    work.conclude(join_all(trials).await)
}

/// Gives what is left for the roll, for each member that stays.
async fn begin_all(
    work: &Work<'_>,
    planned: &[Member],
    earlier: &Spec<'_>,
    roster: &mut Roster,
) -> Result<Vec<Option<Remedy>>> {
    let (kept, surplus) = roster.slots.split_at_mut(planned.len());
    let serves = |slot: &Slot| slot.servers.first().is_some_and(is_built);
    if !kept.is_empty() && !kept.iter().any(serves) && surplus.iter().any(serves) {
        // Only the members that are to go serve, so they stay until the others do.
        let remedies = begin_kept(work, planned, earlier, kept).await?;
        prove(work, kept, |_| true).await?;
        return shrink(work, planned.len(), surplus).await.map(|()| remedies);
    }
    let (begun, shrunk) = tokio::join!(begin_kept(work, planned, earlier, kept), shrink(work, planned.len(), surplus));
    Error::all([begun.clone().map(drop), shrunk]).and(begun)
}

async fn begin_kept(
    work: &Work<'_>,
    planned: &[Member],
    earlier: &Spec<'_>,
    slots: &mut [Slot],
) -> Result<Vec<Option<Remedy>>> {
    let mut steps = Vec::new();
    for (index, (slot, planned)) in slots.iter_mut().zip(planned).enumerate() {
        steps.push(Box::pin(begin(work, index, slot, planned, work.spec.rolls(earlier, index))));
    }
    let begun = join_all(steps).await;
    work.conclude(begun.iter().map(|outcome| outcome.clone().map(drop)).enumerate())?;
    Ok(begun.into_iter().flatten().collect())
}

/// Deletes these slots' servers. The first has the index `size`.
async fn shrink(work: &Work<'_>, size: usize, surplus: &mut [Slot]) -> Result<()> {
    let outcomes = join_all(surplus.iter_mut().map(|slot| Box::pin(work.retire_from(0, slot)))).await;
    work.conclude((size..).zip(outcomes))
}

async fn begin(
    work: &Work<'_>,
    index: usize,
    slot: &mut Slot,
    planned: &Member,
    is_rolled: bool,
) -> Result<Option<Remedy>> {
    if planned.id.is_unknown() {
        return Ok(work.mend(index, slot, is_rolled).await?.then_some(Remedy::Replace));
    }
    if !planned.status.is_unknown() {
        return Ok(None);
    }
    match work.spec.remedy(&work.spec.plan(&work.step("read"), index, slot.servers.first()).await?) {
        Remedy::Replace => Err(Error::failed("It has to be replaced, which the plan did not show. Plan again.")),
        Remedy::Restart => Ok(Some(Remedy::Restart)),
        Remedy::None | Remedy::Update => work.install(index, 0, slot).await.map(|()| None),
    }
}

pub async fn delete(work: &Work<'_>, roster: &mut Roster) -> Result<()> {
    strays::gather(&work.step("read"), work.spec, roster).await?;
    work.pools.refresh(&work.step("read"), work.spec, roster.servers().collect()).await?;
    // No member is left to take their connections, so nothing is drained.
    for place in work.pools.stale(work.spec, std::iter::empty()) {
        work.pools.leave(&work.step("delete"), &place).await?;
    }
    shrink(work, 0, &mut roster.slots).await
}
