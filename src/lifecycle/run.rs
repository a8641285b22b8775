//! What the operations of one Terraform run, in one region, know of each other.

use std::{
    collections::{HashMap, HashSet},
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use tokio::{
    sync::{OwnedMutexGuard, watch},
    time::{Instant, timeout},
};

use super::budget::Budget;
use crate::{
    Locked,
    engine::Dynamic,
    openstack::{
        Id,
        designate::Zone,
        neutron::{Address, Network, Port},
        octavia::{Batches, Listener, Policy},
    },
};

/// The position that each L7 policy had before this run, or has been given in it.
type Positions = HashMap<Id<Policy>, i64>;

/// Terraform starts the operations that are ready within moments of each other.
const START_TIME: Duration = Duration::from_millis(500);

/// What the plan does to a resource that it has read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlannedAction {
    Stays,
    Changes,
    /// It is replaced, or has left the configuration.
    Goes,
}

#[derive(Clone, Copy)]
enum Stage {
    Reading,
    /// A tainted or dropped resource stays so, since Terraform never plans it with its state.
    Read(Instant),
    Planned(PlannedAction),
}

/// An address that had to come off its port to let something else be deleted.
#[derive(Clone)]
pub struct Displaced {
    pub address: Id<Address>,
    pub port: Port,
}

#[derive(Clone, Copy, Default)]
struct Activity {
    at_work: usize,
    /// How often an operation has let go of something.
    releases: u64,
}

#[derive(Default)]
pub struct Run {
    stages: Mutex<HashMap<String, Stage>>,
    first_call: OnceLock<Instant>,
    last_call: Mutex<Option<Instant>>,
    /// The ids of what this run has read, by type of resource and name.
    names: Mutex<HashMap<(&'static str, String), String>>,
    /// What this run has refreshed, with the state before that where it found a change.
    refreshed: Mutex<HashMap<String, Option<Dynamic>>>,
    /// What has left the configuration and is to be deleted, not just forgotten.
    pub(super) dropped: Mutex<HashSet<String>>,
    /// The types of resource of which the plan creates one.
    created: Mutex<HashSet<&'static str>>,
    activity: watch::Sender<Activity>,
    turns: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
    pub displaced: Mutex<Vec<Displaced>>,
    /// The networks on which this run replaces a subnet, and so takes servers' interfaces away.
    pub renumbered: Mutex<HashSet<Id<Network>>>,
    /// The addresses that have set out for another port.
    pub moving: Mutex<HashSet<Id<Address>>>,
    /// The old and the new name of each DNS zone that the plan replaces under another name.
    pub renamed_zones: Mutex<HashMap<Id<Zone>, [String; 2]>>,
    /// What this run has imported.
    pub(super) imported: Mutex<HashSet<String>>,
    /// The pool members that wait to be created.
    pub batches: Batches,
    pub policy_positions: Mutex<HashMap<Id<Listener>, Positions>>,
    pub(super) budget: Budget,
    has_blamed_provider: AtomicBool,
}

/// Counts an update or a delete as at work, for as long as it lives.
pub(super) struct AtWork<'a>(&'a Run);

impl Run {
    pub(super) fn note_reading(&self, id: &str, resource: &'static str, name: Option<&str>) {
        self.names
            .locked()
            .extend(name.filter(|name| !name.is_empty()).map(|name| ((resource, name.to_owned()), id.to_owned())));
        self.first_call.get_or_init(Instant::now);
        self.stages.locked().insert(id.to_owned(), Stage::Reading);
    }

    pub(super) fn note_refresh(&self, id: &str, before_drift: Option<Dynamic>) {
        self.note_call();
        self.stages.locked().insert(id.to_owned(), Stage::Read(Instant::now()));
        self.refreshed.locked().insert(id.to_owned(), before_drift);
    }

    pub(super) fn note_planned_action(&self, id: &str, action: PlannedAction) {
        self.note_call();
        self.stages.locked().insert(id.to_owned(), Stage::Planned(action));
    }

    pub(super) fn note_create(&self, resource: &'static str) {
        self.note_call();
        self.created.locked().insert(resource);
    }

    pub(super) fn note_call(&self) {
        *self.last_call.locked() = Some(Instant::now());
    }

    /// Waits until nothing has been read or planned for `time`. Terraform does not say when a plan is complete.
    pub(super) async fn wait_until_quiet(&self, time: Duration) {
        let is_reading = || self.stages.locked().values().any(|stage| matches!(stage, Stage::Reading));
        while self.last_call.locked().is_some_and(|at| at.elapsed() < time) || is_reading() {
            tokio::time::sleep(START_TIME / 10).await;
        }
    }

    /// Like `planned_action`, for an object that Terraform may reach only late in the plan.
    pub async fn final_planned_action(&self, id: &str) -> Option<PlannedAction> {
        let is_reached = async {
            while !self.stages.locked().contains_key(id) {
                tokio::time::sleep(START_TIME / 10).await;
            }
        };
        tokio::select! {
            () = is_reached => {}
            () = self.wait_until_quiet(4 * START_TIME) => {}
        }
        self.planned_action(id).await
    }

