//! The status function of servers: one request asks for all that are in flight.
//!
//! Nova cannot list by id, so each round lists what has changed since the last. Whichever wait is free leads it.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use jiff::{SignedDuration, Timestamp};
use tokio::{sync::Notify, time::Instant};
use uuid::Uuid;

use super::server::Server;
use crate::{
    Locked,
    client::shifted,
    error::Result,
    openstack::{
        collection::Collection,
        kind::{Id, Kind},
    },
    wait::poll_gap,
};

/// Nova's hosts write times by their own clocks, and commit a moment later.
const OVERLAP: SignedDuration = SignedDuration::from_secs(-3);
/// A server that no round has shown for so long is read directly.
const LONGEST_SILENCE: Duration = Duration::from_secs(5);
/// With more waits than this, the silence grows, so that those reads take no more of the pace.
const READS_PER_SILENCE: usize = 25;
/// A listing that takes longer gives way to direct reads.
const LISTING_TIME: Duration = Duration::from_secs(3);
const SHORTEST_REST: Duration = Duration::from_millis(100);
const LONGEST_COURTESY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Watch {
    slots: Mutex<HashMap<Uuid, Slot>>,
    /// Held by the wait that leads a round.
    lead: tokio::sync::Mutex<Schedule>,
}

#[derive(Default)]
struct Schedule {
    next_round: Option<Instant>,
    /// After a listing has failed, rounds do without one until then.
    next_listing: Option<Instant>,
}

struct Slot {
    id: Id<Server>,
    started: Instant,
    /// By the cloud's clock: changes before this have been seen.
    cursor: Timestamp,
    heard_at: Option<Instant>,
    news: Option<News>,
    wake: Arc<Notify>,
}

enum News {
    Listed(Box<Server>),
    ReadDirectly,
}

impl Slot {
    fn tell(&mut self, news: News) {
        self.news = Some(news);
        self.wake.notify_one();
    }
}

pub struct Watcher<'a> {
    servers: Collection<'a, Server>,
    id: &'a Id<Server>,
    watch: &'a Watch,
    ticket: Uuid,
    wake: Arc<Notify>,
}

impl<'a> Watcher<'a> {
    pub fn new(servers: Collection<'a, Server>, watch: &'a Watch, id: &'a Id<Server>) -> Self {
        let (ticket, wake) = (Uuid::new_v4(), Arc::<Notify>::default());
        let slot = Slot {
            id: id.clone(),
            started: Instant::now(),
            cursor: servers.now(),
            heard_at: None,
            news: None,
            wake: wake.clone(),
        };
        watch.slots.locked().insert(ticket, slot);
        Self { servers, id, watch, ticket, wake }
    }

    /// Waits for the next word on the server. `None` means that it is gone.
    pub async fn status(&self) -> Result<Option<Server>> {
        loop {
            let news = self.watch.slots.locked().get_mut(&self.ticket).and_then(|slot| slot.news.take());
            match news {
                Some(News::Listed(server)) => return Ok((!server.is_gone()).then_some(*server)),
                Some(News::ReadDirectly) => return self.servers.get(self.id).await,
                None => tokio::select! {
                    biased;
                    () = self.wake.notified() => {}
                    led = self.lead_round() => led?,
                },
            }
        }
    }

    async fn lead_round(&self) -> Result<()> {
        let deadline = &self.servers.deadline;
        let mut schedule = deadline.bound(self.watch.lead.lock()).await?;
        let due = schedule
            .next_round
            .filter(|due| *due > Instant::now())
            .unwrap_or_else(|| Instant::now() + poll_gap(Duration::ZERO));
        deadline.bound(tokio::time::sleep_until(due)).await?;

        let (started, now) = (Instant::now(), self.servers.now());
        let cursors: Vec<_> = self.watch.slots.locked().values().map(|slot| slot.cursor).collect();
        let may_list = cursors.len() > 1 && schedule.next_listing.is_none_or(|due| due <= started);
        let mut listed = None;
        if let Some(since) = cursors.iter().min().filter(|_| may_list) {
            // Each server may answer for itself while the listing fails, as when one cell is down.
            listed = self.changed_since(*since).await.ok();
            schedule.next_listing = listed.is_none().then(|| Instant::now() + LISTING_TIME + started.elapsed() * 10);
        }

        let mut slots = self.watch.slots.locked();
        let silence = LONGEST_SILENCE * slots.len().div_ceil(READS_PER_SILENCE) as u32;
        // A listing that began before a wait did may show the server as it was before the write.
        for slot in slots.values_mut().filter(|slot| slot.started <= started) {
            let is_overdue = slot.heard_at.is_none_or(|at| at.elapsed() > silence);
            let news = match listed.as_ref().map(|rows| rows.get(&slot.id)) {
                Some(Some(server)) => Some(News::Listed(server.clone().into())),
                Some(None) if !is_overdue => None,
                Some(None) | None => Some(News::ReadDirectly),
            };
            slot.cursor = now;
            if let Some(news) = news {
                slot.heard_at = Some(started);
                slot.tell(news);
            }
        }
        let youngest = slots.values().map(|slot| slot.started.elapsed()).min().unwrap_or_default();
        let sharing = if listed.is_some() { slots.len() } else { 1 };
        schedule.next_round = Some(Instant::now() + rest(sharing, youngest, started.elapsed()));
        Ok(())
    }

    /// Includes servers that were deleted in that time.
    async fn changed_since(&self, since: Timestamp) -> Result<HashMap<Id<Server>, Server>> {
        let (link, since) = (self.servers.shortcut(LISTING_TIME), format!("{:.0}", shifted(since, OVERLAP)));
        let rows: Vec<Server> = Collection::new(&link, None).list(vec![("changes-since", since)]).await?;
        Ok(rows.into_iter().map(|server| (server.id.clone(), server)).collect())
    }
}

/// The pause after a round. Many waits share its cost, so they may ask more often than one alone.
fn rest(waits: usize, youngest: Duration, round_took: Duration) -> Duration {
    let alone = poll_gap(youngest);
    if waits <= 1 {
        return alone;
    }
    let shared = (alone.max(poll_gap(Duration::from_secs(1))) * 3 / waits.max(3) as u32).max(SHORTEST_REST);
    // A cloud that is slow to answer is asked less often.
    shared.max((round_took * 2).min(LONGEST_COURTESY))
}

impl Drop for Watcher<'_> {
    fn drop(&mut self) {
        self.watch.slots.locked().remove(&self.ticket);
    }
}
