//! DNS zones and record sets.

mod bad_input;
mod faults;
mod large_zones;
mod moves;
mod neighbours;
mod spelling;
mod zones;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Cloud, Service, list, text};

/// `arguments` are separated by ` | `, since a record may have a semicolon.
fn resource(kind: &str, label: &str, arguments: &str) -> String {
    format!("resource \"steady_dns_{kind}\" {label:?} {{\n{}\n}}\n", arguments.replace(" | ", "\n"))
}

/// `steady_dns_zone.it`, which is named as [`Cloud::domain`] says.
fn zone(arguments: &str) -> String {
    resource("zone", "it", &format!(r#"name = "${{local.prefix}}.test" | email = "a@example.com" | {arguments}"#))
}

/// A record set in that zone, whose name starts with its label.
fn set(label: &str, kind: &str, records: &[&str], arguments: &str) -> String {
    let place = format!(r#"zone_id = steady_dns_zone.it.id | name = "{label}.${{local.prefix}}.test""#);
    resource("record_set", label, &format!("{place} | type = {kind:?} | records = {} | {arguments}", json!(records)))
}

/// The same in a zone that the configuration does not have.
fn set_in(zone: &str, label: &str, kind: &str, records: &[&str], arguments: &str) -> String {
    set(label, kind, records, arguments).replace("steady_dns_zone.it.id", &format!("{zone:?}"))
}

fn records(set: &Value) -> BTreeSet<String> {
    list(&set["records"]).iter().map(text).collect()
}

/// What other people do with Designate, and what it shows them.
impl Cloud {
    fn domain(&self) -> String {
        format!("{}.test.", self.prefix)
    }

    fn add_zone(&self, name: &str) -> String {
        text(&self.api.post(Service::Dns, "/zones", json!({ "name": name, "email": "a@example.com" }))["id"])
    }

    /// Gives the id as Steady writes it.
    fn add_set(&self, zone: &str, name: &str, kind: &str, records: &[&str]) -> String {
        let fields = json!({ "name": name, "type": kind, "records": records });
        format!("{zone}/{}", text(&self.api.post(Service::Dns, &format!("/zones/{zone}/recordsets"), fields)["id"]))
    }

    pub fn record_set(&self, id: &str) -> Value {
        self.api.get(Service::Dns, &record_set_path(id))
    }

    /// Without the zone's own SOA and NS.
    fn sets_in(&self, zone: &str) -> Vec<Value> {
        let all = list(&self.api.get(Service::Dns, &format!("/zones/{zone}/recordsets?limit=1000"))["recordsets"]);
        all.into_iter()
            .filter(|set| set["name"] != set["zone_name"] || set["type"] != "SOA" && set["type"] != "NS")
            .collect()
    }
}

pub fn record_set_path(id: &str) -> String {
    format!("/zones/{}", id.replace('/', "/recordsets/"))
}
