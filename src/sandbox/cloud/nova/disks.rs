//! A server's volumes: those it boots with, and those attached later.

use serde_json::{Value, json};

use super::flavors::Flavor;
use super::server::{Server, State};
use super::{Mishap, boot, schema};
use crate::sandbox::clock::Moment;
use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::cinder::{self, VOLUME};
use crate::sandbox::cloud::new_id;
use crate::sandbox::cloud::refusal::{Refusal, Result, refuse};
use crate::sandbox::cloud::region::Region;
use crate::sandbox::http::Reply;
use crate::sandbox::json::Object;
use crate::sandbox::settings::Settings;

const MOST_LOCAL_DISKS: usize = 3;
const ATTACHABLE: &[State] =
    &[State::Active, State::Paused, State::Stopped, State::Resized, State::SoftDeleted, State::Shelved];

#[rustfmt::skip]
const MAPPING_FIELDS: &[(&str, u32)] = &[
    ("source_type", 1), ("destination_type", 1), ("uuid", 1), ("boot_index", 1), ("volume_size", 1), ("device_name", 1),
    ("delete_on_termination", 1), ("guest_format", 1), ("device_type", 1), ("disk_bus", 1), ("tag", 42),
    ("volume_type", 67),
];
const ATTACH_FIELDS: &[(&str, u32)] = &[("volumeId", 1), ("device", 1), ("tag", 49), ("delete_on_termination", 79)];
const UPDATE_FIELDS: &[(&str, u32)] =
    &[("volumeId", 1), ("id", 85), ("serverId", 85), ("device", 85), ("tag", 85), ("delete_on_termination", 85)];

pub struct Disk {
    pub volume: String,
    pub boots: bool,
    pub delete_on_termination: bool,
    tag: Option<String>,
    device: String,
    attachment: String,
}

/// An entry of `block_device_mapping_v2` that ends in a volume.
pub struct DiskOrder {
    pub boots: bool,
    delete_on_termination: bool,
    tag: Option<String>,
    volume: String,
    /// The volume, if Nova is to make it.
    draft: Option<Value>,
}

impl DiskOrder {
    pub fn volume<'a>(&'a self, region: &'a Region) -> Option<&'a Value> {
        self.draft.as_ref().or(region.volumes.get(&self.volume))
    }
}

pub fn is_blank_local(mapping: &Value) -> bool {
    mapping["source_type"] == "blank" && mapping["destination_type"] != "volume"
}

pub fn check_layout(mappings: &[Value], flavor: &Flavor) -> Result<()> {
    if !mappings.is_empty() && mappings.iter().all(|mapping| mapping.number("boot_index") != Some(0)) {
        refuse!(
            400,
            "Block Device Mapping is Invalid: Boot sequence for the instance and image/block device mapping combination is not valid."
        );
    }
    let size = |is_swap: bool| -> u64 {
        let local =
            mappings.iter().filter(|mapping| is_blank_local(mapping) && (mapping["guest_format"] == "swap") == is_swap);
        local.filter_map(|mapping| mapping.number("volume_size")).sum()
    };
    if size(false) > flavor.ephemeral.into() {
        refuse!(400, "Ephemeral disks requested are larger than the flavor allows.");
    }
    if mappings.iter().filter(|mapping| mapping["destination_type"] == "local").count() > MOST_LOCAL_DISKS {
        refuse!(400, "Block Device Mapping is Invalid: You specified more local devices than the limit allows");
    }
    if size(true) > flavor.swap.into() {
        refuse!(400, "Swap drive requested is larger than flavor allows.");
    }
    Ok(())
}

pub fn order(region: &Region, call: &Call, server: &str, mappings: &[Value]) -> Result<Vec<DiskOrder>> {
    let mut orders = Vec::new();
    for mapping in mappings {
        schema::check_fields(call, "block_device_mapping_v2", mapping, MAPPING_FIELDS)?;
        let (source, id) = (mapping.text("source_type"), mapping.text("uuid"));
        if mapping["destination_type"] != "volume" && ["image", "blank"].contains(&source) {
            continue;
        }
        let boots = mapping.number("boot_index") == Some(0);
        let mut wish = json!({
            "name": "", "description": "", "size": mapping["volume_size"], "volume_type": mapping["volume_type"],
        });
        match source {
            "image" => wish.set("imageRef", boot::bootable_image(region, call, id)?),
            "snapshot" => wish.set("snapshot_id", id),
            "volume" => check_free(region, call, id, boots).map_err(Refusal::into_bad_request)?,
            "blank" => wish.set("name", format!("{server}-blank-vol")),
            _ => {
                return Err(schema::invalid(
                    "source_type",
                    "It is not one of ['volume', 'image', 'snapshot', 'blank']",
                ));
            }
        }
        let draft = (source != "volume")
            .then(|| cinder::draft(region, call, &wish))
            .transpose()
            .map_err(Refusal::into_bad_request)?;
        let volume = draft.as_ref().map_or(id, |draft| draft.text("id")).into();
        orders.push(DiskOrder {
            boots,
            delete_on_termination: mapping.flag("delete_on_termination"),
            tag: mapping.given("tag").map(Into::into),
            volume,
            draft,
        });
    }
    Ok(orders)
}

