//! Answers, remembered under their `Idempotency-Key`.

use std::collections::HashMap;
use std::time::Duration;

use axum::body::Bytes;
use axum::http::Method;
use axum::http::header::RETRY_AFTER;
use jiff::Timestamp;

use super::error_body;
use crate::sandbox::clock::Moment;
use crate::sandbox::http::{Content, Reply, Request};

const MEMORY: Duration = Duration::from_hours(24);

#[derive(Default)]
pub struct KeyStore(HashMap<Claim, Entry>);

/// A key that is in progress until it is settled.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Claim {
    project: &'static str,
    key: String,
}

struct Entry {
    request: (Method, String, Bytes),
    expires: Timestamp,
    answer: Option<Reply>,
}

impl KeyStore {
    /// Takes a free key, or gives the answer for a taken one.
    pub fn claim(
        &mut self,
        project: &'static str,
        key: &str,
        request: &Request,
        now: Timestamp,
    ) -> Result<Claim, Box<Reply>> {
        let claim = Claim { project, key: key.into() };
        // The body is copied, since it is a slice of the connection's whole buffer.
        let request = (request.method.clone(), request.target.clone(), Bytes::copy_from_slice(&request.body));
        let Some(entry) = self.0.get(&claim).filter(|entry| now < entry.expires) else {
            self.0.insert(claim.clone(), Entry { request, expires: now.plus(MEMORY), answer: None });
            return Ok(claim);
        };
        Err(Box::new(match &entry.answer {
            _ if entry.request != request => {
                Reply::json(422, error_body("idempotency_key_reused", "This key was used for another request."))
            }
            None => Reply::json(409, error_body("idempotency_key_in_progress", "This key's request is still running.")),
            Some(answer) => answer.clone().with("idempotent-replayed", "true"),
        }))
    }

    pub fn settle(&mut self, claim: Claim, answer: &Reply) {
        if !is_final(answer) {
            self.0.remove(&claim);
        } else if let Some(entry) = self.0.get_mut(&claim) {
            entry.answer = Some(answer.clone());
        }
    }
}

/// Whether the handler itself decided the request, for better or worse.
fn is_final(answer: &Reply) -> bool {
    let from_platform = matches!(&answer.body, Content::Json(body) if body["error"]["code"].is_string());
    !(from_platform || matches!(answer.status.as_u16(), 401 | 429 | 500..) || answer.headers.contains_key(RETRY_AFTER))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sandbox::platform::{project_busy, rate_limited};

    const START: Timestamp = Timestamp::UNIX_EPOCH;

    fn create(body: &'static str) -> Request {
        Request::example(Method::POST, "/servers", body)
    }

    fn answered_with(answer: &Reply) -> KeyStore {
        let mut store = KeyStore::default();
        let claim = store.claim("demo", "key", &create("a"), START).ok().unwrap();
        store.settle(claim, answer);
        store
    }

    /// The status that the store answers with, or none when the handler is to run.
    fn repeat(store: &mut KeyStore, project: &'static str, body: &'static str, now: Timestamp) -> Option<u16> {
        store.claim(project, "key", &create(body), now).err().map(|reply| reply.status.as_u16())
    }

    #[test]
    fn an_answer_is_replayed_and_so_is_a_refusal() {
        for status in [202, 400, 409] {
            assert_eq!(repeat(&mut answered_with(&Reply::empty(status)), "demo", "a", START), Some(status));
        }
    }

    #[test]
    fn a_5xx_or_a_refusal_before_the_handler_frees_the_key() {
        for answer in [Reply::empty(500), Reply::empty(503), Reply::empty(401), project_busy(), rate_limited()] {
            assert_eq!(repeat(&mut answered_with(&answer), "demo", "a", START), None, "{}", answer.status);
        }
    }

    #[test]
    fn the_same_key_with_another_body_is_refused() {
        assert_eq!(repeat(&mut answered_with(&Reply::empty(202)), "demo", "b", START), Some(422));
    }

    #[test]
    fn a_key_is_in_progress_until_it_is_settled() {
        let mut store = KeyStore::default();
        assert_eq!(repeat(&mut store, "demo", "a", START), None);
        assert_eq!(repeat(&mut store, "demo", "a", START), Some(409));
    }

    #[test]
    fn a_key_belongs_to_one_project_for_one_day() {
        let mut store = answered_with(&Reply::empty(202));
        assert_eq!(repeat(&mut store, "other", "a", START), None);
        assert_eq!(repeat(&mut store, "demo", "a", START.plus(MEMORY - Duration::from_secs(1))), Some(202));
        assert_eq!(repeat(&mut store, "demo", "a", START.plus(MEMORY)), None);
    }
}
