//! Objects as the API shows them, with the ids of their neighbours.

use serde_json::{Value, json};

use super::kind::Kind;
use super::tree::{Node, Tree};
use super::{LISTENER, MEMBER, MONITOR, POLICY, POOL, RULE};
use crate::sandbox::json::Object;
use crate::sandbox::settings::Settings;

impl Tree {
    pub fn view(&self, node: &Node, settings: &Settings) -> Value {
        let (id, mut row) = (node.id(), node.row.clone());
        let (parent, children) = (json!([{"id": node.parent}]), |kind| ids(self.children(kind, id)));
        if node.kind != &POLICY {
            row.keep(|field| !["loadbalancer_id", "listener_id", "pool_id", "request_sriov"].contains(&field));
        }
        row.merge(match node.kind.singular {
            "loadbalancer" => json!({"listeners": children(&LISTENER), "pools": children(&POOL)}),
            "listener" => json!({"loadbalancers": parent, "l7policies": children(&POLICY)}),
            "pool" => json!({
                "loadbalancers": parent, "members": children(&MEMBER),
                "listeners": ids(self.all(&LISTENER).filter(|listener| self.feeds(listener, id))),
            }),
            "healthmonitor" => json!({"pools": parent}),
            "l7policy" => json!({"rules": children(&RULE)}),
            "member" if fails_its_check(&row, settings) => json!({"operating_status": "ERROR"}),
            _ => json!({}),
        });
        if let Some(monitor) = self.children(&MONITOR, id).next() {
            row.set("healthmonitor_id", monitor.id());
        }
        row
    }

    /// The status tree, which has only the pools that a listener feeds.
    pub fn statuses(&self, settings: &Settings) -> Value {
        let summary = |node: &Node, more: &[&str], below: Value| {
            let mut row = self.view(node, settings);
            row.keep(|field| {
                ["id", "name", "operating_status", "provisioning_status"].contains(&field) || more.contains(&field)
            });
            row.merge(below);
            row
        };
        let leaves = |kind: &Kind, pool: &Node, more: &[&str]| -> Vec<_> {
            self.children(kind, pool.id()).map(|node| summary(node, more, Value::Null)).collect()
        };
        let pool = |pool: &Node| {
            let mut row = summary(pool, &[], json!({"members": leaves(&MEMBER, pool, &["address", "protocol_port"])}));
            if let Some(monitor) = leaves(&MONITOR, pool, &["type"]).pop() {
                row.set("health_monitor", monitor);
            }
            row
        };
        let listener = |listener: &Node| {
            let pools: Value = self.all(&POOL).filter(|pool| self.feeds(listener, pool.id())).map(pool).collect();
            summary(listener, &[], json!({"pools": pools}))
        };
        summary(self.root(), &[], json!({"listeners": self.all(&LISTENER).map(listener).collect::<Value>()}))
    }
}

fn ids<'a>(nodes: impl Iterator<Item = &'a Node>) -> Value {
    nodes.map(|node| json!({"id": node.id()})).collect()
}

fn fails_its_check(member: &Value, settings: &Settings) -> bool {
    let is_named = |failing: &String| failing == "*" || member["address"] == **failing;
    member["operating_status"] == "ONLINE" && settings.failing_members.iter().any(is_named)
}
