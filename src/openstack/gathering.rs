//! Lets the lookups that Terraform starts together share one listing.
//!
//! A lookup may follow another provider's write, so it only joins a listing that has not been asked for yet.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use tokio::sync::OnceCell;

use super::kind::Query;
use crate::{Locked, error::Result};

/// So many lookups of one kind wait for no company.
const LONE_LOOKUPS: usize = 3;
const GATHERING_TIME: Duration = Duration::from_millis(15);
/// Keeps the URL within the 8 KiB that servers usually take, even if every byte is escaped.
const MOST_QUERY_BYTES: usize = 1500;

struct Round<K> {
    filters: Mutex<BTreeSet<(&'static str, String)>>,
    rows: OnceCell<Arc<Vec<K>>>,
}

pub(super) struct Gathering<K> {
    lookups: AtomicUsize,
    open: Mutex<HashMap<Query, Arc<Round<K>>>>,
}

impl<K> Default for Gathering<K> {
    fn default() -> Self {
        Self { lookups: AtomicUsize::new(0), open: Mutex::default() }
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
        if self.lookups.fetch_add(1, Ordering::Relaxed) < LONE_LOOKUPS {
            return list(query).await.map(Arc::new);
        }
        let shape = match takes_alternatives {
            true => query.iter().map(|(name, _)| (*name, String::new())).collect(),
            false => query.clone(),
        };
        let round = self.join(&shape, query);
        let ask = || async {
            tokio::time::sleep(GATHERING_TIME).await;
            self.open.locked().retain(|_, open| !Arc::ptr_eq(open, &round));
            let filters = round.filters.locked().iter().cloned().collect();
            list(filters).await.map(Arc::new)
        };
        round.rows.get_or_try_init(ask).await.cloned()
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

    #[tokio::test(start_paused = true)]
    async fn a_lookup_shares_only_a_listing_that_is_asked_for_after_it_came() {
        let (gathering, asked) = (Gathering::<String>::default(), Mutex::new(Vec::new()));
        let look_up = async |name: usize, after: Duration| {
            tokio::time::sleep(after).await;
            let list = async |query: Query| {
                asked.locked().push(query.len());
                tokio::time::sleep(10 * GATHERING_TIME).await;
                Ok(query.into_iter().map(|(_, value)| value).collect())
            };
            let rows = gathering.list(vec![("name", name.to_string())], true, list).await.unwrap();
            assert!(rows.contains(&name.to_string()));
        };
        join_all((0..12).map(|name| look_up(name, if name < 10 { Duration::ZERO } else { 2 * GATHERING_TIME }))).await;
        assert_eq!(*asked.locked(), [1, 1, 1, 7, 2]);
    }
}
