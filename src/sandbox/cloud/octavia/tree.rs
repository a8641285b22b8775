//! A load balancer with all that is in it, and its lock. A write changes a copy, so a refusal leaves no trace.

use serde_json::Value;

use super::kind::Kind;
use super::{BALANCER, LISTENER, MEMBER, MONITOR, POLICY, POOL, RULE};
use crate::sandbox::cloud::refusal::{Result, refuse};
use crate::sandbox::json::Object;

#[derive(Clone)]
pub struct Node {
    pub kind: &'static Kind,
    /// Empty for a load balancer. A pool belongs to the load balancer, not to a listener.
    pub parent: String,
    pub row: Value,
}

impl Node {
    pub fn id(&self) -> &str {
        self.row.text("id")
    }

    pub fn status(&self) -> &str {
        self.row.text("provisioning_status")
    }
}

#[derive(Clone)]
pub struct Tree {
    /// The load balancer first, and each parent before its children.
    pub nodes: Vec<Node>,
    /// Whether Octavia made the port of the virtual IP.
    pub owns_port: bool,
}

impl Tree {
    pub fn root(&self) -> &Node {
        &self.nodes[0]
    }

    pub fn id(&self) -> &str {
        self.root().id()
    }

    pub fn project(&self) -> &str {
        self.root().row.text("project_id")
    }

    pub fn is_deleted(&self) -> bool {
        self.root().status() == "DELETED"
    }

    pub fn all(&self, kind: &Kind) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(move |node| node.kind == kind)
    }

    pub fn get(&self, kind: &Kind, id: &str) -> Option<&Node> {
        self.nodes.iter().find(|node| node.kind == kind && node.id().eq_ignore_ascii_case(id))
    }

    pub fn children(&self, kind: &Kind, parent: &str) -> impl Iterator<Item = &Node> {
        self.all(kind).filter(move |node| node.parent == parent)
    }

    pub fn put(&mut self, node: Node) {
        match self.nodes.iter_mut().find(|held| held.id() == node.id()) {
            Some(held) => *held = node,
            None => self.nodes.push(node),
        }
    }

    pub fn set(&mut self, id: &str, field: &str, value: impl Into<Value>) {
        if let Some(node) = self.nodes.iter_mut().find(|node| node.id() == id) {
            node.row.set(field, value);
        }
    }

    pub fn mark(&mut self, id: &str, status: &str) {
        self.set(id, "provisioning_status", status);
    }

    /// Whether a listener sends traffic to a pool: by default, or by a policy that is on and has a rule.
    pub fn feeds(&self, listener: &Node, pool: &str) -> bool {
        let redirects = |policy: &Node| {
            policy.row["redirect_pool_id"] == pool
                && policy.row.flag("admin_state_up")
                && self.children(&RULE, policy.id()).next().is_some()
        };
        listener.row["default_pool_id"] == pool || self.children(&POLICY, listener.id()).any(redirects)
    }

    /// A copy in which the load balancer is locked for a write to an object of this kind under `parent`.
    pub fn locked(&self, kind: &Kind, parent: &Node) -> Result<Self> {
        let root = self.root();
        if [&MEMBER, &MONITOR, &RULE].contains(&kind) && parent.status() != "ACTIVE" {
            refuse!(409, "{} {} is immutable and cannot be updated.", parent.kind.title.replace(' ', ""), parent.id());
        }
        match root.status() {
            "ACTIVE" => {}
            status if kind == &BALANCER => {
                refuse!(409, "Invalid state {status} of loadbalancer resource {}", root.id())
            }
            _ => refuse!(409, "Load Balancer {} is immutable and cannot be updated.", root.id()),
        }
        let mut locked = self.clone();
        for id in [root.id(), parent.id(), &parent.parent] {
            locked.mark(id, "PENDING_UPDATE");
        }
        if parent.kind == &POOL {
            locked.mark_listeners_of(parent.id());
        }
        Ok(locked)
    }

    pub fn mark_listeners_of(&mut self, pool: &str) {
        let feeding = self.all(&LISTENER).filter(|listener| self.feeds(listener, pool));
        for id in feeding.map(|listener| listener.id().to_owned()).collect::<Vec<_>>() {
            self.mark(&id, "PENDING_UPDATE");
        }
    }

    /// A load balancer stands in for the parent that it lacks.
    pub fn parent_of(&self, node: &Node) -> &Node {
        self.nodes.iter().find(|parent| parent.id() == node.parent).unwrap_or(self.root())
    }
}
