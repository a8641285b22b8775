//! Zones.

use serde_json::{Value, json};

use super::records::is_domain;
use super::{blank, fields, listing, publish, schema_error};
use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::refusal::{Refusal, Result, refuse};
use crate::sandbox::cloud::region::Region;
use crate::sandbox::cloud::table::Table;
use crate::sandbox::http::Reply;
use crate::sandbox::json::Object;

const POOL: &str = "0c5a7a52-3f0b-4d1e-9a64-5d1f3b8e7c20";
const NAME_SERVER: &str = "ns1.example.org.";
const USUAL_TTL: u32 = 3600;

/// Even an admin sees only the zones of the project.
pub fn find<'a>(region: &'a Region, call: &Call, id: &str) -> Result<&'a Value> {
    let zone = region.designate.zones.get(id).filter(|zone| zone["project_id"] == call.caller().project);
    zone.ok_or_else(|| Refusal::typed(404, "zone_not_found", "Could not find Zone"))
}

pub fn find_for_change(region: &Region, call: &Call, id: &str) -> Result<Value> {
    let zone = find(region, call, id)?;
    if zone["action"] == "DELETE" {
        refuse!(400, "Can not update a deleting zone");
    }
    Ok(zone.clone())
}

/// The zones that lie beneath this one.
pub fn children<'a>(region: &'a Region, zone: &Value) -> impl Iterator<Item = &'a Value> + use<'a> {
    let ending = format!(".{}", zone.text("name").to_lowercase());
    region.designate.zones.all().filter(move |other| other.text("name").to_lowercase().ends_with(&ending))
}

pub fn list(region: &Region, call: &Call) -> Result<Reply> {
    let own = region.designate.zones.all().filter(|zone| zone["project_id"] == call.caller().project);
    listing::page(call, "zones", own.collect(), &["name", "type", "email", "status", "description", "ttl"])
}

pub fn create(region: &mut Region, call: &Call) -> Result<Reply> {
    let mut zone = blank(region, call);
    zone.merge(json!({
        "type": "PRIMARY", "email": null, "ttl": USUAL_TTL, "masters": [], "attributes": {}, "pool_id": POOL,
        "shared": false, "serial": region.now.as_second(), "transferred_at": null,
    }));
    change(&mut zone, fields(call, &["name", "type", "email", "ttl", "description", "masters", "attributes"])?)?;
    let name = zone.text("name").to_owned();
    if !is_domain(&name) {
        refuse!(400, invalid_object, "Provided object is not valid. Domain {name} is invalid");
    }
    if name.matches('.').count() < 2 {
        refuse!(400, invalid_zone_name, "More than one label is required");
    }
    if region.designate.zones.all().any(|other| other.text("name").eq_ignore_ascii_case(&name)) {
        refuse!(409, duplicate_zone, "Duplicate Zone");
    }
    if zone["type"] == "SECONDARY" {
        zone.set("email", "hostmaster@example.com");
    }
    let soa = format!("{NAME_SERVER} {}. {} 3500 600 86400 3600", zone.text("email").replace('@', "."), zone["serial"]);
    let mut sets = Table::default();
    for (kind, data) in [("SOA", soa.as_str()), ("NS", NAME_SERVER)] {
        let mut set = blank(region, call);
        set.merge(json!({"zone_id": zone["id"], "zone_name": name, "name": name, "type": kind, "records": [data]}));
        sets.put(set);
    }
    region.designate.record_sets.insert(zone.text("id").into(), sets);
    Ok(publish(region, call, zone, "CREATE"))
}

pub fn update(region: &mut Region, call: &Call, id: &str) -> Result<Reply> {
    let mut zone = find_for_change(region, call, id)?;
    change(&mut zone, fields(call, &["email", "ttl", "description", "masters"])?)?;
    Ok(publish(region, call, zone, "UPDATE"))
}

pub fn delete(region: &mut Region, call: &Call, id: &str) -> Result<Reply> {
    let zone = find(region, call, id)?.clone();
    if children(region, &zone).next().is_some() {
        refuse!(400, zone_has_sub_zone, "Please delete any subzones before deleting this zone");
    }
    Ok(publish(region, call, zone, "DELETE"))
}

fn change(zone: &mut Value, fields: Value) -> Result<()> {
    let not_for_secondary = ["email", "ttl"].into_iter().find(|field| fields.get(field).is_some());
    zone.merge(fields);
    let masters = Value::from_iter(zone.strings("masters").map(|master| master.strip_suffix(":53").unwrap_or(master)));
    zone.set("masters", masters);
    Err(schema_error(match (zone.text("type"), zone.list("masters").is_empty(), not_for_secondary) {
        ("PRIMARY", true, _) if !zone.text("email").contains('@') => "'email' is a required property".into(),
        ("PRIMARY", true, _) | ("SECONDARY", false, None) => return Ok(()),
        ("PRIMARY", false, _) => "'masters' has more items than allowed".into(),
        ("SECONDARY", true, _) => "'masters' is a required property".into(),
        ("SECONDARY", _, Some(field)) => format!("'{field}' can't be specified when type is SECONDARY"),
        (other, ..) => format!("'{other}' is not a type of zone"),
    }))
}
