//! Creating a server: what is refused at once, and the build that follows.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};

use super::disks::{self, DiskOrder};
use super::interfaces::{self, Wish};
use super::server::{Server, State, Task};
use super::view::Viewer;
use super::{Mishap, flavors, images, key_pairs, schema, security_groups};
use crate::sandbox::cloud::call::{Actor, Call};
use crate::sandbox::cloud::refusal::{Result, refuse};
use crate::sandbox::cloud::region::{Region, ZONE};
use crate::sandbox::cloud::{glance, new_id};
use crate::sandbox::http::Reply;
use crate::sandbox::json::Object;
use crate::sandbox::settings::Label;

#[rustfmt::skip]
const FIELDS: &[(&str, u32)] = &[
    ("name", 1), ("imageRef", 1), ("flavorRef", 1), ("adminPass", 1), ("metadata", 1), ("networks", 1),
    ("OS-DCF:diskConfig", 1), ("accessIPv4", 1), ("accessIPv6", 1), ("availability_zone", 1), ("config_drive", 1),
    ("block_device_mapping_v2", 1), ("key_name", 1), ("min_count", 1), ("max_count", 1), ("security_groups", 1),
    ("user_data", 1), ("description", 19), ("tags", 52), ("trusted_image_certificates", 63), ("hostname", 90),
];

/// What a build is to do.
struct Order {
    actor: Actor,
    networks: Vec<Wish>,
    security_groups: Vec<String>,
    disks: Vec<DiskOrder>,
    time: Duration,
    failure: Option<String>,
}

pub fn create(region: &mut Region, call: &Call) -> Result<Reply> {
    let request = call.body("server")?;
    schema::check_fields(call, "server", &request, FIELDS)?;
    if call.settings().refuses(Label::Tags) && request.get("tags").is_some() {
        return Err(schema::invalid("server", "Additional properties are not allowed ('tags' was unexpected)"));
    }
    let mut server = describe(region, call, &request)?;
    let order = order(region, call, &request, &server)?;
    let (used, quota) = (region.servers.count(server.owner.project), call.settings().server_quota);
    if used >= quota {
        refuse!(403, "Quota exceeded for instances: Requested 1, but already used {used} of {quota} instances");
    }

    let groups = request.get("security_groups").cloned().unwrap_or_else(|| json!([{"name": "default"}]));
    let accepted = json!({
        "id": server.id, "links": Viewer::of(region, call).links(&server), "security_groups": groups,
        "OS-DCF:diskConfig": "MANUAL", "adminPass": request.given("adminPass").unwrap_or("sandbox"),
    });
    if call.mishap != Some(Mishap::Discard) {
        server.record("create", call, region.now);
        disks::reserve(region, &mut server, &order.disks);
        server.begin(region, Some(Task("scheduling", None)), order.time / 2, |region, server| {
            spawn(region, server, order)
        });
        region.servers.add(server);
    }
    Ok(Reply::wrapped(202, "server", accepted))
}

/// Ports and volumes come halfway through the build.
fn spawn(region: &mut Region, server: &mut Server, order: Order) {
    // Neutron takes the host name as each port's DNS name.
    let is_misnamed = !order.networks.is_empty() && !server.hostname.chars().take(63).all(|c| c.is_ascii());
    let plug = |wish| interfaces::plug(region, server, &order.actor, wish, &order.security_groups).map(drop);
    if is_misnamed || order.networks.iter().try_for_each(plug).is_err() {
        let why =
            format!("Build of instance {} aborted: Failed to allocate the network(s), not rescheduling.", server.id);
        return fail(region, server, why);
    }
    disks::provide(region, server, order.disks, &order.actor.settings);
    server.begin(region, Some(Task("spawning", None)), order.time / 2, |region, server| match order.failure {
        Some(why) => fail(region, server, why),
        None => (server.state, server.launched) = (State::Active, Some(region.now)),
    });
}

fn fail(region: &mut Region, server: &mut Server, why: String) {
    interfaces::unplug_all(region, server);
    disks::let_go(region, server);
    server.disks.retain(|disk| !disk.delete_on_termination);
    server.record_failure("create");
    (server.state, server.fault) = (State::Error, Some(why));
}

