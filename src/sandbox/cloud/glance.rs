//! Glance v2: images, with a summary of their data.

use jiff::Timestamp;
use serde_json::{Value, json};
use uuid::Uuid;

use super::call::Call;
use super::keystone::OPERATOR;
use super::listing::{PAGING, Page, passes};
use super::refusal::{Refusal, Result, refuse};
use super::region::Region;
use super::table::{Table, canonical};
use super::{Caller, new_id};
use crate::sandbox::clock::Moment;
use crate::sandbox::http::Reply;
use crate::sandbox::json::{Object, is_true};
use crate::sandbox::upload::Upload;

pub const GIB: u64 = 1 << 30;

const READ_ONLY: [&str; 12] = [
    "id",
    "status",
    "size",
    "virtual_size",
    "checksum",
    "os_hash_algo",
    "os_hash_value",
    "created_at",
    "updated_at",
    "self",
    "file",
    "schema",
];
/// A listing takes any other key for a field or a property that must have the given value.
const SPECIAL_FILTERS: [&str; 7] = ["id", "name", "status", "visibility", "os_hidden", "tag", "sort"];
const QCOW2: &[u8] = b"QFI\xfb";

pub fn seeded(now: Timestamp) -> Table {
    let mut images = Table::default();
    for name in ["debian-12", "cirros"] {
        let mut image = blank(new_id(), OPERATOR.id, now);
        image.merge(json!({"name": name, "visibility": "public", "disk_format": "raw", "container_format": "bare"}));
        activate(&mut image, &Upload::of(&[0; 1024]));
        images.put(image);
    }
    images
}

pub fn find<'a>(region: &'a Region, caller: Caller, id: &str) -> Result<&'a Value> {
    let image = region.images.get(id).filter(|image| is_visible(image, caller));
    image.ok_or_else(|| Refusal::new(404, format!("No image found with ID {id}")))
}

/// Stores an image that Nova makes of a server, and returns its id. It is `queued` until `finish`.
pub fn publish(region: &mut Region, caller: Caller, fields: Value) -> String {
    let mut image = blank(new_id(), caller.project, region.now);
    image.merge(json!({"visibility": "private", "disk_format": "raw", "container_format": "bare"}));
    image.merge(fields);
    let id = image.text("id").to_owned();
    region.images.put(image);
    id
}

pub fn finish(region: &mut Region, id: &str, data: &[u8]) {
    region.images.change(id, |image| activate(image, &Upload::of(data)));
}

/// The disks of an image that Nova made of a server that boots from a volume.
pub fn mappings(image: &Value) -> Vec<Value> {
    serde_json::from_str(image.text("block_device_mapping")).unwrap_or_default()
}

pub fn handle(region: &mut Region, call: &Call, path: &[&str]) -> Result<Reply> {
    let (id, rest) = match (call.method(), path) {
        ("GET", ["images"]) => return list(region, call),
        ("POST", ["images"]) => return create(region, call),
        ("GET", ["info", "usage"]) => return Ok(usage(region, call)),
        (_, ["images", id, rest @ ..]) => (*id, rest),
        _ => return Err(Refusal::no_such_path()),
    };
    let mut image = find(region, call.caller(), id)?.clone();
    let reply = match (call.method(), rest) {
        ("GET", []) => return Ok(Reply::json(200, image)),
        _ if !call.caller().may_touch(image.text("owner")) => {
            refuse!(403, "You are not permitted to modify this image.")
        }
        ("DELETE", []) if image.flag("protected") => refuse!(403, "Image {id} is protected and cannot be deleted."),
        ("DELETE", []) => {
            region.images.remove(id);
            region.deleted_images.put(image);
            return Ok(Reply::empty(204));
        }
        ("PATCH", []) => {
            for change in call.json()?.as_array().into_iter().flatten() {
                patch(&mut image, change, call.caller())?;
            }
            Reply::json(200, image.clone())
        }
        ("PUT", ["file"]) => upload(&mut image, call)?,
        ("POST", ["import"]) => import(region, &mut image, call)?,
        ("PUT" | "DELETE", ["tags", tag]) => retag(&mut image, tag, call.method() == "PUT")?,
        _ => return Err(Refusal::no_such_path()),
    };
    image.set("updated_at", region.now.zoned());
    region.images.put(image);
    Ok(reply)
}

