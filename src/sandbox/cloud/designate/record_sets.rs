//! Record sets.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::records::{is_domain, is_record};
use super::{blank, fields, listing, publish, schema_error, zones};
use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::refusal::{Refusal, Result, refuse};
use crate::sandbox::cloud::region::Region;
use crate::sandbox::cloud::table::{Table, canonical};
use crate::sandbox::http::Reply;
use crate::sandbox::json::Object;

const MOST_RECORDS: usize = 20;

/// Those of one zone, or else of the project.
pub fn list(region: &Region, call: &Call, zone: Option<&str>) -> Result<Reply> {
    let all = region.designate.record_sets.values().flat_map(Table::all);
    let rows = match zone {
        Some(zone) => region.designate.sets_of(zones::find(region, call, zone)?.text("id")).collect(),
        None => all.filter(|set| set["project_id"] == call.caller().project).collect(),
    };
    listing::page(call, "recordsets", rows, &["name", "type", "status", "description", "ttl"])
}

pub fn create(region: &mut Region, call: &Call, zone: &str) -> Result<Reply> {
    let mut set = blank(region, call);
    change(&mut set, fields(call, &["name", "type", "records", "ttl", "description"])?)?;
    let zone = zones::find_for_change(region, call, zone)?;
    if zone["type"] == "SECONDARY" {
        refuse!(403, "Policy doesn't allow create_recordset to be performed.");
    }
    check_place(region, &zone, &set)?;
    set.merge(json!({"zone_id": zone["id"], "zone_name": zone["name"]}));
    publish(region, call, zone, "UPDATE");
    Ok(publish(region, call, set, "CREATE"))
}

pub fn handle_one(region: &mut Region, call: &Call, zone: &str, id: &str) -> Result<Reply> {
    let set = region.designate.record_sets.get(&*canonical(zone)).and_then(|sets| sets.get(id)).cloned();
    let mut set = set.ok_or_else(|| Refusal::typed(404, "recordset_not_found", "Could not find RecordSet"))?;
    zones::find(region, call, zone)?;
    if call.method() == "GET" {
        return Ok(Reply::json(200, set));
    }
    if set["type"] == "SOA" || set["type"] == "NS" && set["name"] == set["zone_name"] {
        refuse!(400, "Managed records may not be changed");
    }
    let zone = zones::find_for_change(region, call, zone)?;
    let reply = match call.method() {
        "PUT" => {
            change(&mut set, fields(call, &["records", "ttl", "description"])?)?;
            publish(region, call, set, "UPDATE")
        }
        "DELETE" => {
            region.designate.table_of(&set).and_then(|sets| sets.remove(id));
            set.merge(json!({"status": "PENDING", "action": "DELETE"}));
            Reply::json(202, set)
        }
        _ => return Err(Refusal::no_such_path()),
    };
    publish(region, call, zone, "UPDATE");
    Ok(reply)
}

fn change(set: &mut Value, fields: Value) -> Result<()> {
    set.merge(fields);
    let (name, kind) = (set.text("name"), set.text("type"));
    if !is_domain(name.strip_prefix("*.").unwrap_or(name)) {
        refuse!(400, invalid_object, "Provided object is not valid. Host name {name} is invalid");
    }
    if matches!(kind, "SRV" | "TLSA") && !name.split('.').take(2).all(|label| label.starts_with('_')) {
        return Err(schema_error("name is invalid".into()));
    }
    let records = BTreeSet::from_iter(set.strings("records"));
    if is_record(kind, "").is_none() {
        return Err(schema_error(format!("'{kind}' is not a valid record type")));
    }
    if let Some(data) = records.iter().find(|data| is_record(kind, data) != Some(true)) {
        return Err(schema_error(format!("'{data}' is not a '{kind}' Record")));
    }
    if kind == "CNAME" && records.len() > 1 {
        refuse!(400, "CNAME recordsets may not have more than 1 record");
    }
    if records.len() > MOST_RECORDS {
        refuse!(413, over_quota, "Quota exceeded for recordset_records.");
    }
    // Designate keeps no order, so no client may count on its own.
    let records = Value::from_iter(records.into_iter().rev());
    set.set("records", records);
    Ok(())
}

fn check_place(region: &Region, zone: &Value, set: &Value) -> Result<()> {
    let (name, is_alias) = (set.text("name"), set["type"] == "CNAME");
    let lies_in = |zone: &Value| zone["name"] == name || name.ends_with(&format!(".{}", zone.text("name")));
    if !lies_in(zone) {
        refuse!(400, invalid_recordset_location, "RecordSet is not contained within it's parent zone");
    }
    if let Some(child) = zones::children(region, zone).find(|child| lies_in(child)) {
        refuse!(400, invalid_recordset_location, "RecordSet belongs in a child zone: {}", child.text("name"));
    }
    for other in region.designate.sets_of(zone.text("id")).filter(|other| other.text("name").eq_ignore_ascii_case(name))
    {
        if is_alias || other["type"] == "CNAME" {
            refuse!(400, invalid_recordset_location, "CNAME recordsets may not share a name with any other records");
        }
        if other["type"] == set["type"] {
            refuse!(409, duplicate_recordset, "Duplicate RecordSet");
        }
    }
    Ok(())
}
