//! Cinder v3. Volumes and snapshots are read, listed, labelled and deleted alike.

mod snapshots;
mod volumes;

use serde_json::{Value, json};

pub use self::snapshots::{SNAPSHOT, has_snapshots};
pub use self::volumes::{VOLUME, draft, ready};
use super::Caller;
use super::call::Call;
use super::listing::{PAGING, Page, passes, spans_projects};
use super::refusal::{Refusal, Result, refuse};
use super::region::{Region, ZONE};
use super::table::Table;
use crate::sandbox::clock::Moment;
use crate::sandbox::http::Reply;
use crate::sandbox::json::Object;
use crate::sandbox::settings::{Label, Settings};

const LONGEST_TEXT: usize = 255;

pub struct Kind {
    title: &'static str,
    singular: &'static str,
    plural: &'static str,
    /// The field that names its project.
    project: &'static str,
    /// The filters that a member may use, beside `metadata`.
    filters: &'static [&'static str],
    /// The fields of a listing without detail.
    brief: &'static [&'static str],
    table: fn(&Region) -> &Table,
    table_mut: fn(&mut Region) -> &mut Table,
    /// Checks a create, and returns the object to be.
    draft: fn(&Region, &Call, &Value) -> Result<Value>,
    /// The fields that change when it has been made.
    ready: fn(&Value, &Settings) -> Value,
    check_deletable: fn(&Region, &Value) -> Result<()>,
}

pub fn handle(region: &mut Region, call: &Call, path: &[&str]) -> Result<Reply> {
    match (call.method(), path) {
        ("POST", ["volumes", id, "action"]) => volumes::act(region, call, id),
        (_, ["volumes", rest @ ..]) => VOLUME.handle(region, call, rest),
        (_, ["snapshots", rest @ ..]) => SNAPSHOT.handle(region, call, rest),
        ("GET", ["limits"]) => Ok(limits(region, call)),
        ("GET", ["types", rest @ ..]) => volumes::types(rest),
        ("GET", ["os-availability-zone"]) => Ok(Reply::wrapped(
            200,
            "availabilityZoneInfo",
            json!([{"zoneName": ZONE, "zoneState": {"available": true}}]),
        )),
        _ => Err(Refusal::no_such_path()),
    }
}

fn limits(region: &Region, call: &Call) -> Reply {
    let own = || region.volumes.all().filter(|volume| volume[VOLUME.project] == call.caller().project);
    let snapshots = region.snapshots.all().filter(|snapshot| snapshot[SNAPSHOT.project] == call.caller().project);
    let absolute = json!({
        "maxTotalSnapshots": call.settings().quota("snapshots"), "totalSnapshotsUsed": snapshots.count(),
        "maxTotalVolumes": call.settings().quota("volumes"), "totalVolumesUsed": own().count(),
        "maxTotalVolumeGigabytes": call.settings().quota("gigabytes"), "totalGigabytesUsed": own().filter_map(|volume| volume["size"].as_u64()).sum::<u64>(),
    });
    Reply::wrapped(200, "limits", json!({"rate": [], "absolute": absolute}))
}

