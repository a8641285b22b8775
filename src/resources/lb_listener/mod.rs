//! `steady_lb_listener`.

mod migration;

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;

use super::shared::{
    octavia::{
        Balanced, Child, Lineage,
        arguments::{self, at_least, choice, is_none_of, is_one_of, refuse_set, short_text},
    },
    spelling::is_ip_or_cidr,
    wire::{Wire, Wired},
};
use crate::{
    engine::{Dynamic, Value, model, optional, required, rules},
    error::{Error, Result},
    lifecycle::{Filter, Operation, known},
    openstack::{
        Id, Kind,
        neutron::parse_prefix,
        octavia::{Listener, LoadBalancer, Policy, Pool, shapes},
    },
};

const PROTOCOLS: &[&str] = &["HTTP", "HTTPS", "TERMINATED_HTTPS", "TCP", "UDP", "SCTP", "PROMETHEUS"];

model! {
    /// A port on which a load balancer takes connections.
    pub struct ListenerModel {
        /// The id of the load balancer.
        load_balancer_id: Id<LoadBalancer> = arguments::parent(),
        /// The protocol. `HTTPS` passes TLS through, and `TERMINATED_HTTPS` ends it at the balancer.
        protocol: String = required().forces_replacement().rule(choice(PROTOCOLS)),
        /// The port.
        port: i64 = required().forces_replacement().rule(arguments::port_number()),
        /// Its name.
        name: String = arguments::label(),
        /// A free-form description.
        description: String = arguments::label(),
        /// Its tags.
        tags: BTreeSet<String> = arguments::tags(),
        /// Whether it takes connections.
        admin_state_up: bool = optional().default(true),
        /// The pool for requests that no policy redirects, or `""` for none. If you leave it out, the current value
        /// stays, such as a pool that names this listener.
        default_pool_id: Id<Pool> = optional().or_computed(),
        /// The most connections at a time, or -1 for any number.
        connection_limit: i64 = optional().default(Dynamic::Number(-1.0)).rule(at_least(-1.0)),
        /// The networks that may connect. If it is empty, all may.
        allowed_cidrs: BTreeSet<String> = optional().default_empty_set().rule(is_ip_or_cidr().for_each_element()),
        /// Headers to add to each request, such as `{ X-Forwarded-For = "true" }`.
        insert_headers: BTreeMap<String, String> = optional().default_empty_map(),
        /// How long a client may be silent, in milliseconds. By default the cloud chooses.
        timeout_client_data: i64 = optional().or_computed().rule(at_least(0.0)),
        /// How long a member may take to accept a connection, in milliseconds. By default the cloud chooses.
        timeout_member_connect: i64 = optional().or_computed().rule(at_least(0.0)),
        /// How long a member may be silent, in milliseconds. By default the cloud chooses.
        timeout_member_data: i64 = optional().or_computed().rule(at_least(0.0)),
        /// How long to wait for more packets to inspect, in milliseconds. By default the cloud chooses.
        timeout_tcp_inspect: i64 = optional().or_computed().rule(at_least(0.0)),
        /// The URL of the certificate in the key manager, for `TERMINATED_HTTPS`.
        default_tls_container_ref: String = short_text(),
        /// The URLs of more certificates, chosen by the name that a client asks for.
        sni_container_refs: BTreeSet<String> = optional().default_empty_set().rule(rules::not_empty().for_each_element()),
        /// Whether clients have to show a certificate.
        client_authentication: String = optional().default("NONE").rule(choice(&["NONE", "OPTIONAL", "MANDATORY"])),
        /// The URL of the authority that signs clients' certificates.
        client_ca_tls_container_ref: String = short_text(),
        /// The URL of the list of revoked client certificates.
        client_crl_container_ref: String = short_text(),
        /// OpenSSL's ciphers, with colons between them. By default the cloud chooses.
        tls_ciphers: String = arguments::tls_ciphers(),
        /// The versions of TLS. By default the cloud chooses.
        tls_versions: BTreeSet<String> = arguments::tls_versions(),
        /// The protocols to offer over TLS, the preferred one first. By default the cloud chooses.
        alpn_protocols: Vec<String> = arguments::alpn_protocols(),
        /// How many seconds browsers should use only HTTPS (HSTS).
        hsts_max_age: i64 = optional().rule(at_least(0.0)),
        /// Whether HSTS covers subdomains too.
        hsts_include_subdomains: bool = optional().default(false),
        /// Whether the site may be put on browsers' HSTS preload lists.
        hsts_preload: bool = optional().default(false),
    }
}

