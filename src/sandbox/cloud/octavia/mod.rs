//! Octavia. `crud` and `list` serve every kind of object; each kind's file holds its fields and its rules.

mod balancers;
mod crud;
mod kind;
mod list;
mod listeners;
mod members;
mod monitors;
mod offers;
mod policies;
mod pools;
mod rules;
mod tls;
mod tree;
mod view;
mod worker;

use std::collections::HashMap;

use serde_json::{Value, json};

use self::balancers::BALANCER;
use self::kind::Kind;
use self::listeners::LISTENER;
use self::members::MEMBER;
use self::monitors::MONITOR;
use self::policies::POLICY;
use self::pools::POOL;
use self::rules::RULE;
use self::tree::{Node, Tree};
use super::Caller;
use super::call::Call;
use super::refusal::{Refusal, Result, refuse};
use super::region::Region;
use super::table::canonical;
use crate::sandbox::http::Reply;
use crate::sandbox::json::Object;
use crate::sandbox::settings::Settings;

static KINDS: [&Kind; 7] = [&BALANCER, &LISTENER, &POOL, &MEMBER, &MONITOR, &POLICY, &RULE];

#[derive(Default)]
pub struct Octavia {
    /// By the load balancer's id. A deleted one stays, as it does in Octavia's database.
    trees: HashMap<String, Tree>,
    /// The load balancer of each object.
    roots: HashMap<String, String>,
}

impl Octavia {
    pub fn inventory(&self, settings: &Settings) -> Vec<(&'static str, Vec<Value>)> {
        let listed = |(tree, node): (&Tree, &Node)| {
            let mut row = tree.view(node, settings);
            row.set("sandbox", json!({"loadbalancer_id": tree.id(), "parent_id": node.parent}));
            row
        };
        KINDS.iter().map(|kind| (kind.plural, self.live(kind).map(listed).collect())).collect()
    }

    fn live(&self, kind: &Kind) -> impl Iterator<Item = (&Tree, &Node)> {
        let trees = self.trees.values().filter(|tree| !tree.is_deleted());
        trees.flat_map(move |tree| tree.all(kind).map(move |node| (tree, node)))
    }

    /// Finds a deleted load balancer too.
    fn lookup(&self, kind: &Kind, id: &str) -> Result<(&Tree, &Node)> {
        let tree = self.roots.get(&*canonical(id)).and_then(|root| self.trees.get(root));
        tree.and_then(|tree| Some((tree, tree.get(kind, id)?))).ok_or_else(|| kind.missing(id))
    }

    fn find(&self, kind: &Kind, caller: Caller, id: &str) -> Result<(&Tree, &Node)> {
        let (tree, node) = self.lookup(kind, id)?;
        if tree.is_deleted() {
            return Err(kind.missing(id));
        }
        authorize(caller, tree.project()).map(|()| (tree, node))
    }

    fn store(&mut self, tree: Tree) {
        for node in &tree.nodes {
            if !self.roots.contains_key(node.id()) {
                self.roots.insert(node.id().into(), tree.id().into());
            }
        }
        self.trees.insert(tree.id().into(), tree);
    }

    fn check_quota(&self, kind: &Kind, settings: &Settings, project: &str, more: usize) -> Result<()> {
        let used = || self.live(kind).filter(|(tree, _)| tree.project() == project).count();
        if more > 0 && settings.load_balancer_quotas.get(kind.quota).is_some_and(|limit| used() + more > *limit) {
            refuse!(403, "Quota has been met for resources: {}", kind.title);
        }
        Ok(())
    }
}

pub fn handle(region: &mut Region, call: &Call, path: &[&str]) -> Result<Reply> {
    let ["lbaas", path @ ..] = path else { return Err(Refusal::no_such_path()) };
    let (kind, parent, rest) = match path {
        ["pools", id, "members", rest @ ..] => (&MEMBER, Some((&POOL, *id)), rest),
        ["l7policies", id, "rules", rest @ ..] => (&RULE, Some((&POLICY, *id)), rest),
        [name, rest @ ..]
            if let Some(kind) = KINDS.into_iter().find(|kind| kind.plural == *name && !kind.is_nested()) =>
        {
            (kind, None, rest)
        }
        _ => return offers::handle(call, path),
    };
    let parent = match parent.map(|(kind, id)| region.octavia.lookup(kind, id)).transpose() {
        Ok(parent) => parent.map(|(_, node)| node.id().to_owned()),
        // The web framework answers while it routes, in a shape of its own.
        Err(missing) => {
            return Ok(Reply::json(
                404,
                json!({"code": 404, "title": "Bad Request", "description": missing.to_string()}),
            ));
        }
    };
    let parent = parent.as_deref();
    if let [id, ..] = rest {
        let (_, node) = region.octavia.find(kind, call.caller(), id)?;
        if parent.is_some_and(|parent| parent != node.parent) {
            return Err(kind.missing(id));
        }
    }
    let (status, id) = match (call.method(), rest, parent) {
        ("GET", [], _) => return region.octavia.list(kind, call, parent),
        ("POST", [], _) if kind == &BALANCER => (201, balancers::create(region, call)?),
        ("POST", [], _) => (201, crud::create(region, kind, call, parent)?),
        ("PUT", [], Some(pool)) if kind == &MEMBER => {
            return members::replace_all(region, call, pool).map(|()| Reply::empty(202));
        }
        ("GET", [id], _) => (200, id.to_string()),
        ("PUT", [id], _) => (200, crud::update(region, kind, call, id).map(|()| id.to_string())?),
        ("DELETE", [id], _) => return crud::delete(region, kind, call, id).map(|()| Reply::empty(204)),
        ("GET", [id, "status" | "statuses"], _) if kind == &BALANCER => {
            let (tree, _) = region.octavia.lookup(kind, id)?;
            return Ok(Reply::json(200, json!({"statuses": {"loadbalancer": tree.statuses(call.settings())}})));
        }
        _ => return Err(Refusal::no_such_path()),
    };
    let (tree, node) = region.octavia.lookup(kind, &id)?;
    Ok(Reply::wrapped(status, kind.singular, list::chosen_fields(call, tree.view(node, call.settings()))))
}

pub fn error_body(status: u16, title: &str, message: &str, unrouted: bool) -> Value {
    if unrouted {
        return json!({"code": status, "title": title, "description": ""});
    }
    json!({"faultcode": if status < 500 { "Client" } else { "Server" }, "faultstring": message, "debuginfo": null})
}

/// Another project's objects are forbidden, not hidden.
fn authorize(caller: Caller, project: &str) -> Result<()> {
    if !caller.may_touch(project) {
        refuse!(403, "Policy does not allow this request to be performed.");
    }
    Ok(())
}
