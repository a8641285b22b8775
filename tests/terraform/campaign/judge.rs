//! Compares the sandbox's inventory with state files, and trusts nothing that the provider says.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::{Verdict, fleet, none_of};
use crate::support::{Workspace, list, text};

/// Such as `("servers", id)`.
pub type Object = (String, String);
pub type Objects = BTreeSet<Object>;
/// Each object that is marked as unfinished, with Steady's words on it, which change when a run claims it.
pub type Unfinished = BTreeSet<(Object, Vec<String>)>;

const PENDING: &str = "a pending record";
/// The description of the rules that are blocks of their group. A state has no ids for them, so the plan judges them.
const IN_A_BLOCK: &str = "a block";

/// One instance of a state.
pub struct Holder {
    pub workspace: usize,
    address: String,
    attributes: Value,
    /// Tainted or deposed, so the next apply destroys it.
    pub is_condemned: bool,
    pub objects: Objects,
}

impl Holder {
    pub fn all(workspaces: &[Workspace]) -> Vec<Self> {
        let holder = |workspace, (address, mut instance): (String, Value)| {
            let attributes = instance["attributes"].take();
            let is_condemned = instance["status"] == "tainted" || instance["deposed"].is_string();
            let objects = held_by(address.split('.').next().unwrap(), &attributes).into_iter().collect();
            Self { workspace, address, attributes, is_condemned, objects }
        };
        let of_one = |(number, workspace): (usize, &Workspace)| {
            workspace.instances().into_iter().map(move |instance| holder(number, instance))
        };
        workspaces.iter().enumerate().flat_map(of_one).collect()
    }

    /// What a fleet holds of servers that have failed, are not finished, or are no member. The next apply may delete it.
    pub fn spare(&self) -> Objects {
        let servers = self.address.starts_with("steady_fleet.").then(|| fleet::servers(&self.attributes));
        let spare = servers.into_iter().flatten().filter(|(_, is_member)| !is_member);
        spare.flat_map(|(server, _)| held_by("server", &server)).collect()
    }

    /// What `target` names here. It is `*`, a resource's address, that and a JSON pointer to one of its ids, or that,
    /// a colon and a kind of object.
    pub fn named_by(&self, target: &str) -> Objects {
        if let Some((address, kind)) = target.split_once(':') {
            return self.named_by(address).into_iter().filter(|(own, _)| own == kind).collect();
        }
        let (address, pointer) = target.split_at(target.find('/').unwrap_or(target.len()));
        let is_meant = address == "*" || self.address.split(['[', ' ']).next() == Some(address);
        let is_part = |id: &str| {
            pointer.is_empty()
                || self
                    .attributes
                    .pointer(pointer)
                    .is_some_and(|own| id.rsplit('/').next().is_some_and(|last| own == last))
        };
        self.objects.iter().filter(|(_, id)| is_meant && is_part(id)).cloned().collect()
    }
}

/// `diagnostics` is the text of all warnings and errors so far.
pub fn cloud_and_states_agree(inventory: &Value, holders: &[Holder], diagnostics: &str) -> Verdict {
    let live = in_cloud(inventory);
    let held = Objects::from_iter(holders.iter().flat_map(|holder| holder.objects.clone()));
    // Nova has nowhere to stamp a server group, so one that may be a twin can only be named.
    let is_named_group = |(kind, id): &&Object| {
        let is_empty = |group: &Value| group["id"] == *id && list(&group["members"]).is_empty();
        kind == "server_groups" && diagnostics.contains(id) && list(&inventory[kind]).iter().any(is_empty)
    };
    // No state can hold an ephemeral credential whose delete has failed. It expires.
    let is_reported_ephemeral = |(kind, id): &&Object| {
        let expires = |row: &Value| row["id"] == *id && row["expires_at"].is_string();
        diagnostics.contains("deleting an ephemeral") && list(&inventory[kind]).iter().any(expires)
    };
    let is_excused = |object: &&Object| {
        is_named_group(object) || (object.0 == "application_credentials" && is_reported_ephemeral(object))
    };
    let orphans = live.difference(&held).filter(|object| !is_excused(object));
    none_of("An object is in no state", orphans.map(describe))?;
    none_of("A state holds what the cloud does not", held.difference(&live).map(describe))?;
    // A server's interface may be a port that is a resource too.
    no_two_hold_one(holders, |holder| (holder.workspace, &holder.address), |(kind, _)| kind != "ports")
}

