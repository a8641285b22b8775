//! A server, its states, and how it moves from one to the next.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::disks::Disk;
use super::flavors::Flavor;
use crate::sandbox::cloud::Caller;
use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::listing::Row;
use crate::sandbox::cloud::refusal::{Refusal, Result, refuse};
use crate::sandbox::cloud::region::Region;
use crate::sandbox::cloud::table::canonical;

pub struct Server {
    pub id: String,
    pub owner: Caller,
    pub name: String,
    pub hostname: String,
    pub description: Option<String>,
    pub flavor: &'static Flavor,
    /// None when it boots from a volume.
    pub image: Option<String>,
    pub key_name: Option<String>,
    pub user_data: Option<String>,
    pub metadata: Value,
    pub tags: BTreeSet<String>,
    pub pinned_zone: Option<String>,
    pub config_drive: bool,
    pub group: Option<String>,
    /// The ports that Nova made, and so deletes.
    pub own_ports: Vec<String>,
    pub disks: Vec<Disk>,
    /// Scratch and swap disks, as they were asked for.
    pub local_disks: Vec<Value>,

    pub state: State,
    pub task: Option<Task>,
    /// Counts the tasks begun, so that one that was overtaken does not finish.
    pub turn: u64,
    pub lock: Option<Lock>,
    pub fault: Option<String>,
    /// The flavor and the state from before a resize that is not settled yet.
    pub resized_from: Option<(&'static Flavor, State)>,
    pub created: Timestamp,
    pub updated: Timestamp,
    pub launched: Option<Timestamp>,
    pub history: Vec<Deed>,
    pub reboots: u32,
    pub rebuilds: u32,
}

pub struct Lock {
    pub reason: Option<String>,
}

/// An entry of `os-instance-actions`.
pub struct Deed {
    pub action: &'static str,
    pub request: String,
    pub by: Caller,
    pub at: Timestamp,
    pub failed: bool,
}

/// Nova's `vm_state`.
#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Building,
    Active,
    Stopped,
    Paused,
    Suspended,
    Rescued,
    Resized,
    Shelved,
    Error,
    SoftDeleted,
    Deleted,
}

/// Nova's `task_state`, and the `status` that it shows in place of the state's own.
#[derive(Clone, Copy, PartialEq)]
pub struct Task(pub &'static str, pub Option<&'static str>);

impl State {
    /// Its `vm_state`, `status` and `power_state`.
    pub fn names(self) -> (&'static str, &'static str, u8) {
        match self {
            Self::Building => ("building", "BUILD", 0),
            Self::Active => ("active", "ACTIVE", 1),
            Self::Stopped => ("stopped", "SHUTOFF", 4),
            Self::Paused => ("paused", "PAUSED", 3),
            Self::Suspended => ("suspended", "SUSPENDED", 4),
            Self::Rescued => ("rescued", "RESCUE", 1),
            Self::Resized => ("resized", "VERIFY_RESIZE", 1),
            Self::Shelved => ("shelved_offloaded", "SHELVED_OFFLOADED", 4),
            Self::Error => ("error", "ERROR", 0),
            Self::SoftDeleted => ("soft-delete", "SOFT_DELETED", 4),
            Self::Deleted => ("deleted", "DELETED", 0),
        }
    }
}

impl Row for Server {
    fn marker(&self) -> &str {
        &self.id
    }
}

impl Server {
    pub fn status(&self) -> &'static str {
        self.task.and_then(|task| task.1).unwrap_or(self.state.names().1)
    }

    pub fn power_state(&self) -> u8 {
        self.resized_from.map_or(self.state, |(_, before)| before).names().2
    }

    pub fn is_deleted(&self) -> bool {
        matches!(self.state, State::SoftDeleted | State::Deleted)
    }

    pub fn check_unlocked(&self, call: &Call) -> Result<()> {
        if self.lock.is_some() && !call.caller().admin {
            refuse!(409, "Instance {} is locked", self.id);
        }
        Ok(())
    }

    pub fn check_state(&self, action: &str, allowed: &[State]) -> Result<()> {
        if !allowed.contains(&self.state) {
            refuse!(409, "Cannot '{action}' instance {} while it is in vm_state {}", self.id, self.state.names().0);
        }
        Ok(())
    }

    /// What most actions ask for: no lock, a fitting state, no task, and a server that has run.
    pub fn check_ready(&self, call: &Call, action: &str, allowed: &[State]) -> Result<()> {
        self.check_unlocked(call)?;
        self.check_state(action, allowed)?;
        match (self.task, self.launched) {
            (Some(Task(task, _)), _) => {
                refuse!(409, "Cannot '{action}' instance {} while it is in task_state {task}", self.id)
            }
            (None, None) => refuse!(409, "Instance {} is not ready", self.id),
            (None, Some(_)) => Ok(()),
        }
    }

    pub fn record(&mut self, action: &'static str, call: &Call, at: Timestamp) {
        self.history.push(Deed { action, request: call.request.id.clone(), by: call.caller(), at, failed: false });
        self.updated = at;
    }

    pub fn record_failure(&mut self, action: &str) {
        if let Some(deed) = self.history.iter_mut().rfind(|deed| deed.action == action) {
            deed.failed = true;
        }
    }

    /// Shows `task` for `time`, then finishes, unless another task has begun by then.
    pub fn begin(
        &mut self,
        region: &mut Region,
        task: Option<Task>,
        time: Duration,
        finish: impl FnOnce(&mut Region, &mut Self) + Send + 'static,
    ) {
        self.turn += 1;
        (self.task, self.updated) = (task, region.now);
        let turn = self.turn;
        self.later(region, time, move |region, server| {
            if server.turn == turn {
                server.task = None;
                finish(region, server);
            }
        });
    }

    /// Work that runs beside the server's tasks.
    pub fn later(
        &self,
        region: &mut Region,
        time: Duration,
        step: impl FnOnce(&mut Region, &mut Self) + Send + 'static,
    ) {
        let id = self.id.clone();
        region.after(time, move |region| {
            region.with_server(&id, |region, server| {
                if server.state != State::Deleted {
                    server.updated = region.now;
                    step(region, server);
                }
            });
        });
    }
}

/// Deleted servers stay, for `changes-since`.
#[derive(Default)]
pub struct Servers {
    by_age: BTreeMap<usize, Server>,
    ages: HashMap<String, usize>,
}

impl Servers {
    pub fn add(&mut self, server: Server) {
        let age = self.ages.len();
        self.ages.insert(server.id.clone(), age);
        self.by_age.insert(age, server);
    }

    pub fn newest_first(&self) -> impl DoubleEndedIterator<Item = &Server> {
        self.by_age.values().rev()
    }

    pub fn count(&self, project: &str) -> usize {
        self.by_age.values().filter(|server| server.owner.project == project && !server.is_deleted()).count()
    }
}

impl Region {
    /// Lends a server out, so that it and the rest of the region can change together.
    pub(super) fn with_server<T>(&mut self, id: &str, work: impl FnOnce(&mut Self, &mut Server) -> T) -> Option<T> {
        let age = *self.servers.ages.get(&*canonical(id))?;
        let mut server = self.servers.by_age.remove(&age)?;
        let result = work(self, &mut server);
        self.servers.by_age.insert(age, server);
        Some(result)
    }
}

pub fn missing(id: &str) -> Refusal {
    Refusal::new(404, format!("Instance {id} could not be found."))
}