impl Kind {
    pub fn find<'a>(&self, region: &'a Region, caller: Caller, id: &str) -> Result<&'a Value> {
        let object = (self.table)(region).get(id).filter(|object| caller.may_touch(object.text(self.project)));
        object.ok_or_else(|| Refusal::new(404, format!("{} {id} could not be found.", self.title)))
    }

    /// Metadata lives in a table of its own, and leaves `updated_at` alone.
    pub fn set(&self, region: &mut Region, id: &str, fields: Value) {
        let now = region.now.naive();
        (self.table_mut)(region).change(id, |object| {
            if fields.fields().any(|(field, value)| field != "metadata" && object[field] != *value) {
                object.set("updated_at", now);
            }
            object.merge(fields);
        });
    }

    fn handle(&'static self, region: &mut Region, call: &Call, path: &[&str]) -> Result<Reply> {
        let (id, rest) = match (call.method(), path) {
            ("GET", []) => return self.list(region, call, false),
            ("GET", ["detail"]) => return self.list(region, call, true),
            ("POST", []) => {
                let object = self.create(region, call, &call.body(self.singular)?)?;
                return Ok(Reply::wrapped(202, self.singular, object));
            }
            (_, [id, rest @ ..]) => (*id, rest),
            _ => return Err(Refusal::no_such_path()),
        };
        let object = self.find(region, call.caller(), id)?;
        match (call.method(), rest) {
            ("GET", []) => {}
            ("PUT", []) if self.plural == SNAPSHOT.plural && call.body(self.singular)?.get("metadata").is_some() => {
                refuse!(400, "Additional properties are not allowed ('metadata' was unexpected)")
            }
            ("PUT", []) => self.set(region, id, labels(&call.body(self.singular)?)?),
            ("DELETE", []) => {
                (self.check_deletable)(region, object)?;
                self.set(region, id, json!({"status": "deleting"}));
                let id = id.to_owned();
                let failure = call.settings().failed_volume_delete;
                region.after(call.settings().delete_time(), move |region| match failure {
                    Some(status) => self.set(region, &id, json!({"status": status})),
                    None => drop((self.table_mut)(region).remove(&id)),
                });
                return Ok(Reply::empty(202));
            }
            (_, ["metadata", key @ ..]) => {
                let metadata = changed_metadata(call, object["metadata"].clone(), key)?;
                if call.method() != "GET" {
                    self.set(region, id, labels(&metadata)?);
                }
                return Ok(if call.method() == "DELETE" { Reply::empty(200) } else { Reply::json(200, metadata) });
            }
            _ => return Err(Refusal::no_such_path()),
        }
        Ok(Reply::wrapped(200, self.singular, self.find(region, call.caller(), id)?.clone()))
    }

    pub fn create(&'static self, region: &mut Region, call: &Call, request: &Value) -> Result<Value> {
        let mut object = (self.draft)(region, call, request)?;
        (self.table_mut)(region).put(object.clone());
        let (id, settings) = (object.text("id").to_owned(), call.actor.settings.clone());
        region.after(settings.action_time(), move |region| {
            if let Some(object) = (self.table)(region).get(&id) {
                self.set(region, &id, (self.ready)(object, &settings));
            }
        });
        object.keep(|field| !field.starts_with("os-") && field != "volume_image_metadata");
        Ok(object)
    }

    fn list(&self, region: &Region, call: &Call, detailed: bool) -> Result<Reply> {
        let query = call.query();
        let is_known = |key: &&str| {
            PAGING.contains(key)
                || self.filters.contains(key)
                || ["metadata", "sort", "all_tenants", "with_count"].contains(key)
        };
        if let Some(key) = query.keys().find(|key| call.version >= 31 && !is_known(key)) {
            refuse!(400, "Invalid filters {key} are found in query options.");
        }
        // It is a Python literal, so either kind of quote will do.
        let metadata = query.get("metadata").map(|text| serde_json::from_str::<Value>(&text.replace('\'', "\"")));
        let Ok(metadata) = metadata.unwrap_or(Ok(Value::Null)) else {
            refuse!(400, "Invalid filter value for metadata")
        };
        let metadata = if self.plural == SNAPSHOT.plural && call.version < 22 { Value::Null } else { metadata };
        let wanted = |object: &Value| {
            (spans_projects(call) || object[self.project] == call.caller().project)
                && passes(query, object, self.filters)
                && metadata.fields().all(|(key, value)| object["metadata"][key] == *value)
        };
        let view = |object: &Value| {
            let mut view = object.clone();
            view.keep(|field| detailed || self.brief.contains(&field));
            view
        };
        Ok(Page::of(call, (self.table)(region).newest_first(), wanted, view)?.reply(call, self.plural))
    }

    /// What a new volume or snapshot starts as.
    fn blank(&self, region: &Region, call: &Call, request: &Value) -> Result<Value> {
        let mut object = json!({
            "id": super::new_id(), "status": "creating", "name": null, "description": null, "metadata": {},
            "created_at": region.now.naive(), "updated_at": null, "user_id": call.caller().user,
            self.project: call.caller().project,
        });
        object.merge(labels(request)?);
        if call.settings().drops(Label::Metadata) {
            object.set("metadata", json!({}));
        }
        Ok(object)
    }
}

/// The name, description and metadata that a request gives.
fn labels(request: &Value) -> Result<Value> {
    let mut labels = request.clone();
    labels.keep(|field| ["name", "description"].contains(&field) || field == "metadata" && request[field].is_object());
    let metadata = request["metadata"].fields().flat_map(|(key, value)| [Some(key), value.as_str()]);
    let mut texts = metadata.chain(["name", "description"].map(|field| Some(request.text(field))));
    if texts.any(|text| text.is_none_or(|text| text.chars().count() > LONGEST_TEXT)) {
        refuse!(
            400,
            "Invalid input: a name, a description and metadata are strings of at most {LONGEST_TEXT} characters."
        );
    }
    Ok(labels)
}

/// `{"metadata": {...}}` as this request leaves it.
fn changed_metadata(call: &Call, mut metadata: Value, key: &[&str]) -> Result<Value> {
    match (call.method(), key) {
        ("GET", []) => {}
        ("PUT", []) => metadata = call.body("metadata")?,
        ("POST", []) => metadata.merge(call.body("metadata")?),
        ("DELETE", [key]) if metadata.get(key).is_some() => metadata.unset(key),
        ("DELETE", [key]) => refuse!(404, "There is no metadata with key {key}."),
        _ => return Err(Refusal::no_such_path()),
    }
    Ok(json!({"metadata": metadata}))
}
