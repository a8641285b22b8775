//! Nova, from microversion 2.1 to 2.100.

mod actions;
mod boot;
mod delete;
mod disks;
mod flavors;
mod images;
mod interfaces;
mod key_pairs;
mod labels;
mod list;
mod resize;
mod schema;
mod security_groups;
mod server;
mod server_groups;
mod view;

use serde::Deserialize;
use serde_json::{Value, json};

pub use self::server::Servers;
use self::server::{Server, State};
use self::view::Viewer;
use super::call::Call;
use super::refusal::{Refusal, Result, refuse};
use super::region::{Region, ZONE};
use crate::sandbox::http::Reply;
use crate::sandbox::json::Object;

/// A scripted way for an accepted request to go wrong.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mishap {
    Discard,
    FailBuild,
    FailResize,
    FailAction,
}

pub fn handle(region: &mut Region, call: &Call, path: &[&str]) -> Result<Reply> {
    match (call.method(), path) {
        _ if call.request.body.len() > schema::LARGEST_BODY => refuse!(413, "Request is too large."),
        ("GET", ["servers"]) => list::servers(region, call, false),
        ("GET", ["servers", "detail"]) => list::servers(region, call, true),
        ("POST", ["servers"]) => boot::create(region, call),
        (_, ["servers", id, rest @ ..]) => region
            .with_server(id, |region, server| handle_server(region, server, call, rest))
            .unwrap_or_else(|| Err(server::missing(id))),
        ("GET", ["flavors", rest @ ..]) => flavors::handle(call, rest),
        (_, ["os-keypairs", rest @ ..]) => key_pairs::handle(region, call, rest),
        (_, ["os-server-groups", rest @ ..]) => server_groups::handle(region, call, rest),
        ("GET", ["limits"]) => Ok(limits(region, call)),
        ("GET", ["os-availability-zone"]) => {
            let zones = json!([{"zoneName": ZONE, "zoneState": {"available": true}, "hosts": null}]);
            Ok(Reply::wrapped(200, "availabilityZoneInfo", zones))
        }
        _ => Err(Refusal::no_such_path()),
    }
}

fn handle_server(region: &mut Region, server: &mut Server, call: &Call, path: &[&str]) -> Result<Reply> {
    let history_outlives_it = path.first() == Some(&"os-instance-actions") && call.version >= 21;
    if !call.caller().may_touch(server.owner.project) || server.state == State::Deleted && !history_outlives_it {
        return Err(server::missing(&server.id));
    }
    let viewer = Viewer::of(region, call);
    match (call.method(), path) {
        ("GET", []) if call.settings().cell_down && call.version >= 69 => {
            Ok(Reply::wrapped(200, "server", viewer.unknown(server)))
        }
        _ if call.settings().cell_down => refuse!(500, "Unexpected API Error. The server's cell is not responding."),
        ("GET", []) => Ok(Reply::wrapped(200, "server", viewer.show(server))),
        ("PUT", []) => labels::rename(region, server, call),
        ("DELETE", []) => delete::delete(region, server, call, call.settings().soft_delete).map(|()| Reply::empty(204)),
        ("POST", ["action"]) => actions::act(region, server, call),
        (_, ["metadata", key @ ..]) => labels::metadata(region, server, call, key),
        (_, ["tags", tag @ ..]) if call.version >= 26 => labels::tags(server, call, tag),
        (_, ["os-interface", port @ ..]) => interfaces::handle(region, server, call, port),
        (_, ["os-volume_attachments", volume @ ..]) => disks::handle(region, server, call, volume),
        ("GET", ["os-security-groups"]) => Ok(security_groups::list(region, server)),
        ("GET", ["os-instance-actions", request @ ..]) => view::history(server, request),
        _ => Err(Refusal::no_such_path()),
    }
}

fn limits(region: &Region, call: &Call) -> Reply {
    let own = || {
        region
            .servers
            .newest_first()
            .filter(|server| server.owner.project == call.caller().project && !server.is_deleted())
    };
    let absolute = json!({
        "totalCoresUsed": own().map(|server| server.flavor.vcpus).sum::<u32>(),
        "totalRAMUsed": own().map(|server| server.flavor.ram).sum::<u32>(),
        "maxTotalInstances": call.settings().server_quota, "maxServerMeta": schema::MOST_METADATA,
        "totalInstancesUsed": region.servers.count(call.caller().project),
        "maxTotalCores": call.settings().quota("cores"), "maxTotalRAMSize": call.settings().quota("ram"),
        "maxTotalKeypairs": -1,
        "maxServerGroups": -1, "maxServerGroupMembers": -1,
    });
    Reply::wrapped(200, "limits", json!({"rate": [], "absolute": absolute}))
}

pub fn inventory(region: &Region, root: &str) -> Vec<(&'static str, Vec<Value>)> {
    let viewer = Viewer { region, root, version: u32::MAX, shuffle: false };
    let servers = region.servers.newest_first().rev().filter(|server| server.state != State::Deleted).map(|server| {
        let mut row = viewer.show(server);
        row.set(
            "sandbox",
            json!({
                "user_data": server.user_data, "local_disks": server.local_disks,
                "reboots": server.reboots, "rebuilds": server.rebuilds,
            }),
        );
        row
    });
    let groups = region.server_groups.all().map(|group| server_groups::view(region, group, viewer.version));
    vec![
        ("servers", servers.collect()),
        ("keypairs", region.key_pairs.all().map(key_pairs::view).collect()),
        ("server_groups", groups.collect()),
    ]
}
