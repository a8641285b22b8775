//! Answers a large refresh from one listing, without making a small one pay for a large project.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use tokio::time::Instant;

use super::{
    connection::Link,
    kind::{Id, Kind, Query},
    pages::Pages,
};
use crate::Locked;

/// So many reads of one kind are cheaper one by one, whatever the project holds.
const DIRECT_READS: usize = 5;
/// Terraform does not say how many reads will come, so the listing may have this many rows for each read so far.
const ROWS_PER_READ: usize = 50;
const LARGEST_PAGE: usize = 1000;
const SHELF_LIFE: Duration = Duration::from_secs(60);
/// A page that takes longer ends the listing.
const PAGE_TIME: Duration = Duration::from_secs(8);
/// Once a listing has taken so long, other reads stop waiting for it.
const WAITING_TIME: Duration = Duration::from_secs(2);

pub struct Snapshot<K> {
    rows: HashMap<Id<K>, K>,
    by_parent: HashMap<String, Vec<Id<K>>>,
}

impl<K: Kind> Snapshot<K> {
    fn new(rows: Vec<K>) -> Self {
        let rows: HashMap<_, _> =
            rows.into_iter().filter(|row| !row.is_gone()).map(|row| (row.id().clone(), row)).collect();
        let mut by_parent = HashMap::<_, Vec<_>>::new();
        for (parent, id) in rows.iter().filter_map(|(id, row)| Some((row.parent()?, id))) {
            by_parent.entry(parent.to_owned()).or_default().push(id.clone());
        }
        Self { rows, by_parent }
    }

    pub fn get(&self, id: &Id<K>) -> Option<K> {
        self.rows.get(id).cloned()
    }

    pub fn all(&self) -> Vec<K> {
        self.rows.values().cloned().collect()
    }

    pub fn children(&self, parent: &str) -> Vec<K> {
        self.by_parent.get(parent).into_iter().flatten().filter_map(|id| self.rows.get(id).cloned()).collect()
    }
}

enum Stage<K> {
    Partial(Pages<K>),
    Complete(Arc<Snapshot<K>>),
    Failed,
}

struct Taken<K> {
    stage: Stage<K>,
    at: Instant,
    writes: u64,
}

pub(super) struct SharedListing<K> {
    reads: AtomicUsize,
    taken: tokio::sync::Mutex<Option<Taken<K>>>,
    fetching_since: Mutex<Option<Instant>>,
}

impl<K> Default for SharedListing<K> {
    fn default() -> Self {
        Self { reads: AtomicUsize::new(0), taken: Default::default(), fetching_since: Mutex::default() }
    }
}

impl<K: Kind> SharedListing<K> {
    pub fn expect(&self, reads: usize) {
        self.reads.fetch_add(reads, Ordering::Relaxed);
    }

    /// Counts one read, and gives the project's complete listing once there have been enough for its length.
    pub async fn snapshot(&self, link: &Link<'_>, path: &[&str], filter: Query) -> Option<Arc<Snapshot<K>>> {
        // What lies beneath one object is mostly in the same state.
        if self.reads.fetch_add(1, Ordering::Relaxed) < if K::PARENT.is_some() { 1 } else { DIRECT_READS } {
            return None;
        }
        let give_up_at = self.fetching_since.locked().unwrap_or_else(Instant::now) + WAITING_TIME;
        let mut taken = tokio::time::timeout_at(give_up_at, self.taken.lock()).await.ok()?;
        let writes = link.connection().ok()?.writes.load(Ordering::Relaxed);
        let has_failed = |taken: &Taken<K>| matches!(taken.stage, Stage::Failed);
        taken.take_if(|taken| (taken.writes != writes && !has_failed(taken)) || taken.at.elapsed() > SHELF_LIFE);
        let taken = taken.get_or_insert_with(|| {
            let stage = Stage::Partial(Pages::new(path, filter));
            Taken { stage, at: Instant::now(), writes }
        });
        *self.fetching_since.locked() = Some(Instant::now());
        let snapshot = self.advance(taken, link).await;
        *self.fetching_since.locked() = None;
        snapshot
    }

    async fn advance(&self, taken: &mut Taken<K>, link: &Link<'_>) -> Option<Arc<Snapshot<K>>> {
        loop {
            let pages = match &mut taken.stage {
                Stage::Complete(snapshot) => return Some(snapshot.clone()),
                Stage::Failed => return None,
                Stage::Partial(pages) => pages,
            };
            let allowed = (self.reads.load(Ordering::Relaxed) * ROWS_PER_READ).saturating_sub(pages.rows.len());
            if allowed < pages.rows.len().min(LARGEST_PAGE) {
                return None;
            }
            match pages.fetch(&link.shortcut(PAGE_TIME), Some(allowed.min(LARGEST_PAGE))).await {
                Err(_) => taken.stage = Stage::Failed,
                Ok(()) if pages.complete => {
                    taken.stage = Stage::Complete(Snapshot::new(std::mem::take(&mut pages.rows)).into())
                }
                Ok(()) => {}
            }
            taken.at = Instant::now();
        }
    }
}
