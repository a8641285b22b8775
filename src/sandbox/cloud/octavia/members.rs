//! Members, one at a time and in a batch.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::balancers::find_subnet;
use super::kind::Access::{Create, Required, Write};
use super::kind::Shape::{Flag, Id, Ip, Number};
use super::kind::{Change, Kind, PORT_NUMBER, TEXT, invalid, invalid_option};
use super::tree::{Node, Tree};
use super::{MONITOR, POOL, crud, worker};
use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::refusal::{Result, refuse};
use crate::sandbox::cloud::region::Region;
use crate::sandbox::json::{Object, is_true};

/// Octavia keeps members away from the metadata service.
const RESERVED_IP: &str = "169.254.169.254";

pub static MEMBER: Kind = Kind {
    singular: "member",
    plural: "members",
    title: "Member",
    quota: "member",
    parent: Some((&POOL, "pool_id")),
    fields: &[
        ("name", TEXT, Write),
        ("address", Ip, Required),
        ("protocol_port", PORT_NUMBER, Required),
        ("subnet_id", Id, Create),
        ("weight", Number(0, 256), Write),
        ("backup", Flag, Write),
        ("monitor_address", Ip, Write),
        ("monitor_port", PORT_NUMBER, Write),
        ("request_sriov", Flag, Create),
    ],
    defaults: || json!({"name": "", "weight": 1, "backup": false, "vnic_type": "normal"}),
    admit,
    place,
};

fn admit(change: &Change, member: &mut Value) -> Result<()> {
    if member["address"] == RESERVED_IP {
        return Err(invalid_option(RESERVED_IP, "member address"));
    }
    if let Some(subnet) = change.given.given("subnet_id") {
        find_subnet(change.region, change.call, subnet)?;
    }
    if member.flag("request_sriov") {
        refuse!(400, "The load balancer flavor does not allow SR-IOV member ports.");
    }
    if change.old.is_none() && change.tree.children(&MONITOR, change.parent.id()).next().is_none() {
        member.set("operating_status", "NO_MONITOR");
    }
    Ok(())
}

fn place(tree: &mut Tree, _: &Change, member: &mut Node) -> Result<()> {
    // The database ignores letter case, which a batch does not.
    let is_rival = |other: &Node| {
        other.id() != member.id()
            && other.row["protocol_port"] == member.row["protocol_port"]
            && other.row.text("address").eq_ignore_ascii_case(member.row.text("address"))
    };
    if tree.children(&MEMBER, &member.parent).any(is_rival) {
        let (address, port) = (member.row.text("address"), &member.row["protocol_port"]);
        refuse!(409, "Another member on this pool is already using ip {address} on protocol_port {port}");
    }
    Ok(())
}

fn is_same(one: &Value, other: &Value) -> bool {
    one["address"] == other["address"] && one["protocol_port"] == other["protocol_port"]
}

/// The batch update: all of it happens under one lock, or none of it.
pub fn replace_all(region: &mut Region, call: &Call, pool: &str) -> Result<()> {
    let body = call.json()?;
    if !body["members"].is_array() {
        refuse!(400, "Unable to find 'members' in request body");
    }
    let wanted = body.list("members").iter().map(|given| MEMBER.accept(given, true)).collect::<Result<Vec<_>>>()?;
    let (tree, parent) = region.octavia.find(&POOL, call.caller(), pool)?;
    let held: Vec<_> = tree.children(&MEMBER, pool).collect();
    let mut locked = tree.locked(&MEMBER, parent)?;
    if wanted.is_empty() && held.is_empty() {
        return Ok(());
    }
    let (mut named, mut added) = (HashSet::new(), 0_usize);
    for given in &wanted {
        let Some(old) = held.iter().find(|old| is_same(&old.row, given)) else {
            let change = Change { region, call, tree, parent, given, old: None };
            let mut new = crud::admit_new(&MEMBER, &change)?;
            place(&mut locked, &change, &mut new)?;
            locked.put(new);
            added += 1;
            continue;
        };
        if !named.insert(old.id()) {
            return Err(invalid("Member must be updated only once in the same request."));
        }
        // What has a default in a create goes back to it. A name, tags and a subnet have none, and stay.
        let mut whole = json!({"admin_state_up": true, "weight": null, "backup": null, "monitor_address": null, "monitor_port": null});
        whole.merge(given.clone());
        locked.put(crud::revised(region, old, &whole));
    }
    if !call.query().get("additive_only").is_some_and(is_true) {
        for left_out in held.iter().filter(|old| !named.contains(old.id())) {
            locked.mark(left_out.id(), "PENDING_DELETE");
            added = added.saturating_sub(1);
        }
    }
    region.octavia.check_quota(&MEMBER, call.settings(), tree.project(), added)?;
    worker::start(region, call, locked);
    Ok(())
}