pub fn no_two_states_share(holders: &[Holder]) -> Verdict {
    no_two_hold_one(holders, |holder| holder.workspace, |(_, id)| !id.starts_with(PENDING))
}

fn no_two_hold_one<'a, T: PartialEq>(
    holders: &'a [Holder],
    party: impl Fn(&'a Holder) -> T,
    counts: impl Fn(&Object) -> bool,
) -> Verdict {
    let (mut first_holders, mut shared) = (BTreeMap::new(), Vec::new());
    for holder in holders {
        for object in holder.objects.iter().filter(|object| counts(object)) {
            let first = *first_holders.entry(object).or_insert(holder);
            if party(first) != party(holder) {
                let [one, other] = [first, holder].map(|it| format!("{} of workspace {}", it.address, it.workspace));
                shared.push(format!("{}: {one} and {other}", describe(object)));
            }
        }
    }
    none_of("An object is held twice", shared)
}

pub fn all_survive(kept: &Objects, live: &Objects) -> Verdict {
    none_of("A run destroyed what the change did not call for", kept.difference(live).map(describe))
}

pub fn unfinished(inventory: &Value) -> Unfinished {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"steady:[^\s"\\]+"#).unwrap());
    let words = |row: &Value| Vec::from_iter(WORD.find_iter(&row.to_string()).map(|word| word.as_str().to_owned()));
    let all = rows(inventory).map(|(object, row)| (object, words(row)));
    all.filter(|(_, words)| words.iter().any(|word| word == "steady:unfinished")).collect()
}

pub fn in_cloud(inventory: &Value) -> Objects {
    let mut objects = Objects::new();
    for (object, row) in rows(inventory) {
        for attachment in row["attachments"].as_array().into_iter().flatten() {
            objects.insert(("attachments".into(), format!("{}/{}", text(&attachment["server_id"]), object.1)));
        }
        let parts = |field: &str| row[field].as_array().cloned().unwrap_or_default();
        for (field, kind) in [("routes", "router_routes"), ("host_routes", "subnet_routes")] {
            for route in parts(field) {
                let id = format!("{}/{}/{}", object.1, text(&route["destination"]), text(&route["nexthop"]));
                objects.insert((kind.into(), id));
            }
        }
        for forwarding in parts("port_forwardings") {
            let id = format!("{}/{}/{}", object.1, text(&forwarding["protocol"]), forwarding["external_port"]);
            objects.insert(("port_forwardings".into(), id));
        }
        objects.insert(object);
    }
    objects
}

fn describe((kind, id): &Object) -> String {
    format!("{kind} {id}")
}

/// What the runs have made.
fn rows(inventory: &Value) -> impl Iterator<Item = (Object, &Value)> {
    inventory.as_object().unwrap().iter().flat_map(|(kind, rows)| {
        let all = rows.as_array().unwrap().iter();
        let made = all.filter(|row| row["sandbox"]["seeded"] != true && !comes_with_another(kind, row));
        made.map(|row| ((kind.clone(), text(&row[if *kind == "keypairs" { "name" } else { "id" }])), row))
    })
}

/// What a service makes by itself, and deletes with its owner.
fn comes_with_another(kind: &str, row: &Value) -> bool {
    match kind {
        "ports" => ["network:floatingip", "network:router_gateway", "Octavia"].contains(&&*text(&row["device_owner"])),
        // The campaign's own rules are all for ingress.
        "security_group_rules" => row["direction"] == "egress" || row["description"] == IN_A_BLOCK,
        "recordsets" => row["type"] == "SOA" || row["type"] == "NS" && row["name"] == row["zone_name"],
        _ => false,
    }
}