impl Wired for ListenerModel {
    fn wire(&mut self, wire: &mut Wire) {
        wire.field("loadbalancer_id").link(&self.load_balancer_id);
        wire.field("protocol").create_only().constant(&mut self.protocol);
        wire.field("protocol_port").create_only().plain(&mut self.port);
        wire.field("name").text(&mut self.name);
        wire.field("description").text(&mut self.description);
        wire.field("tags").or_empty(&mut self.tags);
        wire.field("admin_state_up").plain(&mut self.admin_state_up);
        wire.field("default_pool_id").id_or_none(&mut self.default_pool_id);
        wire.field("connection_limit").plain(&mut self.connection_limit);
        let prefixes = |all: &BTreeSet<String>| {
            BTreeSet::from_iter(all.iter().filter_map(|text| Some(parse_prefix(text)?.to_string())))
        };
        wire.field("allowed_cidrs").spelled(&mut self.allowed_cidrs, prefixes, |shown| shown);
        wire.field("insert_headers").or_empty(&mut self.insert_headers);
        wire.field("timeout_client_data").plain(&mut self.timeout_client_data);
        wire.field("timeout_member_connect").plain(&mut self.timeout_member_connect);
        wire.field("timeout_member_data").plain(&mut self.timeout_member_data);
        wire.field("timeout_tcp_inspect").plain(&mut self.timeout_tcp_inspect);
        wire.field("default_tls_container_ref").clearable(&mut self.default_tls_container_ref);
        wire.field("sni_container_refs").or_empty(&mut self.sni_container_refs);
        wire.field("client_authentication").constant(&mut self.client_authentication);
        wire.field("client_ca_tls_container_ref").clearable(&mut self.client_ca_tls_container_ref);
        wire.field("client_crl_container_ref").clearable(&mut self.client_crl_container_ref);
        wire.field("tls_ciphers").plain(&mut self.tls_ciphers);
        wire.field("tls_versions").plain(&mut self.tls_versions);
        wire.field("alpn_protocols").plain(&mut self.alpn_protocols);
        wire.field("hsts_max_age").clearable(&mut self.hsts_max_age);
        wire.field("hsts_include_subdomains").or_empty(&mut self.hsts_include_subdomains);
        wire.field("hsts_preload").or_empty(&mut self.hsts_preload);
    }
}

impl Balanced for ListenerModel {
    type Shape = shapes::Listener;
    const SHIFTING: &'static [&'static str] = &["default_pool_id"];
}

#[async_trait]
impl Child for ListenerModel {
    const NAME: &'static str = "steady_lb_listener";
    const HAS_CHILDREN: bool = true;

    fn filters() -> Vec<Filter<Listener>> {
        vec![
            Filter::new("load_balancer_id", "The id of its load balancer.", |each: &Listener| {
                each.ids::<LoadBalancer>("loadbalancers").pop()
            })
            .sent_as("loadbalancer_id"),
            Filter::new("protocol", "Its protocol.", |each: &Listener| each.text("protocol").map(str::to_owned)),
            Filter::new("port", "Its port.", |each: &Listener| each.number("protocol_port")),
        ]
    }

    fn validate(&self) -> Result<()> {
        let mut checks = Vec::new();
        if is_none_of(&self.protocol, &["TERMINATED_HTTPS", "PROMETHEUS"]) {
            let tls =
                ["default_tls_container_ref", "sni_container_refs", "client_ca_tls_container_ref", "hsts_max_age"];
            checks.push(refuse_set(self, &tls, "a listener whose `protocol` is `TERMINATED_HTTPS`"));
        }
        if is_none_of(&self.protocol, &["HTTP", "TERMINATED_HTTPS"]) {
            checks.push(refuse_set(
                self,
                &["insert_headers"],
                "a listener whose `protocol` is `HTTP` or `TERMINATED_HTTPS`",
            ));
        }
        if is_one_of(&self.client_authentication, &["OPTIONAL", "MANDATORY"])
            && self.client_ca_tls_container_ref.is_null()
        {
            let message = "Checking clients' certificates needs `client_ca_tls_container_ref`.";
            checks.push(Err(Error::invalid(message).at("client_authentication")));
        }
        if self.hsts_max_age.is_null() {
            checks.push(refuse_set(
                self,
                &["hsts_include_subdomains", "hsts_preload"],
                "a listener that has `hsts_max_age`",
            ));
        }
        let has_no_more =
            matches!(&self.sni_container_refs, Value::Null) || self.sni_container_refs.contains(&BTreeSet::new());
        if is_one_of(&self.protocol, &["TERMINATED_HTTPS"]) && self.default_tls_container_ref.is_null() && has_no_more {
            checks.push(Err(Error::invalid("`TERMINATED_HTTPS` needs `default_tls_container_ref`.").at("protocol")));
        }
        Error::all(checks)
    }

    async fn lineage(&self, _: &Operation<'_>) -> Result<Lineage> {
        known(&self.load_balancer_id).map(Lineage::in_balancer)
    }

    async fn read_links(&mut self, _: &Operation<'_>, listener: &Listener) -> Result<()> {
        self.load_balancer_id = listener.ids("loadbalancers").pop().into();
        Ok(())
    }

    fn children(listener: &Listener) -> Vec<(&'static str, String)> {
        listener.ids::<Policy>("l7policies").iter().map(|id| (Policy::LOCATION.noun, id.to_string())).collect()
    }

    async fn conflicting(&self, op: &Operation<'_>) -> Result<Option<String>> {
        let all =
            op.listeners().list_own(vec![("loadbalancer_id", known(&self.load_balancer_id)?.to_string())]).await?;
        let is_udp = is_one_of(&self.protocol, &["UDP"]);
        let mut rivals = all.into_iter().filter(|other| (other.text("protocol") == Some("UDP")) == is_udp);
        Ok(rivals
            .find(|other| other.number("protocol_port") == self.port.as_option())
            .map(|other| other.id.to_string()))
    }
}
