//! The sums of what a plan takes from the project's quotas, and what it gives back. Nothing here makes a request.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{Arc, Mutex},
};

use tokio::sync::OnceCell;

use crate::{
    Locked,
    openstack::{
        Service,
        quota::{Quota, Usages},
    },
};

/// What one resource takes from the project's quotas.
#[derive(Clone, Default, PartialEq)]
pub struct Needs {
    pub(super) counts: Vec<Count>,
    /// The name or id of a flavor, for its cores and memory.
    pub(super) flavor: Option<String>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Count {
    pub quota: Quota,
    pub amount: i64,
    /// Whether it stays taken when the resource is destroyed.
    pub outlives: bool,
}

impl Needs {
    pub fn one(quota: Quota) -> Self {
        Self::default().and(quota, 1)
    }

    pub fn and(self, quota: Quota, amount: impl TryInto<i64>) -> Self {
        self.and_count(quota, amount.try_into().unwrap_or_default(), false)
    }

    /// A size that is not known yet counts as none.
    pub fn and_volume(self, size: Option<i64>, outlives: bool) -> Self {
        self.and_count(Quota::VOLUMES, 1, outlives).and_count(Quota::GIGABYTES, size.unwrap_or_default(), outlives)
    }

    pub fn and_flavor(self, flavor: Option<String>) -> Self {
        Self { flavor, ..self }
    }

    fn and_count(mut self, quota: Quota, amount: i64, outlives: bool) -> Self {
        self.counts.extend((amount > 0).then_some(Count { quota, amount, outlives }));
        self
    }

    /// What destroying the resource gives back.
    pub(super) fn freed(mut self) -> Self {
        self.counts.retain(|count| !count.outlives);
        self
    }
}

/// By the quota's name.
#[derive(Clone, Default)]
pub(super) struct Amounts(pub BTreeMap<&'static str, i64>);

impl Amounts {
    pub fn of(&self, name: &str) -> i64 {
        self.0.get(name).copied().unwrap_or_default()
    }

    pub fn given_back(&self) -> Self {
        Self(self.0.iter().map(|(name, amount)| (*name, *amount.min(&0))).collect())
    }

    pub fn add(&mut self, other: &Self, sign: i64) {
        other.0.iter().for_each(|(name, amount)| *self.0.entry(name).or_default() += sign * amount);
    }
}

#[derive(Default)]
pub(super) struct Books {
    /// What each resource has now, until the plan is known to free it.
    pub held: HashMap<String, Needs>,
    /// The keys of those whose delete has been planned.
    pub dropped: HashSet<String>,
    /// What each update adds to `total`.
    pub updates: HashMap<String, Amounts>,
    /// What the plan takes so far, less what it frees.
    pub total: Amounts,
    /// The same without plain creates and growth, whose failure destroys nothing.
    pub replacements: Amounts,
    /// Quotas of which the plan frees an unknown amount.
    pub unknown: HashSet<&'static str>,
    pub warned: HashSet<&'static str>,
    /// Whether an operation is waiting for the rest of the plan, to warn for all.
    pub has_reporter: bool,
    is_closed: bool,
    usages: HashMap<&'static str, Arc<OnceCell<Usages>>>,
}

impl Books {
    /// The keys of the resources of which nothing is in the sums.
    pub fn unbooked(&self) -> Vec<String> {
        self.held.keys().filter(|key| !self.updates.contains_key(*key)).cloned().collect()
    }
}

#[derive(Default)]
pub struct Budget {
    pub(super) books: Mutex<Books>,
}

impl Budget {
    pub(super) fn note_held(&self, key: &str, needs: Needs) {
        if needs != Needs::default() {
            self.books.locked().held.insert(key.to_owned(), needs);
        }
    }

    /// With no refresh, nothing else tells of a resource that has left the configuration.
    pub(super) fn note_dropped(&self, key: &str, needs: Needs) {
        self.note_held(key, needs);
        self.books.locked().dropped.insert(key.to_owned());
    }

    /// An apply plans each change again, when the quotas' use has begun to include the plan.
    pub(super) fn close(&self) {
        self.books.locked().is_closed = true;
    }

    pub(super) fn is_closed(&self) -> bool {
        self.books.locked().is_closed
    }

    pub(super) fn usages_of(&self, service: Service) -> Arc<OnceCell<Usages>> {
        self.books.locked().usages.entry(service.name()).or_default().clone()
    }

    /// What the services have reported so far.
    pub(super) fn usages(&self) -> Usages {
        self.books.locked().usages.values().filter_map(|usages| usages.get().cloned()).flatten().collect()
    }
}
