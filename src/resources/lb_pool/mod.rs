//! `steady_lb_pool`.

mod migration;

use std::collections::BTreeSet;

use async_trait::async_trait;
use serde_json::{Map, Value as Json, json};

use super::shared::{
    octavia::{
        Balanced, Child, Lineage,
        arguments::{self, choice, is_none_of, is_one_of, refuse_set, short_text, uuid},
    },
    wire::{Wire, Wired},
};
use crate::{
    engine::{Change, Value, model, optional, required, rules::Rule},
    error::{Error, Result},
    lifecycle::{Filter, Membership, Operation, State},
    openstack::{
        Id, Kind,
        octavia::{Listener, LoadBalancer, Member, Monitor, Pool, shapes},
    },
};

const PROTOCOLS: &[&str] = &["HTTP", "HTTPS", "TCP", "UDP", "SCTP", "PROXY", "PROXYV2"];
const ALGORITHMS: &[&str] = &["ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP", "SOURCE_IP_PORT"];

model! {
    /// The members among which a load balancer shares connections.
    pub struct PoolModel {
        /// The id of the listener whose default pool it is. Set this or `load_balancer_id`.
        listener_id: Id<Listener> = optional().or_computed().forces_replacement().rule(uuid()),
        /// The id of the load balancer, for a pool that listeners or policies refer to.
        load_balancer_id: Id<LoadBalancer> = optional().or_computed().forces_replacement().rule(uuid()),
        /// The protocol that it uses to reach the members.
        protocol: String = required().forces_replacement().rule(choice(PROTOCOLS)),
        /// How it picks a member. The `ovn` provider has only `SOURCE_IP_PORT`.
        algorithm: String = optional().default("ROUND_ROBIN").rule(choice(ALGORITHMS)),
        /// Its name.
        name: String = arguments::label(),
        /// A free-form description.
        description: String = arguments::label(),
        /// Its tags.
        tags: BTreeSet<String> = arguments::tags(),
        /// Whether it takes connections.
        admin_state_up: bool = optional().default(true),
        /// What keeps a client with one member.
        session_persistence: String = optional().rule(choice(&["SOURCE_IP", "HTTP_COOKIE", "APP_COOKIE"])),
        /// The application's cookie, for `APP_COOKIE`.
        cookie_name: String = short_text().rule(Rule::text("have no white space, comma, semicolon or backslash", |name| {
            !name.contains(|letter: char| letter.is_whitespace() || ",;\\".contains(letter))
        })),
        /// Whether it speaks TLS to the members.
        tls_enabled: bool = optional().default(false),
        /// The URL, in the key manager, of the certificate that it shows to members.
        tls_container_ref: String = short_text(),
        /// The URL of the authority that signs members' certificates.
        ca_tls_container_ref: String = short_text(),
        /// The URL of the list of revoked member certificates.
        crl_container_ref: String = short_text(),
        /// OpenSSL's ciphers, with colons between them. By default the cloud chooses.
        tls_ciphers: String = arguments::tls_ciphers().follows(&["tls_enabled"]),
        /// The versions of TLS. By default the cloud chooses.
        tls_versions: BTreeSet<String> = arguments::tls_versions().follows(&["tls_enabled"]),
        /// The protocols to offer over TLS, the preferred one first. By default the cloud chooses.
        alpn_protocols: Vec<String> = arguments::alpn_protocols().follows(&["tls_enabled"]),
    }
}

impl Wired for PoolModel {
    fn wire(&mut self, wire: &mut Wire) {
        wire.field("listener_id").link(&self.listener_id);
        wire.field("loadbalancer_id").link(&self.load_balancer_id);
        wire.field("protocol").create_only().constant(&mut self.protocol);
        wire.field("lb_algorithm").constant(&mut self.algorithm);
        wire.field("name").text(&mut self.name);
        wire.field("description").text(&mut self.description);
        wire.field("tags").or_empty(&mut self.tags);
        wire.field("admin_state_up").plain(&mut self.admin_state_up);
        wire.field("session_persistence").custom(self, Self::persistence, |shown: Json, pool| {
            let kind = shown["type"].as_str();
            if kind.is_none_or(|kind| !is_one_of(&pool.session_persistence, &[kind])) {
                pool.session_persistence = kind.map(str::to_owned).into();
            }
            pool.cookie_name = shown["cookie_name"].as_str().filter(|name| !name.is_empty()).map(str::to_owned).into();
        });
        wire.field("tls_enabled").or_empty(&mut self.tls_enabled);
        wire.field("tls_container_ref").clearable(&mut self.tls_container_ref);
        wire.field("ca_tls_container_ref").clearable(&mut self.ca_tls_container_ref);
        wire.field("crl_container_ref").clearable(&mut self.crl_container_ref);
        wire.field("tls_ciphers").plain(&mut self.tls_ciphers);
        wire.field("tls_versions").plain(&mut self.tls_versions);
        wire.field("alpn_protocols").plain(&mut self.alpn_protocols);
    }
}

