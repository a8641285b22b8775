//! The first build of a fleet.
//!
//! No state has the fleet's id yet, so each member is marked as unfinished as any server is. The marks stay on until
//! the whole fleet is ready to be saved, which lets the next run take every member over if this one is killed.

use futures::future::join_all;

use super::{
    roster::{Roster, Slot},
    work::Work,
};
use crate::{
    error::{ErrorKind, Result},
    lifecycle::members,
    resources::server::ServerResource,
};

pub async fn create(work: &Work<'_>, roster: &mut Roster) -> Result<()> {
    roster.grow_to(work.spec.size());
    let (mut outcomes, mut left) = (Vec::new(), Vec::from_iter(roster.slots.iter_mut().enumerate()));
    while !left.is_empty() {
        let built = join_all(left.iter_mut().map(|(index, slot)| Box::pin(work.rebuild(*index, slot)))).await;
        let handed_over = join_all(left.iter_mut().map(|(_, slot)| hand_over(work, slot))).await;
        for (((index, slot), built), handed_over) in std::mem::take(&mut left).into_iter().zip(built).zip(handed_over) {
            match handed_over {
                Err(lost) if lost.kind == ErrorKind::TakenOver => {
                    let detail = lost.note("Steady builds another.").message;
                    work.op.warn("Another run has taken over what this one was building", detail);
                    left.push((index, slot));
                }
                handed_over => outcomes.push((index, built.and(handed_over))),
            }
        }
    }
    work.conclude(outcomes)
}

async fn hand_over(work: &Work<'_>, slot: &mut Slot) -> Result<()> {
    for server in &mut slot.servers {
        Box::pin(members::hand_over::<ServerResource>(&work.step("create"), server)).await?;
    }
    Ok(())
}
