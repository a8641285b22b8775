//! `steady_lb_monitor`.

mod migration;

use std::collections::BTreeSet;

use async_trait::async_trait;
use regex::Regex;

use super::shared::{
    octavia::{
        Balanced, Child, Lineage,
        arguments::{self, at_least, choice, is_none_of, refuse_set, short_text},
    },
    wire::{Wire, Wired},
};
use crate::{
    engine::{
        Dynamic, model, optional, required,
        rules::{self, Rule},
    },
    error::Result,
    lifecycle::{Filter, Operation, known},
    openstack::{
        Id,
        octavia::{Monitor, Pool, shapes},
    },
};

const TYPES: &[&str] = &["HTTP", "HTTPS", "TCP", "PING", "TLS-HELLO", "UDP-CONNECT", "SCTP"];
const METHODS: &[&str] = &["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "CONNECT"];

model! {
    /// Checks the members of a pool, so that those which are down get no connections.
    pub struct MonitorModel {
        /// The id of the pool. It can have one monitor.
        pool_id: Id<Pool> = arguments::parent(),
        /// The kind of health check.
        r#type: String = required().forces_replacement().rule(choice(TYPES)),
        /// The seconds between two checks.
        delay: i64 = optional().default(Dynamic::Number(5.0)).rule(at_least(0.0)),
        /// The seconds that a check may take.
        timeout: i64 = optional().default(Dynamic::Number(3.0)).rule(at_least(0.0)),
        /// How many checks must pass before a member counts as up.
        max_retries: i64 = optional().default(Dynamic::Number(3.0)).rule(rules::between(1.0, 10.0)),
        /// How many checks must fail before a member counts as down.
        max_retries_down: i64 = optional().default(Dynamic::Number(3.0)).rule(rules::between(1.0, 10.0)),
        /// Its name.
        name: String = arguments::label(),
        /// Its tags.
        tags: BTreeSet<String> = arguments::tags(),
        /// Whether the monitor is enabled.
        admin_state_up: bool = optional().default(true),
        /// The path to ask for. If you leave it out, the current value stays, which starts as `/`.
        url_path: String = optional().or_computed().rule(Rule::text("begin with a slash, and have no white space", |path| {
            path.starts_with('/') && !path.contains(char::is_whitespace)
        })),
        /// The request's method. If you leave it out, the current value stays, which starts as `GET`.
        http_method: String = optional().or_computed().rule(choice(METHODS)),
        /// The statuses of a healthy member. If you leave it out, the current value stays, which starts as `200`.
        expected_codes: String = optional().or_computed().rule(Rule::text("be like `200`, `200,204` or `200-204`", |codes| {
            Regex::new(r"^([0-9]{3}( *, *[0-9]{3})*|[0-9]{3}-[0-9]{3})$").is_ok_and(|form| form.is_match(codes))
        })),
        /// The version of HTTP. Defaults to 1.0.
        http_version: f64 = optional().rule(Rule::new("be 1.0 or 1.1", |value| match value.as_number() {
            Some(number) if ![1.0, 1.1].contains(&number) => Err(format!("got {number}")),
            _ => Ok(()),
        })),
        /// The request's `Host` header. It needs `http_version = 1.1`.
        domain_name: String = short_text(),
    }
}

impl Wired for MonitorModel {
    fn wire(&mut self, wire: &mut Wire) {
        wire.field("pool_id").link(&self.pool_id);
        wire.field("type").create_only().constant(&mut self.r#type);
        wire.field("delay").plain(&mut self.delay);
        wire.field("timeout").plain(&mut self.timeout);
        wire.field("max_retries").plain(&mut self.max_retries);
        wire.field("max_retries_down").plain(&mut self.max_retries_down);
        wire.field("name").text(&mut self.name);
        wire.field("tags").or_empty(&mut self.tags);
        wire.field("admin_state_up").plain(&mut self.admin_state_up);
        wire.field("url_path").plain(&mut self.url_path);
        wire.field("http_method").constant(&mut self.http_method);
        wire.field("expected_codes").plain(&mut self.expected_codes);
        wire.field("http_version").clearable(&mut self.http_version);
        wire.field("domain_name").clearable(&mut self.domain_name);
    }
}

impl Balanced for MonitorModel {
    type Shape = shapes::Monitor;
    const CLEARED_FIRST: &'static [&'static str] = &["domain_name"];
}

#[async_trait]
impl Child for MonitorModel {
    const NAME: &'static str = "steady_lb_monitor";

    fn filters() -> Vec<Filter<Monitor>> {
        vec![
            Filter::new("pool_id", "The id of its pool.", |each: &Monitor| each.ids::<Pool>("pools").pop())
                .sent_as("pool_id"),
            Filter::new("type", "How it checks.", |each: &Monitor| each.text("type").map(str::to_owned)),
        ]
    }

    fn validate(&self) -> Result<()> {
        if is_none_of(&self.r#type, &["HTTP", "HTTPS"]) {
            let names = ["url_path", "http_method", "expected_codes", "http_version", "domain_name"];
            return refuse_set(self, &names, "a monitor whose `type` is `HTTP` or `HTTPS`");
        }
        match self.http_version.is_unknown() || self.http_version.contains(&1.1) {
            true => Ok(()),
            false => refuse_set(self, &["domain_name"], "a monitor with `http_version = 1.1`"),
        }
    }

    async fn lineage(&self, op: &Operation<'_>) -> Result<Lineage> {
        Lineage::in_pool(op, &self.pool_id).await
    }

    async fn read_links(&mut self, _: &Operation<'_>, monitor: &Monitor) -> Result<()> {
        self.pool_id = monitor.ids("pools").pop().into();
        Ok(())
    }

    async fn conflicting(&self, op: &Operation<'_>) -> Result<Option<String>> {
        Ok(op.pools().existing(known(&self.pool_id)?).await?.text("healthmonitor_id").map(Into::into))
    }
}
