//! What a fleet's `records` hold, read without the provider's help.

use serde_json::{Value, json};

use crate::support::{list, text};

/// The attributes of each server, as a `steady_server` has them, and whether it is a member that runs.
pub fn servers(fleet: &Value) -> Vec<(Value, bool)> {
    let records: Value = serde_json::from_str(&text(&fleet["records"])).unwrap();
    let (mut attributes, mut servers) = (json!({}), Vec::new());
    for slot in list(&records["slots"]) {
        for (place, server) in list(&slot).iter().enumerate() {
            for (name, value) in server["differences"].as_object().unwrap() {
                attributes[name] = value.clone();
            }
            let is_member = place == 0 && attributes["id"].is_string() && attributes["status"] == "ACTIVE";
            servers.push((attributes.clone(), is_member));
        }
    }
    servers
}
