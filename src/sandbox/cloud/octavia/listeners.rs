//! Listeners.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::kind::Access::{Required, Write};
use super::kind::Shape::{Cidr, Flag, Id, List, Map, Number, OneOf, Text};
use super::kind::{Change, FROM_ZERO, Kind, PORT_NUMBER, Shape, TEXT, invalid, invalid_option, is_among};
use super::tree::{Node, Tree};
use super::{BALANCER, POOL, tls};
use crate::sandbox::cloud::refusal::{Result, refuse};
use crate::sandbox::json::Object;

const TIMEOUT: Shape = Number(0, 2_073_600_000);
const HEADERS: &str = "X-Forwarded-For X-Forwarded-Port X-Forwarded-Proto";
const TLS_HEADERS: &str = "X-SSL-Client-Verify X-SSL-Client-Has-Cert X-SSL-Client-DN X-SSL-Client-CN X-SSL-Issuer \
                           X-SSL-Client-SHA1 X-SSL-Client-Not-Before X-SSL-Client-Not-After";

pub static LISTENER: Kind = Kind {
    singular: "listener",
    plural: "listeners",
    title: "Listener",
    quota: "listener",
    parent: Some((&BALANCER, "loadbalancer_id")),
    fields: &[
        ("name", TEXT, Write),
        ("description", TEXT, Write),
        ("loadbalancer_id", Id, Required),
        ("protocol", OneOf("TCP HTTP HTTPS TERMINATED_HTTPS UDP SCTP PROMETHEUS"), Required),
        ("protocol_port", PORT_NUMBER, Required),
        ("connection_limit", Number(-1, i32::MAX as i64), Write),
        ("default_pool_id", Id, Write),
        ("insert_headers", Map, Write),
        ("allowed_cidrs", List(&Cidr), Write),
        ("timeout_client_data", TIMEOUT, Write),
        ("timeout_member_connect", TIMEOUT, Write),
        ("timeout_member_data", TIMEOUT, Write),
        ("timeout_tcp_inspect", TIMEOUT, Write),
        ("default_tls_container_ref", TEXT, Write),
        ("sni_container_refs", List(&TEXT), Write),
        ("client_ca_tls_container_ref", TEXT, Write),
        ("client_crl_container_ref", TEXT, Write),
        ("client_authentication", OneOf("NONE OPTIONAL MANDATORY"), Write),
        ("tls_ciphers", Text(2048), Write),
        ("tls_versions", List(&Text(32)), Write),
        ("alpn_protocols", List(&TEXT), Write),
        ("hsts_max_age", FROM_ZERO, Write),
        ("hsts_include_subdomains", Flag, Write),
        ("hsts_preload", Flag, Write),
    ],
    defaults: || {
        json!({
            "name": "", "description": "", "connection_limit": -1, "insert_headers": {}, "sni_container_refs": [],
            "timeout_client_data": 50000, "timeout_member_connect": 5000, "timeout_member_data": 50000,
            "timeout_tcp_inspect": 0, "client_authentication": "NONE", "hsts_include_subdomains": false,
            "hsts_preload": false,
        })
    },
    admit,
    place,
};

fn admit(change: &Change, listener: &mut Value) -> Result<()> {
    if let Some(id) = change.given.given("default_pool_id") {
        check_pool(listener, &change.tree.get(&POOL, id).ok_or_else(|| POOL.missing(id))?.row)?;
    }
    check_headers(listener)?;
    check_certificates(listener)?;
    let terminates = listener["protocol"] == "TERMINATED_HTTPS";
    tls::admit(change, listener, terminates, &["tls_ciphers", "tls_versions", "alpn_protocols"])?;
    let has_age = !listener["hsts_max_age"].is_null();
    let has_options = |row: &Value| row.flag("hsts_include_subdomains") || row.flag("hsts_preload");
    if has_options(change.given) && !has_age {
        return Err(invalid(
            "hsts_include_subdomains and hsts_preload only make sense if hsts_max_age is set as well.",
        ));
    }
    if has_age && !terminates {
        return Err(invalid("The HSTS feature can only be used for listeners using the TERMINATED_HTTPS protocol."));
    }
    let cidrs: BTreeSet<_> = listener.strings("allowed_cidrs").map(String::from).collect();
    check_cidrs(&change.tree.root().row, &cidrs)?;
    listener.set("allowed_cidrs", Some(Vec::from_iter(cidrs)).filter(|cidrs| !cidrs.is_empty()));
    Ok(())
}

