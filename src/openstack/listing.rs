//! Answers a large refresh from one listing, without making a small one pay for a large project.

use std::{
    collections::HashMap,
    pin::pin,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use tokio::{sync::MutexGuard, time::Instant};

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
/// Other reads wait for a listing for the time of so many direct reads. On a busy cloud they would only slow it down.
const WAITING_READS: u32 = 8;
const SHORTEST_WAIT: Duration = Duration::from_secs(2);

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
    slowest_direct_read: Mutex<Duration>,
}

impl<K> Default for SharedListing<K> {
    fn default() -> Self {
        Self {
            reads: AtomicUsize::new(0),
            taken: Default::default(),
            fetching_since: Mutex::default(),
            slowest_direct_read: Mutex::default(),
        }
    }
}

impl<K> SharedListing<K> {
    pub fn note_direct_read(&self, time: Duration) {
        let mut slowest = self.slowest_direct_read.locked();
        *slowest = time.max(*slowest);
    }

    /// `None` if another read has been fetching the listing for too long.
    async fn turn(&self) -> Option<MutexGuard<'_, Option<Taken<K>>>> {
        let since = self.fetching_since.locked().unwrap_or_else(Instant::now);
        let give_up_at =
            || since + (*self.slowest_direct_read.locked() * WAITING_READS).clamp(SHORTEST_WAIT, PAGE_TIME);
        let mut lock = pin!(self.taken.lock());
        // The first direct reads may end during the wait.
        loop {
            match tokio::time::timeout_at(give_up_at(), &mut lock).await {
                Err(_) if Instant::now() < give_up_at() => {}
                outcome => return outcome.ok(),
            }
        }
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
        let mut taken = self.turn().await?;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_read_waits_longer_for_a_listing_where_direct_reads_are_slow() {
        for (read_ms, wait_ms) in [(50, 2000), (500, 4000), (1500, 8000), (3000, 2000)] {
            let (listing, started) = (SharedListing::<()>::default(), Instant::now());
            let _fetching = listing.turn().await.unwrap();
            let waiting = async { listing.turn().await.is_none().then(|| started.elapsed()) };
            let reading = async {
                tokio::time::sleep(Duration::from_millis(read_ms)).await;
                listing.note_direct_read(started.elapsed());
            };
            assert_eq!(tokio::join!(waiting, reading).0, Some(Duration::from_millis(wait_ms)));
        }
    }
}