fn upload(image: &mut Value, call: &Call) -> Result<Reply> {
    let data: Upload = serde_json::from_value(call.json()?).unwrap_or_default();
    if image["status"] != "queued" {
        refuse!(409, "Image status transition from {} to saving is not allowed", image.text("status"));
    }
    let magic = [("qcow2", QCOW2), ("vmdk", b"KDMV"), ("vhdx", b"vhdxfile"), ("vhd", b"conectix")];
    let declared = image.text("disk_format");
    if image["container_format"] == "bare"
        && magic.iter().any(|(format, magic)| data.head.starts_with(magic) != (*format == declared))
    {
        refuse!(415, "Image format did not match declared disk_format: {declared}");
    }
    if call.request.header("x-openstack-image-size").is_some_and(|size| size != data.size.to_string()) {
        refuse!(400, "Size of the uploaded data does not match the declared size.");
    }
    activate(image, &data);
    Ok(Reply::empty(204))
}

/// Fetches nothing: the image's data is the text of its URL.
fn import(region: &mut Region, image: &mut Value, call: &Call) -> Result<Reply> {
    let (id, url) = (image.text("id").to_owned(), call.body("method")?.text("uri").to_owned());
    if image["status"] != "queued" {
        refuse!(409, "Image needs to be in 'queued' state to use 'web-download' method");
    }
    // Glance's default is to allow only the ports 80 and 443.
    if !url::Url::parse(&url).is_ok_and(|url| matches!(url.port_or_known_default(), Some(80 | 443))) {
        refuse!(400, "URI for web-download does not pass filtering: {url}");
    }
    image.merge(json!({"status": "importing", "os_glance_failed_import": ""}));
    region.after(call.settings().action_time(), move |region| match url.contains("fail_build") {
        true => {
            region.images.change(&id, |it| it.merge(json!({"status": "queued", "os_glance_failed_import": "file"})))
        }
        false => finish(region, &id, url.as_bytes()),
    });
    Ok(Reply::empty(202))
}

fn retag(image: &mut Value, tag: &str, is_wanted: bool) -> Result<Reply> {
    if !is_wanted && image.strings("tags").all(|own| own != tag) {
        refuse!(404, "The resource could not be found.");
    }
    let tags = Value::from_iter(image.strings("tags").filter(|own| *own != tag).chain(is_wanted.then_some(tag)));
    image.set("tags", tags);
    Ok(Reply::empty(204))
}

/// Empty on a cloud that has no limits in Keystone.
fn usage(region: &Region, call: &Call) -> Reply {
    let (limit, own) = (call.settings().quota("images"), |image: &&Value| image["owner"] == call.caller().project);
    let counts = json!({"image_count_total": {"limit": limit, "usage": region.images.all().filter(own).count()}});
    Reply::wrapped(200, "usage", if limit == -1 { json!({}) } else { counts })
}

