//! Reads that trail behind a write, as they do from a replica.

use std::collections::HashMap;

use axum::http::Method;
use jiff::Timestamp;
use serde_json::Value;
use uuid::Uuid;

use crate::sandbox::http::{Content, Query, Reply, Request};
use crate::sandbox::json::Object;

#[derive(Default)]
pub struct Lags(HashMap<String, Lag>);

struct Lag {
    until: Timestamp,
    /// The object as it was, or none if it was not there.
    past: Option<Value>,
    spares_direct_reads: bool,
}

impl Lags {
    /// A read of the object that `write` is aimed at.
    pub fn read_of_target(write: &Request) -> Option<Request> {
        let is_id = |segment: &String| segment.contains('-') && Uuid::try_parse(segment).is_ok();
        let id = match write.path.iter().any(|segment| segment == "lbaas") {
            // Octavia's members and rules are objects of their own, under their parents' paths.
            true if write.method == Method::POST => None,
            true => write.path.iter().rposition(is_id),
            false => write.path.iter().position(is_id),
        }?;
        let mut read = Request { method: Method::GET, query: Query::default(), ..write.clone() };
        read.path.truncate(id + 1);
        Some(read)
    }

    /// Starts a lag on the object that read as `before`, or else on the one that `reply` made.
    pub fn start(&mut self, before: Option<Reply>, reply: &Reply, until: Timestamp) {
        let Content::Json(body) = &before.as_ref().unwrap_or(reply).body else { return };
        if let Some(id) = identity(body) {
            let past = before.as_ref().map(|_| body.clone());
            self.0.insert(id.into(), Lag { until, past, spares_direct_reads: false });
        }
    }

    /// Keeps the object that `reply` made out of listings.
    pub fn hide_from_listings(&mut self, reply: &Reply, until: Timestamp) {
        if let Content::Json(body) = &reply.body
            && let Some(id) = identity(body)
        {
            self.0.insert(id.into(), Lag { until, past: None, spares_direct_reads: true });
        }
    }

    pub fn expire(&mut self, now: Timestamp) {
        self.0.retain(|_, lag| now < lag.until);
    }

    pub fn serve(&self, request: &Request, mut cloud: impl FnMut(&Request) -> Reply) -> Reply {
        if self.0.is_empty() || request.method != Method::GET {
            return cloud(request);
        }
        match request.path.iter().rev().find_map(|segment| self.0.get_key_value(segment)) {
            Some((_, Lag { spares_direct_reads: true, .. })) => cloud(request),
            Some((id, Lag { past: None, .. })) => not_found(request, id, cloud),
            Some((id, Lag { past: Some(past), .. })) if request.path.last() == Some(id) => {
                Reply::json(200, past.clone())
            }
            _ => self.age_listing(cloud(request)),
        }
    }

    fn age_listing(&self, mut reply: Reply) -> Reply {
        let lists = reply.json_mut().and_then(Value::as_object_mut).into_iter().flat_map(|body| body.values_mut());
        for rows in lists.filter_map(Value::as_array_mut) {
            rows.retain_mut(|row| match identity(row).and_then(|id| self.0.get(id)) {
                Some(Lag { past: Some(past), .. }) => {
                    let shown = unwrapped(past).fields().filter(|(key, _)| row.get(key).is_some());
                    row.merge(shown.map(|(key, value)| (key, value.clone())).collect());
                    true
                }
                lag => lag.is_none(),
            });
        }
        reply
    }
}

/// The service's own 404, got by asking it for an id that nothing has.
fn not_found(request: &Request, id: &str, mut cloud: impl FnMut(&Request) -> Reply) -> Reply {
    let nothing = Uuid::nil().to_string();
    let path = request.path.iter().map(|segment| if segment == id { &nothing } else { segment }).cloned().collect();
    let mut reply = cloud(&Request { path, ..request.clone() });
    if let Some(body) = reply.json_mut()
        && let Ok(renamed) = serde_json::from_str(&body.to_string().replace(&nothing, id))
    {
        *body = renamed;
    }
    reply
}

/// The object inside `{"server": {...}}`. Glance's objects and the rows of a listing come bare.
fn unwrapped(body: &Value) -> &Value {
    let inner = body.as_object().filter(|object| object.len() == 1).and_then(|object| object.values().next());
    inner.filter(|inner| inner.is_object()).unwrap_or(body)
}

/// A key pair has only its name.
fn identity(body: &Value) -> Option<&str> {
    body["keypair"].given("name").or_else(|| unwrapped(body).given("id"))
}
