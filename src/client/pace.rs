//! The one limiter that all requests of a provider configuration share.

use std::{
    collections::HashMap,
    num::NonZeroU32,
    sync::{Arc, Mutex},
    time::Duration,
};

use governor::{
    Quota, RateLimiter,
    clock::Clock,
    middleware::NoOpMiddleware,
    state::{InMemoryState, NotKeyed},
};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::Instant,
};

use super::limit::Limit;
use crate::Locked;

const DEFAULT_PACE: f64 = 50.0;
/// Of a published limit, the parts used as steady pace and as burst. The rest absorbs network jitter.
const STEADY_SHARE: f64 = 0.85;
const BURST_SHARE: f64 = 0.1;
/// Requests on the wire to a service that has not yet had the chance to publish a limit.
const SCOUTS: usize = 2;
const LONGEST_SCOUTING: Duration = Duration::from_secs(2);
/// After a 429 the pace halves, then grows by this factor for each quiet second.
const RECOVERY: f64 = 1.2;
const SLOWEST: f64 = 0.01;

pub struct Pacer {
    /// Hands out permits in the order asked.
    queue: tokio::sync::Mutex<()>,
    state: Mutex<State>,
}

type Limiter = RateLimiter<NotKeyed, InMemoryState, TokioClock, NoOpMiddleware<std::time::Instant>>;

struct State {
    limiter: Limiter,
    pace: f64,
    ceiling: f64,
    burst: f64,
    changed_at: Instant,
    paused_until: Instant,
    permits_given: f64,
    scouts: HashMap<&'static str, Arc<Semaphore>>,
}

pub struct Permit<'a> {
    pacer: &'a Pacer,
    scout: Option<OwnedSemaphorePermit>,
}

impl Pacer {
    /// `chosen` is in requests a second.
    pub fn new(chosen: impl Into<Option<f64>>) -> Self {
        let (chosen, now) = (chosen.into(), Instant::now());
        let per_second = chosen.unwrap_or(DEFAULT_PACE);
        let state = State {
            limiter: limiter(per_second, per_second),
            pace: per_second,
            ceiling: per_second,
            burst: per_second,
            changed_at: now,
            paused_until: now,
            permits_given: 0.0,
            scouts: HashMap::new(),
        };
        Self { queue: tokio::sync::Mutex::new(()), state: Mutex::new(state) }
    }

    /// One that `skips_queue` keeps the pace, but does not wait behind the requests that it is meant to save.
    pub async fn permit(&self, service: &'static str, skips_queue: bool) -> Permit<'_> {
        let scouts = self.state.locked().scouts.entry(service).or_insert_with(|| Semaphore::new(SCOUTS).into()).clone();
        let scout = tokio::time::timeout(LONGEST_SCOUTING, scouts.acquire_owned()).await.ok().and_then(Result::ok);
        let _turn = if skips_queue { None } else { Some(self.queue.lock().await) };
        loop {
            let Some(retry_at) = self.state.locked().take_permit() else { return Permit { pacer: self, scout } };
            tokio::time::sleep_until(retry_at).await;
        }
    }

    /// Pauses every request, and lowers the pace once however many requests met the same 429.
    pub fn throttled(&self, pause: Duration) {
        let (mut state, now) = (self.state.locked(), Instant::now());
        let already_paused = state.paused_until > now;
        state.paused_until = state.paused_until.max(now + pause);
        if !already_paused {
            let halved = (state.pace / 2.0).max(state.ceiling.min(1.0));
            state.set_pace(halved);
        }
    }
}

impl Permit<'_> {
    pub fn answered(self, limit: Option<Limit>) {
        if let Some(limit) = limit {
            self.pacer.state.locked().obey(limit);
        }
        if let Some(scout) = self.scout {
            scout.semaphore().close();
        }
    }
}

impl State {
    /// `None` grants the permit.
    fn take_permit(&mut self) -> Option<Instant> {
        let now = Instant::now();
        if now < self.paused_until {
            return Some(self.paused_until);
        }
        if let Err(denied) = self.limiter.check() {
            return Some(denied.earliest_possible().into());
        }
        self.permits_given += 1.0;
        let quiet = now.duration_since(self.changed_at.max(self.paused_until)).as_secs_f64();
        if self.pace < self.ceiling && quiet >= 1.0 {
            self.set_pace((self.pace * RECOVERY.powf(quiet)).min(self.ceiling));
        }
        None
    }

    fn obey(&mut self, limit: Limit) {
        let allowed = (limit.per_second() * STEADY_SHARE).max(SLOWEST);
        let burst = limit.requests * BURST_SHARE;
        if allowed >= self.ceiling && self.burst + self.ceiling * limit.window.as_secs_f64() <= limit.requests {
            return;
        }
        if allowed < self.ceiling || burst < self.burst {
            (self.ceiling, self.burst) = (self.ceiling.min(allowed), self.burst.min(burst));
            // What was sent before the limit was known counts against it too.
            let overdrawn = (self.permits_given.min(limit.requests) - burst.max(1.0)).max(0.0);
            let debt = Duration::from_secs_f64(overdrawn / self.ceiling).min(limit.window).min(LONGEST_SCOUTING);
            self.paused_until = self.paused_until.max(Instant::now() + debt);
            self.set_pace(self.pace.min(self.ceiling));
        }
    }

    fn set_pace(&mut self, pace: f64) {
        let burst = if pace < self.ceiling { 1.0 } else { self.burst };
        (self.pace, self.changed_at) = (pace, Instant::now());
        self.limiter = limiter(pace, burst);
        // A new limiter starts full, but a request has just left.
        let _ = self.limiter.check();
    }
}

fn limiter(per_second: f64, burst: f64) -> Limiter {
    let steady = Quota::with_period(Duration::from_secs_f64(1.0 / per_second));
    let quota = steady
        .unwrap_or(Quota::per_second(NonZeroU32::MAX))
        .allow_burst(NonZeroU32::new(burst as u32).unwrap_or(NonZeroU32::MIN));
    RateLimiter::direct_with_clock(quota, TokioClock)
}

/// Lets tests pause time.
struct TokioClock;

impl Clock for TokioClock {
    type Instant = std::time::Instant;

    fn now(&self) -> Self::Instant {
        Instant::now().into_std()
    }
}
