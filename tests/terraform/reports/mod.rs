//! Ordinary use that must lose, double and stall nothing. Each test is judged by what the cloud then holds.

mod collisions;
mod destroys;
mod drift;
mod holders;
mod in_place;
mod inputs;
mod neighbours;
mod not_ours;
mod orphans;
mod outages;
mod refused_creates;
mod rollbacks;
mod unanswered;
mod unknown_values;

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::day_two::{server, web};
use crate::key_pairs::PUBLIC_KEYS;
use crate::support::{Cloud, Kind, Output, PlannedAction, Proxy, Service, Workspace, eventually, list, text};

const WEB: &str = "steady_server.web";
const PUBLIC_ADDRESS: &str = "public_address = true\npublic_network = local.public_network";

/// `steady_KIND.LABEL`. It is named after its label, unless it is of a kind that has no name.
fn resource(kind: &str, label: &str, arguments: &str) -> String {
    let is_nameless = ["address", "router_interface", "security_group_rule", "volume_attachment"].contains(&kind);
    let name = if is_nameless { String::new() } else { format!("name = \"${{local.prefix}}-{label}\"") };
    format!("resource \"steady_{kind}\" \"{label}\" {{\n{name}\n{arguments}\n}}\n")
}

/// `steady_network.net` and `steady_subnet.net`.
fn network() -> String {
    resource("network", "net", "") + &subnet("net", "10.61.0.0/24")
}

fn subnet(label: &str, cidr: &str) -> String {
    resource("subnet", label, &format!("network_id = steady_network.net.id\ncidr = {cidr:?}"))
}

/// `steady_router.edge`, which leads out.
fn router() -> String {
    resource("router", "edge", "external_network = local.public_network")
}

fn interface(label: &str, subnet: &str) -> String {
    let ends = format!("router_id = steady_router.edge.id\nsubnet_id = steady_subnet.{subnet}.id");
    resource("router_interface", label, &ends)
}

/// A workspace that reaches one service, such as `compute`, through a proxy.
fn behind<'a>(cloud: &'a Cloud, service: &str, proxy: &Proxy) -> Workspace<'a> {
    let terraform = cloud.terraform();
    terraform.endpoint_overrides(&json!({ service: proxy.url() }));
    terraform
}

/// A deadline for `timeouts`, beyond what [`promptly`] allows.
const DEADLINE: &str = "\"100s\"";

/// The bound tells an answer from a wait for the deadline. It is no measure of speed.
#[track_caller]
fn promptly<T>(run: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = run();
    assert!(start.elapsed() < Duration::from_secs(80), "it stalled for {:?}", start.elapsed());
    result
}

/// An apply of this configuration must fail before it starts on any resource.
#[track_caller]
fn refused_at_plan(terraform: &Workspace, hcl: &str) -> Output {
    let failure = terraform.config(hcl).apply_fails();
    assert!(failure.events("apply_start").is_empty(), "{failure}");
    failure
}

#[track_caller]
fn only(cloud: &Cloud, kind: Kind) -> Value {
    let mut made = cloud.made(kind);
    assert_eq!(made.len(), 1, "expected one {kind:?}: {made:#?}");
    made.remove(0)
}

fn port_ips(port: &Value) -> Vec<String> {
    list(&port["fixed_ips"]).iter().map(|fixed| text(&fixed["ip_address"])).collect()
}

fn add_port(cloud: &Cloud, suffix: &str, groups: &[&str]) -> String {
    let network = cloud.network_id(&cloud.network);
    cloud
        .add_to_neutron("port", json!({ "name": cloud.name(suffix), "network_id": network, "security_groups": groups }))
}

fn edit_port(cloud: &Cloud, port: &Value, fields: Value) {
    cloud.api.put(Service::Network, &format!("/ports/{}", text(&port["id"])), json!({ "port": fields }));
}

fn await_volume(cloud: &Cloud, id: &str, field: &str, value: Value) {
    eventually("the volume is ready", || cloud.find(Kind::Volume, id).unwrap()[field] == value);
}

fn add_volume(cloud: &Cloud, mut volume: Value) -> String {
    volume["name"] = cloud.name("by-hand").into();
    let id = text(&cloud.api.post(Service::Volume, "/volumes", json!({ "volume": volume }))["volume"]["id"]);
    await_volume(cloud, &id, "status", json!("available"));
    id
}

/// An empty qcow2 image of a disk of so many GiB.
fn add_image(cloud: &Cloud, suffix: &str, gib: u64, hidden: bool) -> String {
    let image =
        json!({ "name": cloud.name(suffix), "disk_format": "qcow2", "container_format": "bare", "os_hidden": hidden });
    let id = text(&cloud.api.post(Service::Image, "/images", image)["id"]);
    let mut data =
        [&b"QFI\xfb"[..], &3u32.to_be_bytes(), &[0; 12], &16u32.to_be_bytes(), &(gib << 30).to_be_bytes()].concat();
    data.resize(1024, 0);
    cloud.api.upload(&id, data);
    id
}

/// The image that Nova makes of a server with a boot volume of 2 GiB. It holds only a pointer to a snapshot.
fn add_image_of_a_boot_volume(cloud: &Cloud) -> String {
    let volume = add_volume(cloud, json!({ "size": 2, "imageRef": cloud.image_id() }));
    let root = json!({ "boot_index": 0, "source_type": "volume", "destination_type": "volume", "uuid": volume });
    let server = cloud.add_server("model", json!({ "imageRef": "", "block_device_mapping_v2": [root] }));
    cloud.await_status(&server, "ACTIVE");
    let action = json!({ "createImage": { "name": cloud.name("golden") } });
    let image = text(&cloud.api.post(Service::Compute, &format!("/servers/{server}/action"), action)["image_id"]);
    eventually("the snapshot is ready", || only(cloud, Kind::Snapshot)["status"] == "available");
    image
}
