//! A server's name, metadata and tags.

use serde_json::{Value, json};

use super::schema;
use super::server::{Server, State};
use super::view::Viewer;
use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::refusal::{Refusal, Result, refuse};
use crate::sandbox::cloud::region::Region;
use crate::sandbox::http::Reply;
use crate::sandbox::json::Object;
use crate::sandbox::settings::Label;

const SETTLED: &[State] = &[State::Active, State::Paused, State::Suspended, State::Stopped];
const FIELDS: &[(&str, u32)] = &[
    ("name", 1),
    ("accessIPv4", 1),
    ("accessIPv6", 1),
    ("OS-DCF:diskConfig", 1),
    ("description", 19),
    ("hostname", 90),
];

pub fn rename(region: &Region, server: &mut Server, call: &Call) -> Result<Reply> {
    let request = call.body("server")?;
    schema::check_fields(call, "server", &request, FIELDS)?;
    if request.get("name").is_some() {
        server.name = schema::name(&request)?;
    }
    if request.get("description").is_some() {
        server.description = schema::description(&request)?;
    }
    if let Some(hostname) = request.given("hostname") {
        server.hostname = hostname.into();
    }
    server.updated = region.now;
    Ok(Reply::wrapped(200, "server", Viewer::of(region, call).updated(server)))
}

pub fn metadata(region: &Region, server: &mut Server, call: &Call, key: &[&str]) -> Result<Reply> {
    let mut metadata = server.metadata.clone();
    let one = |key: &str, metadata: &Value| Reply::wrapped(200, "meta", json!({key: metadata[key]}));
    let reply = match (call.method(), key) {
        ("GET", []) => return Ok(Reply::wrapped(200, "metadata", metadata)),
        ("GET" | "DELETE", [key]) if metadata.get(key).is_none() => refuse!(404, "Metadata item was not found"),
        ("GET", [key]) => return Ok(one(key, &metadata)),
        (method @ ("PUT" | "POST"), []) => {
            metadata.keep(|_| method == "POST");
            metadata.merge(call.body("metadata")?);
            Reply::wrapped(200, "metadata", metadata.clone())
        }
        ("PUT", [key]) => {
            metadata.set(key, call.body("meta")?[key].clone());
            one(key, &metadata)
        }
        ("DELETE", [key]) => {
            metadata.unset(key);
            Reply::empty(204)
        }
        _ => return Err(Refusal::no_such_path()),
    };
    server.check_unlocked(call)?;
    server.check_state("update metadata", SETTLED)?;
    (server.metadata, server.updated) = (schema::metadata(&metadata)?, region.now);
    Ok(reply)
}

/// Tags live in a table of their own: a lock does not guard them, and they leave `updated` alone.
pub fn tags(server: &mut Server, call: &Call, tag: &[&str]) -> Result<Reply> {
    if call.method() != "GET" {
        server.check_state("update tags", SETTLED)?;
    }
    if call.method() == "PUT" && call.settings().refuses(Label::Tags) {
        let listed = call.json().unwrap_or_default();
        if listed.strings("tags").chain(tag.iter().copied()).any(|tag| tag.contains(':')) {
            return Err(schema::invalid("tags", "A tag has only digits, letters, hyphens and underscores."));
        }
    }
    match (call.method(), tag) {
        ("GET", []) => {}
        ("PUT", []) => server.tags = schema::tags(call.json()?.strings("tags"))?,
        ("PUT", [_]) if server.tags.len() >= schema::MOST_TAGS => {
            refuse!(400, "The number of tags exceeded the per-server limit {}", schema::MOST_TAGS)
        }
        ("GET" | "PUT", [tag]) if server.tags.contains(*tag) => return Ok(Reply::empty(204)),
        ("PUT", [tag]) => {
            server.tags = schema::tags(server.tags.iter().map(String::as_str).chain([*tag]))?;
            return Ok(Reply::empty(201));
        }
        ("GET" | "DELETE", [tag]) if !server.tags.contains(*tag) => {
            refuse!(404, "Instance {} has no tag '{tag}'", server.id)
        }
        ("DELETE", [] | [_]) => {
            server.tags.retain(|own| tag.first().is_some_and(|tag| own != tag));
            return Ok(Reply::empty(204));
        }
        _ => return Err(Refusal::no_such_path()),
    }
    Ok(Reply::json(200, json!({"tags": server.tags})))
}