fn list(region: &Region, call: &Call) -> Result<Reply> {
    let query = call.query();
    if let Some((operator, _)) = query.get("name").and_then(|name| name.split_once(':'))
        && !["eq", "in"].contains(&operator)
    {
        refuse!(400, "Unable to filter by unknown operator '{operator}'.");
    }
    let hidden = query.get("os_hidden").is_some_and(is_true);
    let one_of = |image: &Value, field| {
        query.get(field).is_none_or(|wanted| match wanted.strip_prefix("in:") {
            Some(list) => list.split(',').any(|wanted| image[field] == *canonical(wanted.trim_matches('"'))),
            None => image[field] == *canonical(wanted.strip_prefix("eq:").unwrap_or(wanted)),
        })
    };
    let plain = Vec::from_iter(query.keys().filter(|key| !SPECIAL_FILTERS.contains(key) && !PAGING.contains(key)));
    let wanted = |image: &Value| {
        is_visible(image, call.caller())
            && image.flag("os_hidden") == hidden
            && ["id", "name", "status"].into_iter().all(|field| one_of(image, field))
            && (query.get("visibility") == Some("all") || passes(query, image, &["visibility"]))
            && passes(query, image, &plain)
            && query.all("tag").all(|tag| image.strings("tags").any(|own| own == tag))
    };
    let page = Page::of(call, region.images.newest_first(), wanted, Value::clone)?;
    let mut body = json!({"images": page.rows, "first": "/v2/images", "schema": "/v2/schemas/images"});
    if let Some(next) = page.next {
        body.set("next", format!("/v2/images?{next}"));
    }
    Ok(Reply::json(200, body))
}

fn create(region: &mut Region, call: &Call) -> Result<Reply> {
    let request = call.json()?;
    let id = request.given("id").map_or_else(new_id, Into::into);
    if Uuid::try_parse(&id).is_err() {
        refuse!(400, "Provided object does not match schema 'image': '{id}' is not a UUID");
    }
    if region.images.get(&id).or(region.deleted_images.get(&id)).is_some() {
        refuse!(409, "Image ID {id} already exists!");
    }
    let mut image = blank(id, call.caller().project, region.now);
    for (field, value) in request.fields().filter(|(field, _)| *field != "id") {
        set(&mut image, field, value, call.caller())?;
    }
    region.images.put(image.clone());
    Ok(Reply::json(201, image))
}

fn patch(image: &mut Value, change: &Value, caller: Caller) -> Result<()> {
    let field = &change.text("path").trim_start_matches('/').replace("~1", "/").replace("~0", "~");
    match change.text("op") {
        "replace" | "remove" if image.get(field).is_none() => refuse!(409, "Property {field} does not exist."),
        "add" | "replace" => set(image, field, &change["value"], caller),
        "remove" => set(image, field, &Value::Null, caller).map(|()| image.unset(field)),
        op => refuse!(400, "Invalid operation: `{op}`. It must be one of the following: add, remove, replace."),
    }
}

fn set(image: &mut Value, field: &str, value: &Value, caller: Caller) -> Result<()> {
    if READ_ONLY.contains(&field) || field.starts_with("os_glance") {
        refuse!(403, "Attribute '{field}' is read-only.");
    }
    if field == "visibility" && value == "public" && !caller.admin {
        refuse!(403, "You are not authorized to complete publicize_image action.");
    }
    image.set(field, value.clone());
    Ok(())
}

fn is_visible(image: &Value, caller: Caller) -> bool {
    image["visibility"] == "public" || caller.may_touch(image.text("owner"))
}

/// The header of a qcow2 file gives the size of its disk.
fn activate(image: &mut Value, Upload { size, head, md5, sha512 }: &Upload) {
    let declared = head.get(24..32).filter(|_| head.starts_with(QCOW2)).and_then(|bytes| bytes.try_into().ok());
    image.merge(json!({
        "status": "active", "size": size, "virtual_size": declared.map_or(*size, u64::from_be_bytes), "checksum": md5,
        "os_hash_algo": "sha512", "os_hash_value": sha512,
    }));
}

fn blank(id: String, owner: &str, now: Timestamp) -> Value {
    json!({
        "id": id, "name": null, "owner": owner, "status": "queued", "visibility": "shared", "os_hidden": false,
        "protected": false, "disk_format": null, "container_format": null, "size": null, "virtual_size": null,
        "checksum": null, "os_hash_algo": null, "os_hash_value": null, "min_ram": 0, "min_disk": 0, "tags": [],
        "created_at": now.zoned(), "updated_at": now.zoned(),
        "self": format!("/v2/images/{id}"), "file": format!("/v2/images/{id}/file"), "schema": "/v2/schemas/image",
    })
}
