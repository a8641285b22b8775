//! Lets the reads that Terraform starts together share one request.
//!
//! A read may follow another provider's write, so it only joins a request that has not been sent yet. It can never be
//! quicker than a request of its own, so it waits for company only while its last one has just left.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::{sync::OnceCell, time::Instant};

use super::kind::Query;
use crate::{Locked, error::Result};

/// The gap between requests that could be shared is this part of the time that the last one took. So a cloud that
/// is slow gets fewer, and waiting costs a read a tenth of its time on average.
const GAP_SHARE: f64 = 0.2;
const SHORTEST_GAP: Duration = Duration::from_millis(5);
const LONGEST_GAP: Duration = Duration::from_millis(100);
/// Keeps the URL within the 8 KiB that servers usually take, even if every byte is escaped.
const MOST_QUERY_BYTES: usize = 1500;

struct Round<K> {
    filters: Mutex<BTreeSet<(&'static str, String)>>,
    rows: OnceCell<Arc<Vec<K>>>,
}

pub(super) struct Gathering<K> {
    open: Mutex<HashMap<Query, Arc<Round<K>>>>,
    last_took: Mutex<Duration>,
    /// For each shape of query that has just been sent, when the next may be.
    next_at: Mutex<HashMap<Query, Instant>>,
}

impl<K> Default for Gathering<K> {
    fn default() -> Self {
        Self { open: Mutex::default(), last_took: Mutex::default(), next_at: Mutex::default() }
    }
}

impl<K> Gathering<K> {
    /// Gives at least the rows of `query`. If the service `takes_alternatives`, so that a repeated filter means "or",
    /// queries that differ only in their values share a listing too.
    pub async fn list<F: Future<Output = Result<Vec<K>>>>(
        &self,
        query: Query,
        takes_alternatives: bool,
        list: impl FnOnce(Query) -> F,
    ) -> Result<Arc<Vec<K>>> {
        let shape = match takes_alternatives {
            true => query.iter().map(|(name, _)| (*name, String::new())).collect(),
            false => query.clone(),
        };
        let round = self.join(&shape, query);
        let ask = || async {
            let next_at = self.next_at.locked().get(&shape).copied();
            if let Some(next_at) = next_at {
                tokio::time::sleep_until(next_at).await;
            }
            self.open.locked().retain(|_, open| !Arc::ptr_eq(open, &round));
            let (filters, sent_at) = (round.filters.locked().iter().cloned().collect(), Instant::now());
            self.note_sent(shape, sent_at);
            let rows = list(filters).await?;
            *self.last_took.locked() = sent_at.elapsed();
            Ok(Arc::new(rows))
        };
        round.rows.get_or_try_init(ask).await.cloned()
    }

    fn note_sent(&self, shape: Query, now: Instant) {
        let gap = self.last_took.locked().mul_f64(GAP_SHARE).clamp(SHORTEST_GAP, LONGEST_GAP);
        let mut next_at = self.next_at.locked();
        next_at.retain(|_, at| *at > now);
        next_at.insert(shape, now + gap);
    }

    fn join(&self, shape: &Query, query: Query) -> Arc<Round<K>> {
        let mut open = self.open.locked();
        let new = || Arc::new(Round { filters: Mutex::default(), rows: OnceCell::new() });
        let round = open.entry(shape.clone()).or_insert_with(new).clone();
        let mut filters = round.filters.locked();
        filters.extend(query);
        if filters.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>() > MOST_QUERY_BYTES {
            open.remove(shape);
        }
        drop(filters);
        round
    }
}

#[cfg(test)]
mod tests {
    use futures::future::join_all;

    use super::*;

    const LATENCY: Duration = Duration::from_millis(50);

    #[derive(Default)]
    struct Cloud {
        gathering: Gathering<String>,
        /// How many filters each listing had.
        asked: Mutex<Vec<usize>>,
    }

    impl Cloud {
        async fn look_up(&self, name: u64, after: Duration) {
            tokio::time::sleep(after).await;
            let list = async |query: Query| {
                self.asked.locked().push(query.len());
                tokio::time::sleep(LATENCY).await;
                Ok(query.into_iter().map(|(_, value)| value).collect())
            };
            let rows = self.gathering.list(vec![("name", name.to_string())], true, list).await.unwrap();
            assert!(rows.contains(&name.to_string()));
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_lookup_shares_only_a_listing_that_is_asked_for_after_it_came() {
        let cloud = Cloud::default();
        let after = |name| if name < 10 { Duration::ZERO } else { SHORTEST_GAP + Duration::from_millis(2) };
        join_all((0..12).map(|name| cloud.look_up(name, after(name)))).await;
        assert_eq!(*cloud.asked.locked(), [1, 9, 2]);
    }

    #[tokio::test(start_paused = true)]
    async fn lookups_that_come_one_after_the_other_never_wait() {
        let (cloud, started) = (Cloud::default(), Instant::now());
        for name in 0..10 {
            cloud.look_up(name, Duration::ZERO).await;
        }
        assert_eq!(started.elapsed(), 10 * LATENCY);
    }

    #[tokio::test(start_paused = true)]
    async fn ten_at_a_time_save_two_fifths_of_their_requests_and_lose_under_a_tenth_of_their_time() {
        let (cloud, started) = (&Cloud::default(), Instant::now());
        let lane = async |lane: u64| {
            let (mut random, mut alone) = (fastrand::Rng::with_seed(lane), Duration::ZERO);
            for turn in 0..100 {
                let terraforms_work = Duration::from_millis(random.u64(1..=15));
                cloud.look_up(100 * lane + turn, terraforms_work).await;
                alone += terraforms_work + LATENCY;
            }
            alone
        };
        let alone = join_all((0..10).map(lane)).await.into_iter().max().unwrap();
        let (took, requests) = (started.elapsed(), cloud.asked.locked().len());
        assert!(took < alone.mul_f64(1.1) && requests < 600, "{took:?} for {alone:?}, with {requests} requests");
    }
}
