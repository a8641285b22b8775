//! Volumes and their types.

use serde_json::{Value, json};

use super::{Kind, SNAPSHOT, has_snapshots};
use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::glance::{self, GIB};
use crate::sandbox::cloud::listing::links;
use crate::sandbox::cloud::refusal::{Refusal, Result, refuse};
use crate::sandbox::cloud::region::{Region, ZONE};
use crate::sandbox::cloud::service::Service;
use crate::sandbox::http::Reply;
use crate::sandbox::json::Object;
use crate::sandbox::settings::Settings;

const DEFAULT_TYPE: &str = "__DEFAULT__";
const SHARED_TYPE: &str = "multiattach";
const TYPES: [(&str, &str); 3] = [
    ("701e0000-0000-4000-8000-000000000001", DEFAULT_TYPE),
    ("701e0000-0000-4000-8000-000000000003", SHARED_TYPE),
    ("701e0000-0000-4000-8000-000000000002", "fast"),
];

pub static VOLUME: Kind = Kind {
    title: "Volume",
    singular: "volume",
    plural: "volumes",
    project: "os-vol-tenant-attr:tenant_id",
    filters: &["name", "status", "bootable", "availability_zone", "size"],
    brief: &["id", "name", "links"],
    table: |region| &region.volumes,
    table_mut: |region| &mut region.volumes,
    draft,
    ready,
    check_deletable,
};

pub fn draft(region: &Region, call: &Call, request: &Value) -> Result<Value> {
    let mut volume = VOLUME.blank(region, call, request)?;
    let request = &with_snapshot_for_image(region, call, request);
    let source = source(region, call, request)?;
    let least = source.number("size");
    let Some(size) = request.number("size").or(least).filter(|size| *size > 0) else {
        refuse!(400, "Invalid input for field/attribute size. It must be an integer greater than 0.");
    };
    if least.is_some_and(|least| size < least) {
        refuse!(
            400,
            "Invalid input received: Volume size '{size}'GB cannot be smaller than its source's {}GB.",
            source["size"]
        );
    }
    if let Ok(image) = glance::find(region, call.caller(), request.text("imageRef")) {
        check_holds(size, image)?;
    }
    if let Some(zone) = request.given("availability_zone").filter(|zone| *zone != ZONE) {
        refuse!(400, "Availability zone '{zone}' is invalid.");
    }
    let (_, kind) = find_type(request.given("volume_type").or(source.given("volume_type")).unwrap_or(DEFAULT_TYPE))?;
    let root = Service::Volume.root(call.url, region.site);
    volume.merge(json!({
        "size": size, "volume_type": kind, "availability_zone": ZONE, "attachments": [], "bootable": "false",
        "snapshot_id": request.given("snapshot_id"), "source_volid": request.given("source_volid"),
        "encrypted": false, "multiattach": kind == SHARED_TYPE, "replication_status": null,
        "consistencygroup_id": null, "group_id": null,
        "links": links(&root, "v3", &format!("{}/volumes/{}", call.caller().project, volume.text("id"))),
    }));
    if let Some(image) = source.get("volume_image_metadata") {
        volume.set("volume_image_metadata", image.clone());
    }
    Ok(volume)
}

fn check_holds(size: u64, image: &Value) -> Result<()> {
    for (field, unit) in [("size", GIB), ("min_disk", 1), ("virtual_size", GIB)] {
        let needed = image.number(field).unwrap_or(0).div_ceil(unit);
        if needed > size {
            refuse!(
                400,
                "Invalid input received: Image {field} is {needed}GB and doesn't fit in a volume of size {size}GB."
            );
        }
    }
    Ok(())
}

/// From version 3.46, an image that Nova made of a boot volume stands for that volume's snapshot.
fn with_snapshot_for_image(region: &Region, call: &Call, request: &Value) -> Value {
    let mut request = request.clone();
    if call.version >= 46
        && let Ok(image) = glance::find(region, call.caller(), request.text("imageRef"))
        && let Some(root) =
            glance::mappings(image).iter().find(|disk| disk["source_type"] == "snapshot" && disk["boot_index"] == 0)
    {
        request.merge(json!({"imageRef": null, "snapshot_id": root["snapshot_id"]}));
    }
    request
}

/// What a new volume inherits, in the fields of a volume.
fn source(region: &Region, call: &Call, request: &Value) -> Result<Value> {
    match ["imageRef", "snapshot_id", "source_volid"].map(|field| request.given(field)) {
        [None, None, None] => Ok(Value::Null),
        [Some(id), None, None] => match glance::find(region, call.caller(), id) {
            Ok(image) if image["status"] == "active" => Ok(json!({"volume_image_metadata": {
                "image_id": image["id"], "image_name": image.text("name"),
                "min_ram": image["min_ram"].to_string(), "min_disk": image["min_disk"].to_string(),
            }})),
            _ => refuse!(400, "Invalid image identifier or unable to access requested image."),
        },
        [None, Some(id), None] => {
            let snapshot = SNAPSHOT.find(region, call.caller(), id)?;
            if snapshot["status"] != "available" {
                refuse!(400, "Invalid snapshot: Originating snapshot status must be one of 'available' values");
            }
            let mut origin = VOLUME.find(region, call.caller(), snapshot.text("volume_id"))?.clone();
            origin.set("size", snapshot["size"].clone());
            Ok(origin)
        }
        [None, None, Some(id)] => VOLUME.find(region, call.caller(), id).cloned(),
        _ => refuse!(400, "Invalid input received: May specify only one of snapshot, imageRef or source volume"),
    }
}

