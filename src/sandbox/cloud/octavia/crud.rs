//! Create, update and delete, for every kind of object.

use serde_json::Value;

use super::kind::{Change, Kind, invalid, timestamp};
use super::tree::{Node, Tree};
use super::{BALANCER, POOL, authorize, pools, worker};
use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::refusal::{Refusal, Result, refuse};
use crate::sandbox::cloud::region::Region;
use crate::sandbox::json::{Object, is_true};

/// Makes an object in a load balancer, and returns its id.
pub fn create(region: &mut Region, kind: &'static Kind, call: &Call, parent: Option<&str>) -> Result<String> {
    let given = kind.accept(&call.body(kind.singular)?, true)?;
    let (above, field) = kind.parent.ok_or_else(Refusal::no_such_path)?;
    let parent = match parent.or(given.given(field)) {
        Some(id) => id,
        None => pools::balancer_of_listener(&region.octavia, &given)?,
    };
    let (tree, parent) = region.octavia.lookup(above, parent)?;
    authorize(call.caller(), tree.project())?;
    let change = Change { region, call, tree, parent, given: &given, old: None };
    let mut node = admit_new(kind, &change)?;
    region.octavia.check_quota(kind, call.settings(), tree.project(), 1)?;
    let mut locked = tree.locked(kind, parent)?;
    (kind.place)(&mut locked, &change, &mut node)?;
    let id = node.id().to_owned();
    locked.put(node);
    worker::start(region, call, locked);
    Ok(id)
}

pub fn admit_new(kind: &'static Kind, change: &Change) -> Result<Node> {
    let mut row = kind.blank(change.tree.project(), change.region.now, change.given);
    (kind.admit)(change, &mut row)?;
    Ok(Node { kind, parent: change.parent.id().into(), row })
}

pub fn update(region: &mut Region, kind: &Kind, call: &Call, id: &str) -> Result<()> {
    let given = kind.accept(&call.body(kind.singular)?, false)?;
    let (tree, old) = region.octavia.find(kind, call.caller(), id)?;
    let change = Change { region, call, tree, parent: tree.parent_of(old), given: &given, old: Some(&old.row) };
    let mut node = revised(region, old, &given);
    (kind.admit)(&change, &mut node.row)?;
    let mut locked = locked_for(tree, old)?;
    (kind.place)(&mut locked, &change, &mut node)?;
    locked.put(node);
    worker::start(region, call, locked);
    Ok(())
}

/// The new values read back at once, while the object is still pending.
pub fn revised(region: &Region, old: &Node, given: &Value) -> Node {
    let mut node = old.clone();
    node.kind.assign(&mut node.row, given);
    node.row.set("provisioning_status", "PENDING_UPDATE");
    node.row.set("updated_at", timestamp(region.now));
    node
}

pub fn delete(region: &mut Region, kind: &Kind, call: &Call, id: &str) -> Result<()> {
    let (tree, node) = region.octavia.find(kind, call.caller(), id)?;
    if kind == &BALANCER && tree.nodes.len() > 1 && !call.query().get("cascade").is_some_and(is_true) {
        return Err(invalid(format!("Cannot delete Load Balancer {id} - it has children")));
    }
    if let Some(policy) = tree.nodes.iter().find(|other| other.row["redirect_pool_id"] == node.id()) {
        refuse!(409, "Pool {id} is in use by L7 policy {}", policy.id());
    }
    let mut locked = if kind == &BALANCER && node.status() == "ERROR" { tree.clone() } else { locked_for(tree, node)? };
    locked.mark(node.id(), "PENDING_DELETE");
    worker::start(region, call, locked);
    Ok(())
}

fn locked_for(tree: &Tree, node: &Node) -> Result<Tree> {
    let mut locked = tree.locked(node.kind, tree.parent_of(node))?;
    if node.kind == &POOL {
        locked.mark_listeners_of(node.id());
    }
    Ok(locked)
}