fn describe(region: &Region, call: &Call, request: &Value) -> Result<Server> {
    if ["min_count", "max_count"].iter().any(|count| request.number(count).is_some_and(|count| count != 1)) {
        refuse!(400, "The sandbox makes one server a request.");
    }
    let name = schema::name(request)?;
    let hostname = name
        .to_lowercase()
        .replace([' ', '_', '.'], "-")
        .replace(|c: char| !(c.is_alphanumeric() && c <= '\u{ff}') && c != '-', "");
    Ok(Server {
        id: new_id(),
        owner: call.caller(),
        name,
        hostname: request.given("hostname").map_or(hostname, Into::into),
        description: schema::description(request)?,
        flavor: flavors::named_in(call, request)?,
        image: request.given("imageRef").map(|image| bootable_image(region, call, image)).transpose()?,
        key_name: key_pairs::named_in(region, call, request)?,
        user_data: schema::user_data(request)?,
        metadata: schema::metadata(&request["metadata"])?,
        tags: schema::tags(request.strings("tags").filter(|_| !call.settings().drops(Label::Tags)))?,
        pinned_zone: request.given("availability_zone").map(|zone| known_zone(call, zone)).transpose()?,
        config_drive: request.flag("config_drive"),
        group: hinted_group(region, call)?,
        own_ports: Vec::new(),
        disks: Vec::new(),
        local_disks: request
            .list("block_device_mapping_v2")
            .iter()
            .filter(|disk| disks::is_blank_local(disk))
            .cloned()
            .collect(),
        state: State::Building,
        task: None,
        turn: 0,
        lock: None,
        fault: None,
        resized_from: None,
        created: region.now,
        updated: region.now,
        launched: None,
        history: Vec::new(),
        reboots: 0,
        rebuilds: 0,
    })
}

fn order(region: &Region, call: &Call, request: &Value, server: &Server) -> Result<Order> {
    let image = server.image.as_ref().and_then(|id| region.images.get(id));
    disks::check_layout(request.list("block_device_mapping_v2"), server.flavor)?;
    let mut disks = disks::order(region, call, &server.id, request.list("block_device_mapping_v2"))?;
    if let Some(image) = image.filter(|_| !disks.iter().any(|disk| disk.boots)) {
        disks.extend(disks::order(region, call, &server.id, &images::disks_of(image))?);
    }
    let root = disks.iter().find(|disk| disk.boots).and_then(|disk| disk.volume(region));
    let Some(contents) = image.or(root.map(|volume| &volume["volume_image_metadata"])) else {
        refuse!(400, "Missing imageRef attribute");
    };
    images::check_memory(contents, server.flavor)?;
    let misfit = if root.is_none() { images::check_disk(call, contents, server.flavor)? } else { None };
    let groups =
        request.list("security_groups").iter().map(|group| security_groups::find(region, call, group.text("name")));
    let seconds = server.metadata.text("build_seconds").parse().ok();
    let failure = match (call.mishap, server.metadata.given("fail_build").or(misfit.as_deref())) {
        (Some(Mishap::FailBuild), _) => Some("No valid host was found. ".into()),
        (_, reason) => reason.map(|reason| format!("Build of instance {} aborted: {reason}", server.id)),
    };
    let security_groups = Vec::from_iter(groups.collect::<Result<BTreeSet<_>>>()?);
    Ok(Order {
        actor: call.actor.clone(),
        networks: interfaces::wishes(region, call, &request["networks"])?,
        security_groups,
        disks,
        time: seconds
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
            .unwrap_or(call.settings().build_seconds.0),
        failure,
    })
}

pub fn bootable_image(region: &Region, call: &Call, id: &str) -> Result<String> {
    match glance::find(region, call.caller(), id) {
        Ok(image) if image["status"] == "active" => Ok(id.into()),
        Ok(_) => refuse!(400, "Image {id} is not active."),
        Err(_) => refuse!(400, "Can not find requested image"),
    }
}

fn known_zone(call: &Call, zone: &str) -> Result<String> {
    match zone.split_once(':') {
        Some(_) if !call.caller().admin => {
            refuse!(403, "Policy doesn't allow os_compute_api:servers:create:forced_host to be performed.")
        }
        None if zone != ZONE => refuse!(400, "The requested availability zone is not available"),
        _ => Ok(ZONE.into()),
    }
}

fn hinted_group(region: &Region, call: &Call) -> Result<Option<String>> {
    let body = call.json()?;
    let group =
        ["os:scheduler_hints", "OS-SCH-HNT:scheduler_hints"].iter().find_map(|hints| body[hints].given("group"));
    match group {
        Some(id) if region.server_groups.get(id).is_none() => refuse!(400, "Instance group {id} could not be found."),
        group => Ok(group.map(Into::into)),
    }
}
