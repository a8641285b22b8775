//! Pools.

use serde_json::{Value, json};

use super::kind::Access::{Create, Needed, Required, Write};
use super::kind::Shape::{Flag, Id, Ip, List, OneOf, Record, Text};
use super::kind::{Change, FROM_ZERO, Field, Kind, TEXT, invalid, is_among};
use super::tree::{Node, Tree};
use super::{BALANCER, LISTENER, Octavia, listeners, tls};
use crate::sandbox::cloud::refusal::{Refusal, Result, refuse};
use crate::sandbox::json::Object;

const PERSISTENCE: &[Field] = &[
    ("type", OneOf("SOURCE_IP HTTP_COOKIE APP_COOKIE"), Needed),
    ("cookie_name", TEXT, Write),
    ("persistence_timeout", FROM_ZERO, Write),
    ("persistence_granularity", Ip, Write),
];

pub static POOL: Kind = Kind {
    singular: "pool",
    plural: "pools",
    title: "Pool",
    quota: "pool",
    parent: Some((&BALANCER, "loadbalancer_id")),
    fields: &[
        ("name", TEXT, Write),
        ("description", TEXT, Write),
        ("loadbalancer_id", Id, Create),
        ("listener_id", Id, Create),
        ("protocol", OneOf("TCP HTTP HTTPS PROXY PROXYV2 UDP SCTP"), Required),
        ("lb_algorithm", OneOf("ROUND_ROBIN LEAST_CONNECTIONS SOURCE_IP SOURCE_IP_PORT"), Needed),
        ("session_persistence", Record(PERSISTENCE), Write),
        ("tls_enabled", Flag, Write),
        ("tls_container_ref", TEXT, Write),
        ("ca_tls_container_ref", TEXT, Write),
        ("crl_container_ref", TEXT, Write),
        ("tls_ciphers", Text(2048), Write),
        ("tls_versions", List(&Text(32)), Write),
        ("alpn_protocols", List(&TEXT), Write),
    ],
    defaults: || json!({"name": "", "description": "", "tls_enabled": false}),
    admit,
    place,
};

/// For a create that names only a listener. Octavia does not check that the listener exists, and breaks.
pub fn balancer_of_listener<'a>(octavia: &'a Octavia, given: &Value) -> Result<&'a str> {
    let id = given
        .given("listener_id")
        .ok_or_else(|| invalid("Must provide at least one of: loadbalancer_id, listener_id"))?;
    let found = octavia.lookup(&LISTENER, id).map(|(tree, _)| tree.id());
    found.map_err(|_| Refusal::new(500, "'NoneType' object has no attribute 'load_balancer_id'"))
}

pub fn carries_datagrams(pool: &Value) -> bool {
    is_among(pool.text("protocol"), "UDP SCTP")
}

fn admit(change: &Change, pool: &mut Value) -> Result<()> {
    if let Some(id) = change.given.given("listener_id") {
        let listener = &change.tree.get(&LISTENER, id).ok_or_else(|| LISTENER.missing(id))?.row;
        listeners::check_pool(listener, pool)?;
        if listener.given("default_pool_id").is_some() {
            refuse!(409, "This listener already has a default pool");
        }
    }
    if let Some((old, persistence)) = change.old.zip(pool.get_mut("session_persistence"))
        && persistence["type"].is_null()
    {
        persistence.set("type", old["session_persistence"]["type"].clone());
    }
    check_persistence(pool).map_err(invalid)?;
    if pool.given("crl_container_ref").is_some() && pool.given("ca_tls_container_ref").is_none() {
        return Err(invalid("A CA certificate reference is required to specify a revocation list."));
    }
    let speaks_tls = pool.flag("tls_enabled");
    tls::admit(change, pool, speaks_tls, &["tls_ciphers", "tls_versions"])
}

fn place(tree: &mut Tree, change: &Change, pool: &mut Node) -> Result<()> {
    if let Some(listener) = change.given.given("listener_id") {
        tree.set(listener, "default_pool_id", pool.id());
        tree.mark(listener, "PENDING_UPDATE");
    }
    Ok(())
}

fn check_persistence(pool: &Value) -> std::result::Result<(), &'static str> {
    let persistence = &pool["session_persistence"];
    let (kind, cookie) = (persistence.text("type"), persistence.given("cookie_name"));
    let has_datagram_options = persistence.number("persistence_timeout").is_some_and(|seconds| seconds > 0)
        || persistence.given("persistence_granularity").is_some();
    let is_separator = |c: char| c <= ' ' || "\"(),/:;<=>?@[\\]{}".contains(c);
    match (kind, cookie) {
        _ if persistence.is_null() => Ok(()),
        ("", _) => Err("Invalid session_persistence provided."),
        ("HTTP_COOKIE" | "APP_COOKIE", _) if carries_datagrams(pool) => {
            Err("Session persistence by cookie is not supported for UDP/SCTP protocol pools.")
        }
        _ if has_datagram_options && !carries_datagrams(pool) => {
            Err("persistence_timeout and persistence_granularity is only for UDP and SCTP protocol pools.")
        }
        ("APP_COOKIE", None) => {
            Err("Field \"cookie_name\" must be specified when using the \"APP_COOKIE\" session persistence type.")
        }
        ("APP_COOKIE", Some(name)) if name.contains(is_separator) => Err("Supplied \"cookie_name\" is invalid."),
        ("APP_COOKIE", _) | (_, None) => Ok(()),
        _ => Err("Field \"cookie_name\" can only be specified with session persistence of type \"APP_COOKIE\"."),
    }
}