fn held_by(resource: &str, attributes: &Value) -> Vec<Object> {
    let id = attributes["id"].as_str().unwrap_or(PENDING);
    let object = |kind: &str, id: &str| (kind.to_owned(), id.to_owned());
    match resource.trim_start_matches("steady_") {
        "server" => {
            let mut objects = vec![object("servers", id)];
            objects.extend(attributes["public_address_id"].as_str().map(|address| object("floatingips", address)));
            let data = attributes["attached_volumes"].as_array().into_iter().flatten();
            // A volume that was given by its id has no entry, and the server holds only its attachment.
            let data = data.map(|each| (&each["id"], !each["entry"].is_null()));
            for (volume, is_own) in data.chain([(&attributes["boot_volume_id"], true)]) {
                let Some(volume) = volume.as_str() else { continue };
                objects.push(object("attachments", &format!("{id}/{volume}")));
                objects.extend(is_own.then(|| object("volumes", volume)));
            }
            let interfaces = attributes["interfaces"].as_array().into_iter().flatten();
            objects.extend(interfaces.map(|interface| object("ports", &text(&interface["port_id"]))));
            objects
        }
        "load_balancer" => {
            let address = attributes["public_address_id"].as_str().map(|address| object("floatingips", address));
            address.into_iter().chain([object("loadbalancers", id)]).collect()
        }
        "lb_monitor" => vec![object("healthmonitors", id)],
        "lb_policy" => vec![object("l7policies", id)],
        part if part.starts_with("lb_") => vec![object(&format!("{}s", &part[3..]), id.rsplit('/').next().unwrap())],
        "volume_attachment" => vec![object("attachments", &format!("{}/{id}", text(&attributes["server_id"])))],
        "fleet" => fleet::servers(attributes).iter().flat_map(|(server, _)| held_by("server", server)).collect(),
        "address" => vec![object("floatingips", id)],
        "data" => Vec::new(),
        // The inventory cannot tell it from an address's own target, so the plan judges it.
        "address_association" => Vec::new(),
        "volume_snapshot" => vec![object("snapshots", id)],
        "dns_zone" => vec![object("zones", id)],
        "dns_record_set" => vec![object("recordsets", id.rsplit('/').next().unwrap())],
        "key_pair" => vec![object("keypairs", id)],
        "router_interface" => vec![object("ports", id)],
        kind => vec![object(&format!("{kind}s"), id)],
    }
}

#[test]
fn only_an_empty_server_group_that_was_named_may_stay_behind() {
    let is_allowed = |inventory, diagnostics| cloud_and_states_agree(&inventory, &[], diagnostics).is_ok();
    assert!(is_allowed(json!({"server_groups": [{"id": "7", "members": []}]}), "a twin: 7"));
    assert!(!is_allowed(json!({"server_groups": [{"id": "7", "members": []}]}), "a twin: 8"));
    assert!(!is_allowed(json!({"server_groups": [{"id": "7", "members": ["1"]}]}), "a twin: 7"));
    assert!(!is_allowed(json!({"volumes": [{"id": "7"}]}), "a twin: 7"));
}

#[test]
fn an_object_with_two_holders_is_found_out() {
    let holder = |workspace, address: &str| Holder {
        workspace,
        address: address.into(),
        attributes: Value::Null,
        is_condemned: false,
        objects: Objects::from([("volumes".into(), "7".into())]),
    };
    let inventory = json!({"volumes": [{"id": "7"}]});
    assert!(cloud_and_states_agree(&inventory, &[holder(0, "a")], "").is_ok());
    assert!(cloud_and_states_agree(&inventory, &[holder(0, "a"), holder(0, "b")], "").is_err());
    assert!(no_two_states_share(&[holder(0, "a"), holder(1, "a")]).is_err());
}
