//! Designate v2: zones and record sets, which are `PENDING` until imaginary name servers have them.

mod listing;
mod record_sets;
mod records;
mod zones;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::call::Call;
use super::new_id;
use super::refusal::{Refusal, Result, refuse};
use super::region::Region;
use super::table::Table;
use crate::sandbox::clock::Moment;
use crate::sandbox::http::{Reply, Request};
use crate::sandbox::json::Object;

const LONGEST_DESCRIPTION: usize = 160;
/// An object with this word in its description ends in `ERROR`.
const FAILURE_WORD: &str = "fail_build";
/// Marks the refusals that Designate gives as a list of `errors`, with no `message`.
const SCHEMA_ERROR: &str = "schema_error";

#[derive(Default)]
pub struct Designate {
    zones: Table,
    /// By the id of their zone.
    record_sets: BTreeMap<String, Table>,
}

impl Designate {
    pub fn inventory(&self) -> Vec<(&'static str, Vec<Value>)> {
        let record_sets = self.record_sets.values().flat_map(Table::all);
        vec![("zones", self.zones.all().cloned().collect()), ("recordsets", record_sets.cloned().collect())]
    }

    fn sets_of(&self, zone: &str) -> impl Iterator<Item = &Value> + use<'_> {
        self.record_sets.get(zone).into_iter().flat_map(Table::all)
    }

    /// The table that holds a zone or a record set.
    fn table_of(&mut self, object: &Value) -> Option<&mut Table> {
        match object.given("zone_id") {
            Some(zone) => self.record_sets.get_mut(zone),
            None => Some(&mut self.zones),
        }
    }
}

pub fn handle(region: &mut Region, call: &Call, path: &[&str]) -> Result<Reply> {
    if let Some(id) = path.iter().skip(1).step_by(2).find(|id| uuid::Uuid::try_parse(id).is_err()) {
        refuse!(400, invalid_uuid, "Invalid UUID: {id}");
    }
    match (call.method(), path) {
        ("GET", ["zones"]) => zones::list(region, call),
        ("POST", ["zones"]) => zones::create(region, call),
        ("GET", ["zones", id]) => Ok(Reply::json(200, zones::find(region, call, id)?.clone())),
        ("PATCH", ["zones", id]) => zones::update(region, call, id),
        ("DELETE", ["zones", id]) => zones::delete(region, call, id),
        ("GET", ["recordsets"]) => record_sets::list(region, call, None),
        ("GET", ["zones", zone, "recordsets"]) => record_sets::list(region, call, Some(zone)),
        ("POST", ["zones", zone, "recordsets"]) => record_sets::create(region, call, zone),
        (_, ["zones", zone, "recordsets", id]) => record_sets::handle_one(region, call, zone, id),
        _ => Err(Refusal::no_such_path()),
    }
}

pub fn error_body(status: u16, title: &str, code: Option<&str>, message: &str, request: &Request) -> Value {
    let code = code.map_or_else(|| title.to_lowercase().replace(' ', "_"), String::from);
    let mut body = json!({"code": status, "type": code, "request_id": request.id});
    body.merge(match code.as_str() {
        SCHEMA_ERROR => json!({"type": "invalid_object", "errors": {"errors": [{"message": message}]}}),
        _ => json!({"message": message}),
    });
    body
}

fn schema_error(message: String) -> Refusal {
    Refusal::typed(400, SCHEMA_ERROR, message)
}

/// What a new zone or record set starts as.
fn blank(region: &Region, call: &Call) -> Value {
    json!({
        "id": new_id(), "project_id": call.caller().project, "description": null, "ttl": null, "status": "ACTIVE",
        "action": "NONE", "version": 1, "created_at": region.now.naive(), "updated_at": null,
    })
}

/// The body of a write, which may have only these keys.
fn fields(call: &Call, allowed: &[&str]) -> Result<Value> {
    let body = call.json()?;
    if let Some((key, _)) = body.fields().find(|(key, _)| !allowed.contains(key)) {
        refuse!(400, invalid_object, "Provided object does not match schema. Keys ['{key}'] are not valid");
    }
    let is_ttl = body["ttl"].is_null() || body.number("ttl").is_some_and(|ttl| i32::try_from(ttl).is_ok());
    if !is_ttl || body.text("description").chars().count() > LONGEST_DESCRIPTION {
        refuse!(400, invalid_object, "Provided object is not valid. Its ttl or its description is too large.");
    }
    Ok(body)
}

/// Stores a change, and answers with the object. The name servers confirm it later, unless another change has come.
fn publish(region: &mut Region, call: &Call, mut object: Value, action: &str) -> Reply {
    let version = object.number("version").unwrap_or_default() + 1;
    object.merge(json!({"status": "PENDING", "action": action, "version": version, "updated_at": region.now.naive()}));
    region.designate.table_of(&object).into_iter().for_each(|table| table.put(object.clone()));
    let (sent, settings) = (object.clone(), call.settings());
    let time = if action == "DELETE" { settings.delete_time() } else { settings.action_time() };
    region.after(time, move |region| confirm(&mut region.designate, &sent));
    Reply::json(202, object)
}

fn confirm(designate: &mut Designate, sent: &Value) {
    let id = sent.text("id");
    let is_current = |table: &&mut Table| table.get(id).is_some_and(|held| held["version"] == sent["version"]);
    let Some(table) = designate.table_of(sent).filter(is_current) else { return };
    if sent["action"] == "DELETE" {
        table.remove(id);
        designate.record_sets.remove(id);
    } else if sent.text("description").contains(FAILURE_WORD) {
        table.change(id, |object| object.set("status", "ERROR"));
    } else {
        table.change(id, |object| object.merge(json!({"status": "ACTIVE", "action": "NONE"})));
    }
}