fn check_free(region: &Region, call: &Call, id: &str, boots: bool) -> Result<()> {
    let volume = VOLUME.find(region, call.caller(), id)?;
    let is_shared = volume.flag("multiattach") && call.version >= 60 && volume["status"] == "in-use";
    if let Some(holder) = volume["attachments"][0].given("server_id").filter(|_| !is_shared) {
        refuse!(400, "Invalid volume: volume {id} is already attached to instances: {holder}");
    }
    if volume["status"] != "available" && !is_shared {
        refuse!(
            400,
            "Invalid volume: Volume {id} status must be available or downloading to reserve, but the current status \
             is {}.",
            volume.text("status")
        );
    }
    if boots && !volume.flag("bootable") {
        refuse!(400, "Block Device {id} is not bootable.");
    }
    Ok(())
}

/// Given volumes are taken when the create is accepted.
pub fn reserve(region: &mut Region, server: &mut Server, orders: &[DiskOrder]) {
    for order in orders.iter().filter(|order| order.draft.is_none()) {
        add(region, server, order);
    }
}

/// Makes the other volumes, and attaches all.
pub fn provide(region: &mut Region, server: &mut Server, orders: Vec<DiskOrder>, settings: &Settings) {
    for order in orders {
        if let Some(volume) = &order.draft {
            region.volumes.put(volume.clone());
            VOLUME.set(region, &order.volume, cinder::ready(volume, settings));
            add(region, server, &order);
        }
        connect(region, server, &order.volume);
    }
}

fn add(region: &mut Region, server: &mut Server, order: &DiskOrder) {
    let mut devices = (if order.boots { 'a' } else { 'b' }..='z').map(|letter| format!("/dev/sd{letter}"));
    let device = devices.find(|device| server.disks.iter().all(|disk| disk.device != *device)).unwrap_or_default();
    let DiskOrder { boots, delete_on_termination, .. } = *order;
    server.disks.push(Disk {
        volume: order.volume.clone(),
        boots,
        delete_on_termination,
        tag: order.tag.clone(),
        device,
        attachment: new_id(),
    });
    VOLUME.set(region, &order.volume, json!({"status": "reserved"}));
}

fn connect(region: &mut Region, server: &Server, volume: &str) {
    if let Some(disk) = server.disks.iter().find(|disk| disk.volume == volume) {
        let attachment = json!({
            "id": volume, "volume_id": volume, "attachment_id": disk.attachment, "server_id": server.id,
            "device": disk.device, "host_name": null, "attached_at": region.now.naive(),
        });
        let attachments = [others(region, server, volume), vec![attachment]].concat();
        VOLUME.set(region, volume, json!({"status": "in-use", "attachments": attachments}));
    }
}

/// The volume's attachments to other servers.
fn others(region: &Region, server: &Server, volume: &str) -> Vec<Value> {
    let all = region.volumes.get(volume).into_iter().flat_map(|volume| volume.list("attachments"));
    all.filter(|attachment| attachment["server_id"] != server.id).cloned().collect()
}

/// Says whether that leaves the volume free.
fn disconnect(region: &mut Region, server: &Server, volume: &str) -> bool {
    let others = others(region, server, volume);
    let status = if others.is_empty() { "available" } else { "in-use" };
    VOLUME.set(region, volume, json!({"status": status, "attachments": others}));
    others.is_empty()
}

/// After a failed build or a delete. Only a volume marked `delete_on_termination` goes.
pub fn let_go(region: &mut Region, server: &Server) {
    for disk in &server.disks {
        let is_free = disconnect(region, server, &disk.volume);
        if is_free && disk.delete_on_termination && !cinder::has_snapshots(region, &disk.volume) {
            region.volumes.remove(&disk.volume);
        }
    }
}