pub fn ready(volume: &Value, settings: &Settings) -> Value {
    let mut metadata = volume["metadata"].clone();
    metadata.merge(json!(settings.driver_metadata));
    let bootable = volume.get("volume_image_metadata").is_some().to_string();
    json!({"status": "available", "bootable": bootable, "metadata": metadata})
}

fn check_deletable(region: &Region, volume: &Value) -> Result<()> {
    if volume["status"] != "available" || has_snapshots(region, volume.text("id")) {
        refuse!(
            400,
            "Invalid volume: Volume status must be available or error or error_restoring or error_extending or \
             error_managing and must not be migrating, attached, belong to a group, have snapshots, awaiting a \
             transfer, or be disassociated from snapshots after volume transfer."
        );
    }
    Ok(())
}

pub fn act(region: &mut Region, call: &Call, id: &str) -> Result<Reply> {
    let volume = VOLUME.find(region, call.caller(), id)?.clone();
    let (action, argument) = call.action()?;
    match action.as_str() {
        "os-extend" => extend(region, call, &volume, argument.number("new_size").unwrap_or(0)),
        "os-retype" => retype(region, call, &volume, &argument),
        "os-set_bootable" => {
            VOLUME.set(region, id, json!({"bootable": argument.flag("bootable").to_string()}));
            Ok(Reply::empty(200))
        }
        _ => refuse!(400, "There is no such action: {action}"),
    }
}

fn extend(region: &mut Region, call: &Call, volume: &Value, size: u64) -> Result<Reply> {
    let (id, status) = (volume.text("id").to_owned(), volume.text("status"));
    if volume.number("size").is_some_and(|current| size <= current) {
        refuse!(
            400,
            "Invalid input received: New size for extend must be greater than current size. (current: {}, extended: \
             {size}).",
            volume["size"]
        );
    }
    if !(status == "available" || status == "in-use" && call.version >= 42) {
        refuse!(
            400,
            "Invalid volume: Volume {id} status must be '{{'status': 'available'}}' to extend, currently {status}."
        );
    }
    VOLUME.set(region, &id, json!({"status": "extending"}));
    region.after(call.settings().action_time(), move |region| {
        let is_free = region.volumes.get(&id).is_some_and(|volume| volume.list("attachments").is_empty());
        VOLUME.set(region, &id, json!({"size": size, "status": if is_free { "available" } else { "in-use" }}));
    });
    Ok(Reply::empty(202))
}

/// The types are on backends of their own, so the data has to move. A failure shows only as the old type.
fn retype(region: &mut Region, call: &Call, volume: &Value, request: &Value) -> Result<Reply> {
    let (id, status) = (volume.text("id").to_owned(), volume.text("status").to_owned());
    let (_, kind) = find_type(request.text("new_type"))?;
    if !["available", "in-use"].contains(&status.as_str()) || volume["volume_type"] == kind {
        refuse!(
            400,
            "Invalid volume: Retype needs a volume that is available or in-use, and another type than its own."
        );
    }
    let mut outcome = json!({"status": status});
    if request["migration_policy"] == "on-demand" && !has_snapshots(region, &id) {
        outcome.merge(json!({"volume_type": kind, "multiattach": kind == SHARED_TYPE}));
    }
    VOLUME.set(region, &id, json!({"status": "retyping"}));
    region.after(call.settings().action_time(), move |region| VOLUME.set(region, &id, outcome));
    Ok(Reply::empty(202))
}

fn find_type(wanted: &str) -> Result<(&'static str, &'static str)> {
    let found = TYPES.into_iter().find(|(id, name)| [*id, *name].contains(&wanted));
    found.ok_or_else(|| Refusal::new(404, format!("Volume type with name {wanted} could not be found.")))
}

pub fn types(path: &[&str]) -> Result<Reply> {
    let view = |(id, name): (&str, &str)| {
        json!({
            "id": id, "name": name, "description": "", "extra_specs": {},
            "is_public": true, "os-volume-type-access:is_public": true,
        })
    };
    match path {
        [] => Ok(Reply::wrapped(200, "volume_types", Value::from_iter(TYPES.map(view)))),
        ["default"] => types(&[DEFAULT_TYPE]),
        [id] => Ok(Reply::wrapped(200, "volume_type", view(find_type(id)?))),
        _ => Err(Refusal::no_such_path()),
    }
}
