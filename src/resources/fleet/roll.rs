//! Replaces and restarts members in the order of their indices, within the limits, until one fails.

use std::collections::VecDeque;

use futures::{StreamExt, stream::FuturesUnordered};

use super::{
    plan::names,
    roster::Slot,
    spec::{Limits, Remedy},
    work::Work,
};
use crate::error::Result;

pub struct Turn<'a> {
    pub index: usize,
    pub slot: &'a mut Slot,
    pub remedy: Remedy,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    /// The successor is built while the member serves.
    Beside,
    /// The member is stopped, and kept until its successor works.
    WithVolumes,
    /// The member is deleted first.
    Instead,
    Restart,
}

impl Way {
    fn cost(self) -> Limits {
        let surge = matches!(self, Self::Beside | Self::WithVolumes).into();
        Limits { surge, unavailable: (self != Self::Beside).into() }
    }
}

struct Room {
    limits: Limits,
    taken: Limits,
    /// Whether a successor has worked in this roll.
    is_proven: bool,
}

impl Room {
    /// `None` if the member has to wait.
    fn take(&mut self, remedy: Remedy, has_volumes: bool) -> Option<Way> {
        let Limits { surge, unavailable } = self.limits;
        let (may_add, may_drop) = (self.taken.surge < surge, self.taken.unavailable < unavailable);
        // The plan has warned that data volumes need a gap, whatever the limit.
        let may_pause = may_drop || self.taken.unavailable == 0;
        let way = match remedy {
            Remedy::Restart => may_pause.then_some(Way::Restart)?,
            _ if may_add && !has_volumes => Way::Beside,
            _ if may_add && may_pause => Way::WithVolumes,
            // A bad image must cost no server where there is room to find that out.
            _ if may_drop && (self.is_proven || surge == 0) => Way::Instead,
            _ => return None,
        };
        self.taken.surge += way.cost().surge;
        self.taken.unavailable += way.cost().unavailable;
        Some(way)
    }

    fn give_back(&mut self, way: Way) {
        self.taken.surge -= way.cost().surge;
        self.taken.unavailable -= way.cost().unavailable;
        self.is_proven |= way != Way::Restart;
    }
}

pub async fn roll(work: &Work<'_>, mut waiting: VecDeque<Turn<'_>>) -> Result<()> {
    let mut room = Room { limits: work.spec.limits(), taken: Limits { surge: 0, unavailable: 0 }, is_proven: false };
    let (mut running, mut failures) = (FuturesUnordered::new(), Vec::new());
    loop {
        while let Some(next) = waiting.front().filter(|_| failures.is_empty())
            && let Some(way) = room.take(next.remedy, next.slot.with_volumes().is_some())
        {
            running.extend(waiting.pop_front().map(|turn| take_turn(work, turn, way)));
        }
        let Some((index, way, outcome)) = running.next().await else { break };
        room.give_back(way);
        failures.extend(outcome.is_err().then_some((index, outcome)));
    }
    work.conclude(failures).map_err(|error| {
        let untouched = names(work.spec, waiting.iter().map(|turn| turn.index));
        let untouched = untouched.map(|names| format!(" It has not touched {names}.")).unwrap_or_default();
        error.note(format!(
            "The roll has stopped.{untouched} The next apply goes on from here, or back if you revert the change."
        ))
    })
}

async fn take_turn(work: &Work<'_>, Turn { index, slot, .. }: Turn<'_>, way: Way) -> (usize, Way, Result<()>) {
    let outcome = match way {
        Way::Beside | Way::WithVolumes => work.replace(index, slot).await,
        Way::Instead => work.replace_in_place(index, slot).await,
        Way::Restart => work.restart(index, slot).await,
    };
    (index, way, outcome)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_roll_keeps_its_limits_never_stalls_and_deletes_first_only_after_a_success_or_with_no_surge(
            (surge, unavailable) in (0..3usize, 0..3usize).prop_filter("room", |limits| *limits != (0, 0)),
            has_volumes in any::<bool>(),
            picks in prop::collection::vec(any::<prop::sample::Index>(), 12),
        ) {
            let limits = Limits { surge, unavailable };
            let mut room = Room { limits, taken: Limits { surge: 0, unavailable: 0 }, is_proven: false };
            let mut running = Vec::new();
            for (done, pick) in picks.iter().enumerate() {
                running.extend(std::iter::from_fn(|| room.take(Remedy::Replace, has_volumes)));
                let count = |ways: [Way; 2]| running.iter().filter(|way| ways.contains(way)).count();
                prop_assert!(!running.is_empty() && count([Way::Beside, Way::WithVolumes]) <= surge);
                prop_assert!(count([Way::Instead, Way::WithVolumes]) <= unavailable.max(has_volumes.into()));
                prop_assert!(done > 0 || surge == 0 || !running.contains(&Way::Instead));
                room.give_back(running.swap_remove(pick.index(running.len())));
            }
        }
    }
}
