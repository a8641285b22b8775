//! Neutron. `crud` and `list` serve every kind of object; each kind's file holds its fields and its rules.

mod addresses;
mod crud;
mod floating_ips;
mod kind;
mod list;
mod networks;
mod port_forwardings;
mod ports;
mod routers;
mod security_group_rules;
mod security_groups;
mod seed;
mod slaac;
mod subnets;
mod tags;

use std::collections::HashMap;
use std::sync::LazyLock;

use jiff::Timestamp;
use serde_json::{Value, json};

pub use self::floating_ips::FLOATING_IP;
use self::kind::Kind;
pub use self::networks::NETWORK;
pub use self::ports::PORT;
use self::routers::ROUTER;
pub use self::security_group_rules::RULE;
pub use self::security_groups::SECURITY_GROUP;
pub use self::subnets::SUBNET;
use super::call::Call;
use super::refusal::{Refusal, Result};
use super::table::Table;
use crate::sandbox::http::Reply;
use crate::sandbox::json::Object;
use crate::sandbox::settings::{Extension, Settings};

static KINDS: [&Kind; 7] = [&NETWORK, &SUBNET, &ROUTER, &PORT, &FLOATING_IP, &SECURITY_GROUP, &RULE];

const EXTENSIONS: &[(&str, Option<Extension>)] = &[
    ("allowed-address-pairs", None),
    ("binding", None),
    ("dns-integration", None),
    ("empty-string-filtering", None),
    ("expose-port-forwarding-in-fip", Some(Extension::Router)),
    ("ext-gw-mode", Some(Extension::Router)),
    ("external-net", Some(Extension::Router)),
    ("extra_dhcp_opt", None),
    ("extraroute", Some(Extension::Router)),
    ("extraroute-atomic", Some(Extension::Router)),
    ("filter-validation", None),
    ("fip-port-details", Some(Extension::Router)),
    ("floating-ip-port-forwarding", Some(Extension::Router)),
    ("net-mtu", None),
    ("network_availability_zone", None),
    ("pagination", None),
    ("port-security", Some(Extension::PortSecurity)),
    ("project-id", None),
    ("revision-if-match", Some(Extension::RevisionIfMatch)),
    ("router", Some(Extension::Router)),
    ("router_availability_zone", Some(Extension::Router)),
    ("security-group", Some(Extension::SecurityGroup)),
    ("sorting", None),
    ("standard-attr-description", Some(Extension::StandardAttrDescription)),
    ("standard-attr-revisions", None),
    ("standard-attr-tag", Some(Extension::Tags)),
    ("standard-attr-timestamp", None),
    ("stateful-security-group", Some(Extension::SecurityGroup)),
];

pub struct Neutron {
    pub now: Timestamp,
    tables: HashMap<&'static str, Table>,
    /// The router of each port that was given to one. It outlasts a change to the port's `device_id`.
    given_ports: HashMap<String, String>,
    /// A shared router port as it was before a removal, and the time until which another removal still sees that.
    racing_ports: HashMap<String, (Timestamp, Value)>,
}

impl Neutron {
    pub fn table(&self, kind: &Kind) -> &Table {
        static EMPTY: LazyLock<Table> = LazyLock::new(Table::default);
        self.tables.get(kind.plural).unwrap_or(&EMPTY)
    }

    fn table_mut(&mut self, kind: &Kind) -> &mut Table {
        self.tables.entry(kind.plural).or_default()
    }

    /// The ids of the objects whose indexed `field` is `value`.
    pub fn ids(&self, kind: &Kind, field: &'static str, value: &str) -> Vec<String> {
        self.table(kind).with(field, value).map(|object| object.text("id").into()).collect()
    }

    fn quotas(&self, project: &str, settings: &Settings) -> Reply {
        let details = KINDS.iter().map(|kind| {
            let limit = if kind.singular == FLOATING_IP.singular {
                json!(settings.address_quota)
            } else {
                settings.quota(kind.singular)
            };
            let used = self.table(kind).all().filter(|object| object["project_id"] == project).count();
            (kind.singular.to_owned(), json!({"limit": limit, "used": used, "reserved": 0}))
        });
        Reply::wrapped(200, "quota", Value::Object(details.collect()))
    }

    pub fn handle(&mut self, call: &Call, path: &[&str]) -> Result<Reply> {
        let (actor, settings) = (&call.actor, call.settings());
        let (kind, rest) = match path {
            ["extensions", alias @ ..] => return extensions(settings, alias),
            ["quotas", project, "details"] => return Ok(self.quotas(project, settings)),
            [collection, rest @ ..] => (kind_at(collection, settings)?, rest),
            [] => {
                let resources = KINDS.map(|kind| json!({"name": kind.singular, "collection": kind.plural}));
                return Ok(Reply::wrapped(200, "resources", resources));
            }
        };
        let (status, id) = match (call.method(), rest) {
            ("GET", []) => return self.list(kind, call),
            ("POST", []) if kind.plural == RULE.plural && call.json()?[kind.plural].is_array() => {
                return self.create_all(kind, call);
            }
            (_, [id, "port_forwardings", rest @ ..]) if kind.plural == FLOATING_IP.plural => {
                return self.port_forwardings(call, id, rest);
            }
            ("POST", []) => (201, self.create(kind, actor, &call.body(kind.singular)?)?),
            ("GET", [id]) => (200, id.to_string()),
            ("PUT", [id]) => {
                self.check_revision(kind, call, id)?;
                self.update(kind, actor, id, &call.body(kind.singular)?)?;
                (200, id.to_string())
            }
            ("DELETE", [id]) => {
                self.check_revision(kind, call, id)?;
                return self.delete(kind, actor.caller, id).map(|()| Reply::empty(204));
            }
            (_, [id, "tags", tag @ ..]) if kind.has("tags", settings) && kind.plural != RULE.plural => {
                return self.tags(kind, call, id, tag);
            }
            ("PUT", [id, action]) if kind.plural == ROUTER.plural => return self.router_action(call, id, action),
            _ => return Err(Refusal::no_such_path()),
        };
        Ok(Reply::wrapped(status, kind.singular, self.view(kind, call, self.find(kind, actor.caller, &id)?)))
    }

    /// Leaves out the ports that hold the address of a floating IP or a gateway, which belong to no project.
    pub fn inventory(&self) -> impl Iterator<Item = (&'static str, Vec<Value>)> {
        KINDS.iter().map(|kind| {
            let owned = self.table(kind).all().filter(|object| object.given("project_id").is_some());
            (kind.plural, owned.map(|object| self.whole(kind, object)).collect())
        })
    }
}

fn kind_at(collection: &str, settings: &Settings) -> Result<&'static Kind> {
    let mut served =
        KINDS.into_iter().filter(|kind| !kind.extension.is_some_and(|extension| settings.lacks(extension)));
    served.find(|kind| kind.plural.replace('_', "-") == collection).ok_or_else(Refusal::no_such_path)
}

fn extensions(settings: &Settings, alias: &[&str]) -> Result<Reply> {
    let mut loaded = EXTENSIONS
        .iter()
        .filter(|(_, switch)| !switch.is_some_and(|extension| settings.lacks(extension)))
        .map(|(alias, _)| json!({"alias": alias, "name": alias, "description": "", "updated": "", "links": []}));
    match alias {
        [] => Some(Reply::wrapped(200, "extensions", loaded.collect::<Value>())),
        [alias] => loaded.find(|found| found["alias"] == *alias).map(|found| Reply::wrapped(200, "extension", found)),
        _ => None,
    }
    .ok_or_else(Refusal::no_such_path)
}
