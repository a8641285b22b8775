//! Health monitors.

use serde_json::{Value, json};

use super::kind::Access::{Needed, Required, Write};
use super::kind::Shape::{Id, Number, OneOf, Text};
use super::kind::{Change, FROM_ZERO, Kind, TEXT, invalid, invalid_input, invalid_option, is_among};
use super::tree::{Node, Tree};
use super::{POOL, pools};
use crate::sandbox::cloud::refusal::{Result, refuse};
use crate::sandbox::json::Object;

const HTTP_DEFAULTS: [(&str, &str); 3] = [("http_method", "GET"), ("url_path", "/"), ("expected_codes", "200")];
const SHORTEST_UDP_DELAY: u64 = 3;

pub static MONITOR: Kind = Kind {
    singular: "healthmonitor",
    plural: "healthmonitors",
    title: "Health Monitor",
    quota: "healthmonitor",
    parent: Some((&POOL, "pool_id")),
    fields: &[
        ("name", TEXT, Write),
        ("pool_id", Id, Required),
        ("type", OneOf("HTTP HTTPS PING TCP TLS-HELLO UDP-CONNECT SCTP"), Required),
        ("delay", FROM_ZERO, Needed),
        ("timeout", FROM_ZERO, Needed),
        ("max_retries", Number(1, 10), Needed),
        ("max_retries_down", Number(1, 10), Write),
        ("http_method", OneOf("GET HEAD POST PUT DELETE TRACE OPTIONS CONNECT PATCH"), Write),
        ("url_path", Text(2048), Write),
        ("expected_codes", Text(64), Write),
        ("http_version", OneOf("1.0 1.1"), Write),
        ("domain_name", TEXT, Write),
    ],
    defaults: || json!({"name": "", "max_retries_down": 3}),
    admit,
    place,
};

fn admit(change: &Change, monitor: &mut Value) -> Result<()> {
    let kind = monitor.text("type").to_owned();
    check_type(&kind, monitor, &change.parent.row)?;
    if let Some(field) = ["delay", "timeout", "max_retries"].into_iter().find(|field| monitor[field].is_null()) {
        return Err(invalid_option("None", field));
    }
    for (field, default) in HTTP_DEFAULTS {
        if is_among(&kind, "HTTP HTTPS") {
            monitor.set(field, monitor[field].as_str().unwrap_or(default).to_owned());
        } else if !monitor[field].is_null() || change.old.is_some() && change.names(field) {
            // An update may not even name it with null.
            return Err(invalid_option(field, format!("health monitors of type {kind}")));
        }
    }
    if let Some(path) =
        monitor["url_path"].as_str().filter(|path| !path.starts_with('/') || path.contains(char::is_whitespace))
    {
        refuse!(400, "Not a valid URLPath: {path}");
    }
    if monitor["expected_codes"].as_str().is_some_and(|codes| !are_codes(codes)) {
        return Err(invalid_input("expected_codes", &monitor["expected_codes"], "Value should match the pattern"));
    }
    // An update is judged by the stored name too, even if it removes that.
    let domain = monitor.given("domain_name").or(change.old.and_then(|old| old.given("domain_name")));
    match (domain, monitor["http_version"].as_f64()) {
        (Some(_), None) if change.given.given("domain_name").is_some() => {
            Err(invalid("'http_version' must be specified when 'domain_name' is provided."))
        }
        (Some(_), Some(..1.1)) => {
            Err(invalid_option("http_version 1.0", "health monitors HTTP 1.1 domain name health check"))
        }
        _ => Ok(()),
    }
}

fn place(tree: &mut Tree, _: &Change, monitor: &mut Node) -> Result<()> {
    if tree.children(&MONITOR, &monitor.parent).any(|other| other.id() != monitor.id()) {
        refuse!(409, "This pool already has a health monitor");
    }
    Ok(())
}

fn check_type(kind: &str, monitor: &Value, pool: &Value) -> Result<()> {
    let fitting =
        if pools::carries_datagrams(pool) { "UDP-CONNECT SCTP TCP HTTP" } else { "HTTP HTTPS PING TCP TLS-HELLO" };
    if !is_among(kind, fitting) {
        return Err(invalid(format!("The {kind} type is not supported for pools of type {}.", pool.text("protocol"))));
    }
    if kind == "UDP-CONNECT" && monitor.number("delay") < Some(SHORTEST_UDP_DELAY) {
        return Err(invalid(format!(
            "The delay should be larger than {SHORTEST_UDP_DELAY} for a {kind} health monitor."
        )));
    }
    Ok(())
}

/// `200`, `200, 202` or `200-204`.
fn are_codes(text: &str) -> bool {
    let is_code = |code: &str| code.len() == 3 && code.bytes().all(|byte| byte.is_ascii_digit());
    match text.split_once('-') {
        Some((first, last)) => is_code(first) && is_code(last),
        None => text == text.trim() && text.split(',').map(str::trim).all(is_code),
    }
}
