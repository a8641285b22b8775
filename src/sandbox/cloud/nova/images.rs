//! Whether an image fits a server, and making an image of a server.

use serde_json::{Value, json};

use super::flavors::Flavor;
use super::schema;
use super::server::{Server, State};
use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::glance::{self, GIB};
use crate::sandbox::cloud::refusal::{Result, refuse};
use crate::sandbox::cloud::region::Region;
use crate::sandbox::cloud::{Mishap, cinder};
use crate::sandbox::http::Reply;
use crate::sandbox::json::Object;

/// `image` may be the `volume_image_metadata` of a boot volume.
pub fn check_memory(image: &Value, flavor: &Flavor) -> Result<()> {
    if image.number("min_ram") > Some(flavor.ram.into()) {
        refuse!(400, "Flavor's memory is too small for requested image.");
    }
    Ok(())
}

/// For a server on its flavor's disk. Gives the reason why the build will fail, which only the hypervisor finds.
pub fn check_disk(call: &Call, image: &Value, flavor: &Flavor) -> Result<Option<String>> {
    let disk = u64::from(flavor.disk);
    let exceeds = |field, unit| image.number(field).unwrap_or(0).div_ceil(unit) > disk;
    match disk {
        0 if call.caller().admin => Ok(None),
        0 => refuse!(403, "Only volume-backed servers are allowed for flavors with zero disk."),
        _ if exceeds("size", GIB) || exceeds("min_disk", 1) => {
            refuse!(400, "Flavor's disk is too small for requested image.")
        }
        _ => Ok(exceeds("virtual_size", GIB).then(|| "Flavor's disk is too small for requested image.".into())),
    }
}

/// The `block_device_mapping_v2` that an image brings along.
pub fn disks_of(image: &Value) -> Vec<Value> {
    let as_requested = |mut disk: Value| {
        disk.set("uuid", disk["snapshot_id"].clone());
        disk.unset("snapshot_id");
        disk
    };
    glance::mappings(image).into_iter().map(as_requested).collect()
}

/// `createImage`. The image of a server that boots from a volume has no data, and points to snapshots.
pub fn create(region: &mut Region, server: &mut Server, call: &Call, request: &Value) -> Result<Reply> {
    server.check_state("createImage", &[State::Active, State::Stopped, State::Paused, State::Suspended])?;
    let name = schema::name(request)?;
    let mut fields = schema::metadata(&request["metadata"])?;
    fields.set("name", name.clone());
    let boots_from_volume = server.disks.iter().any(|disk| disk.boots);
    if boots_from_volume {
        let mut mappings = Vec::new();
        for disk in &server.disks {
            let wish = json!({"volume_id": disk.volume, "name": format!("snapshot for {name}"), "force": true});
            let snapshot = cinder::SNAPSHOT.create(region, call, &wish)?;
            mappings.push(json!({
                "source_type": "snapshot", "destination_type": "volume", "boot_index": disk.boots.then_some(0),
                "snapshot_id": snapshot["id"], "volume_size": snapshot["size"],
                "delete_on_termination": disk.delete_on_termination,
            }));
        }
        fields.merge(json!({"block_device_mapping": json!(mappings).to_string(), "bdm_v2": "True"}));
    } else {
        fields.set("min_disk", server.flavor.disk);
    }
    server.record("createImage", call, region.now);
    let id = glance::publish(region, call.caller(), fields);
    let (image, fails) = (id.clone(), call.mishap == Some(Mishap::FailAction));
    match boots_from_volume {
        true => glance::finish(region, &id, &[]),
        false => region.after(call.settings().action_time(), move |region| match fails {
            true => drop(region.images.remove(&image)),
            false => glance::finish(region, &image, image.as_bytes()),
        }),
    }
    Ok(if call.version >= 45 { Reply::wrapped(202, "image_id", id) } else { Reply::empty(202) })
}
