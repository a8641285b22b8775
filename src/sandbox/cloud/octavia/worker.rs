//! The work that follows a write, at whose end the load balancer is unlocked.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::kind::timestamp;
use super::tree::{Node, Tree};
use super::{BALANCER, LISTENER, MEMBER, MONITOR, policies};
use crate::sandbox::cloud::Mishap;
use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::region::Region;
use crate::sandbox::json::Object;

const FAIL_BUILD: &str = "fail_build";

pub fn start(region: &mut Region, call: &Call, tree: Tree) {
    let (id, mishap, settings) = (tree.id().to_owned(), call.mishap, call.settings());
    let is_new = tree.root().status() == "PENDING_CREATE";
    region.octavia.store(tree);
    let time = if is_new { settings.load_balancer_build_time() } else { settings.load_balancer_change_time() };
    region.after(time, move |region| finish(region, &id, mishap));
}

fn finish(region: &mut Region, id: &str, mishap: Option<Mishap>) {
    let Some(tree) = region.octavia.trees.get_mut(id) else { return };
    let fails = mishap == Some(Mishap::FailAction);
    if !fails {
        remove_deleted(tree);
    }
    if tree.is_deleted() {
        if tree.owns_port {
            region.neutron.remove_port(tree.root().row.text("vip_port_id"));
        }
        return;
    }
    let monitored: HashSet<_> = tree.all(&MONITOR).map(|monitor| monitor.parent.clone()).collect();
    for node in tree.nodes.iter_mut().filter(|node| node.status() != "ERROR") {
        let outcome = outcome(node, mishap, monitored.contains(&node.parent));
        if outcome.fields().any(|(field, value)| node.row[field] != *value) {
            node.row.merge(outcome);
            node.row.set("updated_at", timestamp(region.now));
        }
    }
}

fn outcome(node: &Node, mishap: Option<Mishap>, is_monitored: bool) -> Value {
    let is_doomed = node.row["name"] == FAIL_BUILD || node.row.strings("tags").any(|tag| tag == FAIL_BUILD);
    let fails = match (node.status(), mishap) {
        ("PENDING_CREATE", _) => is_doomed || matches!(mishap, Some(Mishap::FailBuild | Mishap::FailAction)),
        // A delete that worked has left nothing to mark.
        ("PENDING_DELETE", _) => true,
        (_, mishap) => node.kind == &BALANCER && mishap == Some(Mishap::FailAction),
    };
    let operating = match node.row.flag("admin_state_up") && !fails {
        false => "OFFLINE",
        true if node.kind == &MEMBER && !is_monitored => "NO_MONITOR",
        true => "ONLINE",
    };
    json!({"provisioning_status": if fails { "ERROR" } else { "ACTIVE" }, "operating_status": operating})
}

fn remove_deleted(tree: &mut Tree) {
    let mut gone = HashSet::new();
    for node in &tree.nodes {
        if node.status() == "PENDING_DELETE" || gone.contains(&node.parent) {
            gone.insert(node.id().to_owned());
        }
    }
    let root = tree.id().to_owned();
    if gone.remove(&root) {
        tree.mark(&root, "DELETED");
    }
    tree.nodes.retain(|node| !gone.contains(node.id()));
    for listener in tree.all(&LISTENER).cloned().collect::<Vec<_>>() {
        if gone.contains(listener.row.text("default_pool_id")) {
            tree.set(listener.id(), "default_pool_id", Value::Null);
        }
        policies::renumber(tree, listener.id(), None);
    }
}