impl PoolModel {
    fn persistence(&self) -> Option<Json> {
        let fields =
            |kind: &String| json!({ "type": kind.to_uppercase(), "cookie_name": self.cookie_name.as_ref_option() });
        Some(json!(self.session_persistence.as_ref_option().map(fields)))
    }
}

impl Balanced for PoolModel {
    type Shape = shapes::Pool;
}

#[async_trait]
impl Child for PoolModel {
    const NAME: &'static str = "steady_lb_pool";
    const HAS_CHILDREN: bool = true;

    fn filters() -> Vec<Filter<Pool>> {
        vec![
            Filter::new("load_balancer_id", "The id of its load balancer.", |each: &Pool| {
                each.ids::<LoadBalancer>("loadbalancers").pop()
            })
            .sent_as("loadbalancer_id"),
            Filter::new("protocol", "Its protocol.", |each: &Pool| each.text("protocol").map(str::to_owned)),
        ]
    }

    fn validate(&self) -> Result<()> {
        if self.listener_id.is_null() && self.load_balancer_id.is_null() {
            return Err(Error::invalid("Set `listener_id` or `load_balancer_id`."));
        }
        if is_one_of(&self.session_persistence, &["APP_COOKIE"]) && self.cookie_name.is_null() {
            return Err(Error::invalid("`APP_COOKIE` needs `cookie_name`.").at("session_persistence"));
        }
        match is_none_of(&self.session_persistence, &["APP_COOKIE"]) {
            true => refuse_set(self, &["cookie_name"], "a pool whose `session_persistence` is `APP_COOKIE`"),
            false => Ok(()),
        }
    }

    /// Terraform deletes the old pool before it updates a fleet, unless the pool has `create_before_destroy`.
    async fn plan(op: &Operation<'_>, change: &mut Change<State<Self>>) {
        let id = change.prior.as_ref().and_then(|prior| prior.record.id.clone().as_option());
        let Some(id) = id.filter(|_| !change.replacing.is_empty()) else { return };
        let members = op.members().list(vec![("pool_id", id)]).await.unwrap_or_default();
        if members.iter().flat_map(Kind::tags).any(|tag| tag.starts_with(Membership::TAG)) {
            op.warn(
                "A fleet has members in the pool that is replaced",
                "This works if the pool has `create_before_destroy` and `load_balancer_id` in place of `listener_id`, \
                 and the listener names it in `default_pool_id`. If that is so, go ahead.\n\n\
                 Otherwise the apply deletes the pool's health monitor and then fails, because Steady deletes no pool \
                 that still has members. Make those changes first, in an apply of their own. They replace nothing.",
            );
        }
    }

    async fn lineage(&self, op: &Operation<'_>) -> Result<Lineage> {
        match self.load_balancer_id.as_ref_option() {
            Some(balancer) => Ok(Lineage::in_balancer(balancer)),
            None => Lineage::in_listener(op, &self.listener_id).await,
        }
    }

    /// `listeners` has each that shares the pool, or whose policy redirects to it.
    async fn read_links(&mut self, op: &Operation<'_>, pool: &Pool) -> Result<()> {
        self.load_balancer_id = pool.ids("loadbalancers").pop().into();
        let listeners = BTreeSet::from_iter(pool.ids("listeners"));
        if self.listener_id.iter().any(|held| listeners.contains(held)) {
            return Ok(());
        }
        self.listener_id = Value::Null;
        for id in listeners {
            if op
                .listeners()
                .find(&id)
                .await?
                .is_some_and(|listener| listener.text("default_pool_id") == Some(&pool.id))
            {
                self.listener_id = id.into();
                break;
            }
        }
        Ok(())
    }

    fn children(pool: &Pool) -> Vec<(&'static str, String)> {
        let members = pool.ids::<Member>("members").into_iter();
        let members = members.map(|id| (Member::LOCATION.noun, Id::<Member>::beneath(&pool.id, &id).to_string()));
        members.chain(pool.text("healthmonitor_id").map(|id| (Monitor::LOCATION.noun, id.to_owned()))).collect()
    }

    /// An update gives a pool the cloud's ciphers and versions only for a null.
    async fn field_overrides(&self, _: &Operation<'_>, prior: Option<(&Id<Pool>, &Self)>) -> Result<Map<String, Json>> {
        let open = [("tls_ciphers", self.tls_ciphers.is_unknown()), ("tls_versions", self.tls_versions.is_unknown())];
        let open =
            open.into_iter().filter(|(_, is_open)| *is_open && prior.is_some() && self.tls_enabled.contains(&true));
        Ok(open.map(|(name, _)| (name.to_owned(), Json::Null)).collect())
    }

    async fn conflicting(&self, op: &Operation<'_>) -> Result<Option<String>> {
        let Some(listener) = self.listener_id.as_ref_option() else { return Ok(None) };
        Ok(op.listeners().existing(listener).await?.text("default_pool_id").map(Into::into))
    }
}
