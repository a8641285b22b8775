//! The cloud's clock, by which its objects are dated. This machine's may be wrong.

use std::sync::atomic::{AtomicI64, Ordering};

use jiff::{SignedDuration, Timestamp, fmt::rfc2822::DateTimeParser};
use reqwest::header::{DATE, HeaderMap};

#[derive(Default)]
pub struct CloudClock {
    ahead_by_milliseconds: AtomicI64,
}

impl CloudClock {
    pub fn learn(&self, headers: &HeaderMap) {
        if let Some(date) = headers.get(DATE).and_then(|date| http_date(date.to_str().ok()?)) {
            let ahead = date.as_millisecond() - Timestamp::now().as_millisecond();
            self.ahead_by_milliseconds.store(ahead, Ordering::Relaxed);
        }
    }

    /// Up to a second behind, since `Date` has no fraction.
    pub fn now(&self) -> Timestamp {
        let ahead = SignedDuration::from_millis(self.ahead_by_milliseconds.load(Ordering::Relaxed));
        shifted(Timestamp::now(), ahead)
    }
}

pub fn shifted(time: Timestamp, by: SignedDuration) -> Timestamp {
    time.checked_add(by).unwrap_or(time)
}

pub fn http_date(text: &str) -> Option<Timestamp> {
    DateTimeParser::new().parse_timestamp(text).ok()
}
