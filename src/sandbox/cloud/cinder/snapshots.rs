//! Snapshots of volumes.

use serde_json::{Value, json};

use super::{Kind, VOLUME};
use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::refusal::{Result, refuse};
use crate::sandbox::cloud::region::Region;
use crate::sandbox::json::Object;

pub static SNAPSHOT: Kind = Kind {
    title: "Snapshot",
    singular: "snapshot",
    plural: "snapshots",
    project: "os-extended-snapshot-attributes:project_id",
    filters: &["name", "status", "volume_id"],
    brief: &["id", "name", "description", "status", "size", "volume_id", "metadata", "created_at", "updated_at"],
    table: |region| &region.snapshots,
    table_mut: |region| &mut region.snapshots,
    draft,
    ready: |_, _| json!({"status": "available"}),
    check_deletable,
};

pub fn has_snapshots(region: &Region, volume: &str) -> bool {
    region.snapshots.all().any(|snapshot| snapshot["volume_id"] == volume)
}

fn draft(region: &Region, call: &Call, request: &Value) -> Result<Value> {
    let volume = VOLUME.find(region, call.caller(), request.text("volume_id"))?;
    let status = volume.text("status");
    if !(status == "available" || status == "in-use" && (request.flag("force") || call.version >= 66)) {
        refuse!(
            400,
            "Invalid volume: Volume {} status must be available, but current status is: {status}.",
            volume.text("id")
        );
    }
    let mut snapshot = SNAPSHOT.blank(region, call, request)?;
    snapshot.merge(json!({"volume_id": volume["id"], "size": volume["size"], "group_snapshot_id": null}));
    Ok(snapshot)
}

fn check_deletable(_: &Region, snapshot: &Value) -> Result<()> {
    if !["available", "error"].contains(&snapshot.text("status")) {
        refuse!(400, "Invalid snapshot: Snapshot status must be available or error and must not be part of a group.");
    }
    Ok(())
}
