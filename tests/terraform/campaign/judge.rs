//! Compares the sandbox's inventory with a state file, and trusts nothing that the provider says.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{list, text};

/// Such as `("servers", id)`.
type Object = (String, String);

pub fn differences(inventory: &Value, state: &Value) -> Vec<String> {
    let (live, held) = (in_cloud(inventory), in_state(state));
    let unheld = live.difference(&held).map(|(kind, id)| format!("an orphan or a twin in {kind}: {id}"));
    unheld.chain(held.difference(&live).map(|(kind, id)| format!("lost from {kind}: {id}"))).collect()
}

fn in_cloud(inventory: &Value) -> BTreeSet<Object> {
    let mut objects = BTreeSet::new();
    for (kind, rows) in inventory.as_object().unwrap() {
        for row in list(rows).iter().filter(|row| row["sandbox"]["seeded"] != true && !comes_with_another(kind, row)) {
            let id = text(&row[if kind == "keypairs" { "name" } else { "id" }]);
            for attachment in row["attachments"].as_array().into_iter().flatten() {
                objects.insert(("attachments".into(), format!("{}/{id}", text(&attachment["server_id"]))));
            }
            objects.insert((kind.clone(), id));
        }
    }
    objects
}

/// What Neutron makes by itself, and deletes with its owner.
fn comes_with_another(kind: &str, row: &Value) -> bool {
    match kind {
        "ports" => ["network:floatingip", "network:router_gateway"].contains(&&*text(&row["device_owner"])),
        // The pool's own rules are all for ingress.
        "security_group_rules" => row["direction"] == "egress",
        _ => false,
    }
}

fn in_state(state: &Value) -> BTreeSet<Object> {
    let mut objects = BTreeSet::new();
    for resource in list(&state["resources"]) {
        for instance in list(&resource["instances"]) {
            objects.extend(held_by(&text(&resource["type"]), &instance["attributes"]));
        }
    }
    objects
}

fn held_by(resource: &str, attributes: &Value) -> Vec<Object> {
    let id = attributes["id"].as_str().unwrap_or("a pending record");
    let object = |kind: &str, id: &str| (kind.to_owned(), id.to_owned());
    match resource.trim_start_matches("steady_") {
        "server" => {
            let mut objects = vec![object("servers", id)];
            objects.extend(attributes["public_address_id"].as_str().map(|address| object("floatingips", address)));
            if let Some(volume) = attributes["boot_volume_id"].as_str() {
                objects.extend([object("volumes", volume), object("attachments", &format!("{id}/{volume}"))]);
            }
            let interfaces = attributes["interfaces"].as_array().into_iter().flatten();
            objects.extend(interfaces.map(|interface| object("ports", &text(&interface["port_id"]))));
            objects
        }
        "volume_attachment" => vec![object("attachments", &format!("{}/{id}", text(&attributes["server_id"])))],
        "address" => vec![object("floatingips", id)],
        "key_pair" => vec![object("keypairs", id)],
        "router_interface" => vec![object("ports", id)],
        kind => vec![object(&format!("{kind}s"), id)],
    }
}
