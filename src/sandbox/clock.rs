//! The sandbox's own time, which a test can move forward, and work that waits for it.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::Deserialize;

pub struct Clock {
    started: Instant,
    origin: Timestamp,
}

impl Clock {
    pub fn start() -> Self {
        Self { started: Instant::now(), origin: Timestamp::now() }
    }

    pub fn now(&self) -> Timestamp {
        self.origin.plus(self.uptime())
    }

    /// Real time since the start, whatever was skipped.
    pub fn uptime(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn advance(&mut self, by: Duration) {
        self.origin = self.origin.plus(by);
    }
}

pub trait Moment {
    fn plus(self, duration: Duration) -> Self;
    /// `2030-01-31T12:00:00Z`
    fn zoned(self) -> String;
    /// `2030-01-31T12:00:00.000000`, as the services print a database column.
    fn naive(self) -> String;
}

impl Moment for Timestamp {
    fn plus(self, duration: Duration) -> Self {
        self.checked_add(duration).unwrap_or(Self::MAX)
    }

    fn zoned(self) -> String {
        format!("{self:.0}")
    }

    fn naive(self) -> String {
        self.zoned().replace('Z', ".000000")
    }
}

/// A duration that was typed as a number of seconds.
#[derive(Clone, Copy, Deserialize, serde::Serialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Seconds(pub Duration);

impl TryFrom<f64> for Seconds {
    type Error = String;

    fn try_from(seconds: f64) -> Result<Self, String> {
        Duration::try_from_secs_f64(seconds)
            .map(Self)
            .map_err(|_| format!("{seconds} is not a number of seconds from 0 up"))
    }
}

impl From<Seconds> for f64 {
    fn from(seconds: Seconds) -> Self {
        seconds.0.as_secs_f64()
    }
}

/// Work in the order it falls due. Nothing sleeps: the next request settles what is due by then.
pub struct Agenda<T> {
    entries: BTreeMap<(Timestamp, u64), T>,
    added: u64,
}

impl<T> Agenda<T> {
    pub fn new() -> Self {
        Self { entries: BTreeMap::new(), added: 0 }
    }

    pub fn add(&mut self, at: Timestamp, work: T) {
        self.added += 1;
        self.entries.insert((at, self.added), work);
    }

    pub fn next_due(&mut self, now: Timestamp) -> Option<(Timestamp, T)> {
        let ((at, _), work) = self.entries.first_entry().filter(|entry| entry.key().0 <= now)?.remove_entry();
        Some((at, work))
    }
}