pub fn handle(region: &mut Region, server: &mut Server, call: &Call, volume: &[&str]) -> Result<Reply> {
    let id = match (call.method(), volume) {
        ("GET", []) => {
            let views = server.disks.iter().map(|disk| view(call, &server.id, disk));
            return Ok(Reply::wrapped(200, "volumeAttachments", views.collect::<Value>()));
        }
        ("POST", []) => attach(region, server, call)?,
        (_, [id]) => id.to_string(),
        _ => return Err(Refusal::no_such_path()),
    };
    let Some(disk) = server.disks.iter_mut().find(|disk| disk.volume == id) else {
        refuse!(404, "Instance {} is not attached to volume {id}", server.id);
    };
    match call.method() {
        "PUT" => update(call, disk)?,
        "DELETE" if disk.boots => refuse!(400, "Cannot detach a root device volume"),
        "DELETE" => detach(region, server, call, id)?,
        _ => return Ok(Reply::wrapped(200, "volumeAttachment", view(call, &server.id, disk))),
    }
    Ok(Reply::empty(202))
}

fn attach(region: &mut Region, server: &mut Server, call: &Call) -> Result<String> {
    let request = call.body("volumeAttachment")?;
    schema::check_fields(call, "volumeAttachment", &request, ATTACH_FIELDS)?;
    server.check_ready(call, "attach_volume", ATTACHABLE)?;
    let volume = request.text("volumeId").to_owned();
    if server.disks.iter().any(|disk| disk.volume == volume) {
        refuse!(400, "Invalid volume: volume {volume} already attached");
    }
    check_free(region, call, &volume, false)?;
    let order = DiskOrder {
        boots: false,
        delete_on_termination: request.flag("delete_on_termination"),
        tag: request.given("tag").map(Into::into),
        volume: volume.clone(),
        draft: None,
    };
    add(region, server, &order);
    server.record("attach_volume", call, region.now);
    server.later(region, call.settings().action_time(), move |region, server| connect(region, server, &order.volume));
    Ok(volume)
}

fn update(call: &Call, disk: &mut Disk) -> Result<()> {
    let request = call.body("volumeAttachment")?;
    schema::check_fields(call, "volumeAttachment", &request, UPDATE_FIELDS)?;
    if request.given("volumeId").is_none() {
        return Err(schema::invalid("volumeAttachment", "'volumeId' is a required property"));
    }
    if call.version < 85 || request["volumeId"] != disk.volume {
        refuse!(403, "Policy doesn't allow os_compute_api:os-volumes-attachments:swap to be performed.");
    }
    if request.get("delete_on_termination").is_some() {
        disk.delete_on_termination = request.flag("delete_on_termination");
    }
    Ok(())
}

fn detach(region: &mut Region, server: &mut Server, call: &Call, volume: String) -> Result<()> {
    server.check_ready(call, "detach_volume", ATTACHABLE)?;
    if VOLUME.find(region, call.caller(), &volume)?["status"] != "in-use" {
        refuse!(
            400,
            "Invalid volume: Unable to detach volume. Volume status must be 'in-use' and attach_status must be \
             'attached' to detach."
        );
    }
    VOLUME.set(region, &volume, json!({"status": "detaching"}));
    server.record("detach_volume", call, region.now);
    let guest_refuses = call.mishap == Some(Mishap::FailAction);
    server.later(region, call.settings().action_time(), move |region, server| {
        if guest_refuses {
            server.record_failure("detach_volume");
            return VOLUME.set(region, &volume, json!({"status": "in-use"}));
        }
        server.disks.retain(|disk| disk.volume != volume);
        disconnect(region, server, &volume);
    });
    Ok(())
}

fn view(call: &Call, server: &str, disk: &Disk) -> Value {
    let mut view = json!({
        "id": disk.volume, "volumeId": disk.volume, "serverId": server, "device": disk.device, "tag": disk.tag,
        "delete_on_termination": disk.delete_on_termination,
        "attachment_id": disk.attachment, "bdm_uuid": disk.attachment,
    });
    let has_own_ids = call.version >= 89 && call.method() == "GET";
    view.keep(|field| match field {
        "tag" => call.version >= 70,
        "delete_on_termination" => call.version >= 79,
        "attachment_id" | "bdm_uuid" => has_own_ids,
        "id" => !has_own_ids,
        _ => true,
    });
    view
}