fn place(tree: &mut Tree, _: &Change, listener: &mut Node) -> Result<()> {
    let socket = |node: &Node| {
        let protocol = Some(node.row.text("protocol").to_owned()).filter(|protocol| is_among(protocol, "UDP SCTP"));
        (protocol, node.row.number("protocol_port"))
    };
    if let Some(rival) =
        tree.all(&LISTENER).find(|other| other.id() != listener.id() && socket(other) == socket(listener))
    {
        refuse!(
            409,
            "Another Listener on this Load Balancer is already using protocol {} and protocol_port {}",
            rival.row.text("protocol"),
            rival.row["protocol_port"]
        );
    }
    Ok(())
}

pub fn check_pool(listener: &Value, pool: &Value) -> Result<()> {
    let (protocol, behind) = (listener.text("protocol"), pool.text("protocol"));
    let fitting = match protocol {
        "PROMETHEUS" => refuse!(400, "Protocol PROMETHEUS listeners cannot have child objects."),
        "TCP" => "HTTP HTTPS TCP PROXY PROXYV2",
        "HTTPS" => "HTTPS TCP PROXY PROXYV2",
        "HTTP" | "TERMINATED_HTTPS" => "HTTP PROXY PROXYV2",
        same => same,
    };
    if !is_among(behind, fitting) {
        return Err(invalid(format!(
            "The pool protocol '{behind}' is invalid while the listener protocol is '{protocol}'."
        )));
    }
    Ok(())
}

fn check_headers(listener: &Value) -> Result<()> {
    let protocol = listener.text("protocol");
    let is_allowed = |header: &str| match protocol {
        "HTTP" => is_among(header, HEADERS),
        "TERMINATED_HTTPS" => is_among(header, HEADERS) || is_among(header, TLS_HEADERS),
        _ => false,
    };
    let refused = listener["insert_headers"].fields().find(|(header, _)| !is_allowed(header));
    refused.map_or(Ok(()), |(header, _)| Err(invalid_option(header, format!("a {protocol} protocol listener."))))
}

fn check_certificates(listener: &Value) -> Result<()> {
    let protocol = listener.text("protocol");
    let has = |field| listener.given(field).is_some();
    let has_certificate = has("default_tls_container_ref") || !listener.list("sni_container_refs").is_empty();
    let has_ca = has("client_ca_tls_container_ref");
    let fault = if has_certificate && !is_among(protocol, "TERMINATED_HTTPS PROMETHEUS") {
        format!("Certificate container references are not allowed on {protocol} protocol listeners.")
    } else if !has_certificate && (has_ca || protocol == "TERMINATED_HTTPS") {
        format!("An SNI or default certificate container reference must be provided for {protocol} protocol listeners.")
    } else if !has_ca && (listener["client_authentication"] != "NONE" || has("client_crl_container_ref")) {
        "Client authentication requires a client CA container reference.".into()
    } else {
        return Ok(());
    };
    Err(invalid(fault))
}

fn check_cidrs(balancer: &Value, cidrs: &BTreeSet<String>) -> Result<()> {
    if !cidrs.is_empty() && !balancer.list("vip_sg_ids").is_empty() {
        return Err(invalid("Allowed CIDRs are not allowed when using custom VIP Security Groups."));
    }
    let more = balancer.list("additional_vips").iter().map(|vip| vip.text("ip_address"));
    let vips: Vec<_> = more.chain([balancer.text("vip_address")]).collect();
    match cidrs.iter().find(|cidr| vips.iter().all(|vip| vip.contains(':') != cidr.contains(':'))) {
        Some(cidr) => Err(invalid(format!("CIDR {cidr} IP version incompatible with all VIPs {vips:?} IP version."))),
        None => Ok(()),
    }
}
