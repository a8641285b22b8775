//! What a platform adds in front of OpenStack: idempotency keys, a queue per project and a rate limit.

mod keys;

use std::collections::HashMap;
use std::num::NonZeroU32;

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use jiff::Timestamp;
use serde_json::{Value, json};

pub use self::keys::{Claim, KeyStore};
use super::http::Reply;

pub fn error_body(code: &str, message: &str) -> Value {
    json!({"error": {"code": code, "message": message}})
}

pub fn project_busy() -> Reply {
    Reply::json(409, error_body("project_busy", "Another operation is running in this project."))
        .with("retry-after", "1")
}

pub fn rate_limited() -> Reply {
    Reply::json(429, error_body("rate_limited", "Too many requests.")).with("retry-after", "1")
}

/// Until when each project's writes are turned away.
#[derive(Default)]
pub struct Queue(HashMap<&'static str, Timestamp>);

impl Queue {
    pub fn hold(&mut self, project: &'static str, until: Timestamp) {
        self.0.insert(project, until);
    }

    pub fn refusal(&self, project: &str, now: Timestamp) -> Option<Reply> {
        self.0.get(project).filter(|until| now < **until).map(|_| project_busy())
    }
}

/// A bucket that holds one second's requests. It runs on real time, as a client's pacing does.
pub struct RateLimit {
    per_second: NonZeroU32,
    bucket: DefaultDirectRateLimiter,
}

impl RateLimit {
    pub fn new(per_second: u32) -> Option<Self> {
        let per_second = NonZeroU32::new(per_second)?;
        Some(Self { per_second, bucket: RateLimiter::direct(Quota::per_second(per_second)) })
    }

    pub fn policy(&self) -> String {
        format!("\"default\";q={};w=1", self.per_second)
    }

    pub fn refusal(&self) -> Option<Reply> {
        self.bucket.check().is_err().then(rate_limited)
    }
}
