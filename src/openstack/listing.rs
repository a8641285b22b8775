//! Answers a large refresh from one listing, without making a small one pay for a large project.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use tokio::time::Instant;

use super::{Api, Id, Kind, objects::Pages};
use crate::error::Result;

/// So many reads of one kind are cheaper one by one, whatever the project holds.
const DIRECT_READS: usize = 5;
/// Terraform does not say how many reads will come, so each one buys so many rows of the listing.
const ROWS_PER_READ: usize = 50;
const LARGEST_PAGE: usize = 1000;
const SHELF_LIFE: Duration = Duration::from_secs(60);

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

struct Shared<K> {
    reads: AtomicUsize,
    taken: tokio::sync::Mutex<Option<Taken<K>>>,
}

impl<K> Default for Shared<K> {
    fn default() -> Self {
        Self { reads: AtomicUsize::new(0), taken: Default::default() }
    }
}

impl Api<'_> {
    /// Like `get`, but a refresh may take the object from a listing. A gap in that proves nothing.
    pub async fn find<K: Kind>(&self, id: &Id<K>) -> Result<Option<K>> {
        match self.listing::<K>().await.and_then(|listing| listing.rows.get(id).cloned()) {
            Some(listed) => Ok(Some(listed)),
            None => self.get(id).await,
        }
    }

    /// Counts one read, and gives the project's complete listing once reads have paid for it.
    pub(super) async fn listing<K: Kind>(&self) -> Option<Arc<Snapshot<K>>> {
        let shared = self.memory::<Shared<K>>();
        if !self.refreshing || shared.reads.fetch_add(1, Ordering::Relaxed) < DIRECT_READS {
            return None;
        }
        let query = self.project_filter::<K>().await.ok()?;
        let mut taken = self.deadline.bound(shared.taken.lock()).await.ok()?;
        let writes = self.cloud.writes.load(Ordering::Relaxed);
        taken.take_if(|taken| taken.writes != writes || taken.at.elapsed() > SHELF_LIFE);
        let taken =
            taken.get_or_insert_with(|| Taken { stage: Stage::Partial(Pages::new(query)), at: Instant::now(), writes });
        loop {
            let pages = match &mut taken.stage {
                Stage::Complete(snapshot) => return Some(snapshot.clone()),
                Stage::Failed => return None,
                Stage::Partial(pages) => pages,
            };
            let bought = (shared.reads.load(Ordering::Relaxed) * ROWS_PER_READ).saturating_sub(pages.rows.len());
            if bought < pages.rows.len().min(LARGEST_PAGE) {
                return None;
            }
            match pages.fetch(self, Some(bought.min(LARGEST_PAGE))).await {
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