    /// True only in the run that makes a plan. The one that applies it plans each change again, with no refresh.
    pub fn has_refreshed(&self, id: &str) -> bool {
        self.refreshed.locked().contains_key(id)
    }

    pub(super) fn before_drift(&self, id: &str) -> Option<Dynamic> {
        self.refreshed.locked().get(id).cloned().flatten()
    }

    /// `None` for an object that no resource of this run is known to hold.
    ///
    /// Terraform reads the resources that have left the configuration first, but in no order with any other. It plans
    /// one that stays right after reading it.
    pub async fn planned_action(&self, id: &str) -> Option<PlannedAction> {
        loop {
            let stage = self.stages.locked().get(id).copied();
            match stage {
                Some(Stage::Planned(action)) => return Some(action),
                Some(Stage::Read(at)) if at.elapsed() > 2 * START_TIME => return Some(PlannedAction::Goes),
                None if self.first_call.get().is_none_or(|at| at.elapsed() > 2 * START_TIME) => return None,
                _ => tokio::time::sleep(START_TIME / 10).await,
            }
        }
    }

    /// The id of a resource of this name that goes. A create that takes its place after `terraform taint`, or after a
    /// rename with no `moved` block, is told of it in no other way.
    pub(super) async fn predecessor(&self, resource: &'static str, name: String) -> Option<String> {
        let id = self.names.locked().get(&(resource, name)).cloned()?;
        (self.planned_action(&id).await == Some(PlannedAction::Goes)).then_some(id)
    }

    /// What `planned_action` gives, if this run has planned or deleted the resource already.
    pub fn planned_action_so_far(&self, id: &str) -> Option<PlannedAction> {
        if let Stage::Planned(action) = self.stages.locked().get(id)? { Some(*action) } else { None }
    }

    /// Whether the plan deletes this object because its resource has left the configuration.
    pub async fn is_dropped(&self, id: &str) -> bool {
        self.planned_action(id).await;
        self.dropped.locked().contains(id)
    }

    pub fn is_changing(&self, id: &str) -> bool {
        self.planned_action_so_far(id).is_some_and(|action| action != PlannedAction::Stays)
    }

    /// Whether the plan so far creates one of these types, or with none, of any.
    pub fn creates(&self, resources: &[&str]) -> bool {
        self.created.locked().iter().any(|created| resources.is_empty() || resources.contains(created))
    }

    /// Keeps the run's other writers of this object out until it is dropped.
    pub async fn turn(&self, id: &str) -> OwnedMutexGuard<()> {
        let turn = self.turns.locked().entry(id.to_owned()).or_default().clone();
        turn.lock_owned().await
    }

    pub(super) fn at_work(&self) -> AtWork<'_> {
        self.activity.send_modify(|activity| activity.at_work += 1);
        AtWork(self)
    }

    /// Lets operations try again that the cloud has refused.
    pub fn note_release(&self) {
        self.activity.send_modify(|activity| activity.releases += 1);
    }

    pub(super) fn releases(&self) -> u64 {
        self.activity.borrow().releases
    }

    /// Waits for the updates and deletes that are at work, and says whether one has let go of something since
    /// `releases` was read. Once one has, it waits for the rest no longer than `patience`.
    pub(super) async fn outlast_others(&self, releases: u64, patience: Duration) -> bool {
        let mut activity = self.activity.subscribe();
        loop {
            drop(activity.wait_for(|now| now.releases > releases || now.at_work == 0).await);
            if self.releases() > releases {
                drop(timeout(patience, activity.wait_for(|now| now.at_work == 0)).await);
                return true;
            }
            if timeout(START_TIME, activity.changed()).await.is_err() {
                return false;
            }
        }
    }

    /// True only the first time, since every resource meets an error of the provider block.
    pub(super) fn is_first_to_blame_provider(&self) -> bool {
        !self.has_blamed_provider.swap(true, Ordering::Relaxed)
    }
}

impl Drop for AtWork<'_> {
    fn drop(&mut self) {
        self.0.activity.send_modify(|activity| activity.at_work -= 1);
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[tokio::test(start_paused = true)]
    async fn a_refusal_is_final_in_half_a_second_when_nothing_else_is_at_work() {
        let started = Instant::now();
        assert!(!Run::default().outlast_others(0, SECOND).await);
        assert_eq!(started.elapsed(), START_TIME);
    }

    #[tokio::test(start_paused = true)]
    async fn a_delete_that_starts_a_moment_later_is_waited_for_and_counts_only_if_it_succeeds() {
        for succeeds in [true, false] {
            let (run, started) = (Run::default(), Instant::now());
            let delete = async {
                sleep(START_TIME / 2).await;
                let _at_work = run.at_work();
                sleep(60 * SECOND).await;
                succeeds.then(|| run.note_release());
            };
            assert_eq!(tokio::join!(run.outlast_others(0, SECOND), delete).0, succeeds);
            assert_eq!(started.elapsed().as_secs(), 60);
        }
    }
}
