//! What stands between a client and the platform: latency, the rate limit, the log and the faults.

use std::future::pending;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;
use std::{io, iter};

use anyhow::{Context, Result};
use axum::Extension;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::header::CONTENT_LENGTH;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use jiff::fmt::rfc2822::DateTimePrinter;
use tokio::time::sleep;

use super::Options;
use super::faults::{Damage, Effect, When};
use super::http::{Content, Reply, Request};
use super::log::Line;
use super::platform::RateLimit;
use super::serve::HangUp;
use super::upload::read_body;
use super::world::World;
use crate::Locked;

pub struct Gateway {
    url: String,
    latency: Duration,
    row_time: Duration,
    limit: Mutex<Option<RateLimit>>,
    world: Mutex<World>,
}

impl Gateway {
    pub fn new(url: &str, options: &Options) -> Result<Self> {
        let limit = options.rate_limit.map(|rate| RateLimit::new(rate).context("--rate-limit must be 1 or more"));
        Ok(Self {
            url: url.into(),
            latency: Duration::from_millis(options.latency_ms),
            row_time: Duration::from_millis(options.row_ms.into()),
            limit: Mutex::new(limit.transpose()?),
            world: Mutex::new(World::new(url, options)?),
        })
    }

    /// The world as it is now, with everything done that has fallen due.
    pub fn world(&self) -> MutexGuard<'_, World> {
        let mut world = self.world.locked();
        world.settle();
        world
    }

    pub fn limit(&self) -> MutexGuard<'_, Option<RateLimit>> {
        self.limit.locked()
    }

    async fn exchange(&self, request: &Request) -> Outcome {
        // The limit counts arrivals, so that latency cannot bunch up a well-paced client.
        let refusal = self.limit().as_ref().and_then(RateLimit::refusal);
        if !self.latency.is_zero() {
            sleep(self.latency).await;
        }
        let (line, effect) = self.world().receive(request, refusal.is_none());
        let outcome = match refusal {
            Some(reply) => Outcome::Send(reply, None),
            None => self.play(request, effect, line).await,
        };
        if let Outcome::Send(Reply { body: Content::Json(body), .. }, _) = &outcome
            && !self.row_time.is_zero()
        {
            sleep(self.row_time * rows_in(body)).await;
        }
        self.finish(outcome, request, line)
    }

    async fn play(&self, request: &Request, effect: Option<Effect>, line: Line) -> Outcome {
        let reply = match effect {
            None => self.world().answer(request, None),
            Some(Effect::Server(mishap)) => self.world().answer(request, Some(mishap)),
            Some(Effect::Reply(scripted)) => self.world().answer_instead(request, &scripted, line),
            Some(Effect::Lag(lag)) => self.world().answer_with_lag(request, lag.duration()),
            Some(Effect::ListingLag(lag)) => {
                let reply = self.world().answer_with_listing_lag(request, &lag);
                return if lag.drop { Outcome::Drop } else { Outcome::Send(reply, None) };
            }
            Some(Effect::ExpireTokens(_)) => {
                let mut world = self.world();
                world.cloud.expire_tokens();
                world.answer(request, None)
            }
            Some(Effect::HoldQueue(hold)) => {
                let mut world = self.world();
                world.hold_queue(request, hold.duration());
                world.answer(request, None)
            }
            Some(Effect::Edit(edit)) => {
                let reply = self.world().answer(request, None);
                edit.apply(reply, &format!("{}{}", self.url, request.target))
            }
            Some(Effect::Delay(delay)) => {
                let admission = self.world().admit(request);
                let pause = sleep(Duration::from_millis(delay.ms));
                if delay.when == When::Before {
                    pause.await;
                    self.world().complete(request, admission, None)
                } else {
                    let reply = self.world().complete(request, admission, None);
                    pause.await;
                    reply
                }
            }
            Some(Effect::LateCommit(late)) => {
                self.world().commit_later(request, Duration::from_millis(late.ms));
                return late.reply_to(request).map_or(Outcome::Drop, |reply| Outcome::Send(reply, None));
            }
            Some(Effect::Body(damage)) => return Outcome::Send(self.world().answer(request, None), Some(damage)),
            Some(Effect::Drop(when)) => return self.withhold(request, when, Outcome::Drop),
            Some(Effect::Hang(when)) => return self.withhold(request, when, Outcome::Hang),
        };
        Outcome::Send(reply, None)
    }

    fn withhold(&self, request: &Request, when: When, outcome: Outcome) -> Outcome {
        if when == When::After {
            self.world().answer(request, None);
        }
        outcome
    }

    /// Logs a reply, and gives it the headers that every reply has.
    fn finish(&self, outcome: Outcome, request: &Request, line: Line) -> Outcome {
        let Outcome::Send(mut reply, damage) = outcome else { return outcome };
        let mut world = self.world();
        world.log.close(line, reply.status.as_u16());
        if let Ok(date) = DateTimePrinter::new().timestamp_to_rfc9110_string(&world.clock.now()) {
            reply = reply.with("date", &date);
        }
        if let Some(limit) = &*self.limit() {
            reply = reply.with("ratelimit-policy", &limit.policy());
        }
        Outcome::Send(reply.with("x-openstack-request-id", &request.id), damage)
    }
}

/// A listing has its rows in a list at the top of its body, as no single object has.
fn rows_in(body: &serde_json::Value) -> u32 {
    let lists =
        body.as_object().filter(|fields| !fields.contains_key("id")).into_iter().flat_map(|fields| fields.values());
    lists.filter_map(|list| list.as_array()?.len().try_into().ok()).max().unwrap_or(0)
}

enum Outcome {
    Send(Reply, Option<Damage>),
    Drop,
    Hang,
}

pub async fn handle(
    State(gateway): State<Arc<Gateway>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Body,
) -> Response {
    let body = match read_body(&method, &uri, body).await {
        Ok(body) => body,
        Err(reason) => return (StatusCode::BAD_REQUEST, reason.to_string()).into_response(),
    };
    let request = Request::new(method, &uri, headers, body);
    // In a task of its own, since a cloud does not stop work when its client leaves.
    match tokio::spawn(async move { gateway.exchange(&request).await }).await {
        Ok(Outcome::Send(reply, damage)) => send(reply, damage),
        Ok(Outcome::Hang) => pending().await,
        Ok(Outcome::Drop) | Err(_) => Extension(HangUp).into_response(),
    }
}

fn send(mut reply: Reply, damage: Option<Damage>) -> Response {
    let (mut bytes, content_type) = match std::mem::replace(&mut reply.body, Content::Empty) {
        Content::Empty => (Bytes::new(), "text/html"),
        Content::Html(text) => (text.into(), "text/html"),
        Content::Json(value) => (value.to_string().into(), "application/json"),
    };
    let body = match damage {
        None => Body::from(bytes),
        Some(Damage::Cut) => {
            reply.headers.insert(CONTENT_LENGTH, bytes.len().max(1).into());
            bytes.truncate(bytes.len() / 2);
            let failure = async {
                // Lets the first half reach the socket.
                sleep(Duration::from_millis(20)).await;
                Err(HangUp)
            };
            Body::from_stream(stream::iter([Ok(bytes)]).chain(stream::once(failure)))
        }
        Some(Damage::Endless) => {
            let padding = Bytes::from(vec![b' '; 64 * 1024]);
            Body::from_stream(stream::iter(iter::once(bytes).chain(iter::repeat(padding)).map(io::Result::Ok)))
        }
    };
    let reply = reply.with("content-type", content_type);
    (reply.status, reply.headers, body).into_response()
}
