//! A server's body, at each microversion.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::server::{Deed, Server, State};
use super::{interfaces, security_groups};
use crate::sandbox::clock::Moment;
use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::listing::links;
use crate::sandbox::cloud::neutron::{FLOATING_IP, NETWORK};
use crate::sandbox::cloud::refusal::{Result, refuse};
use crate::sandbox::cloud::region::{Region, ZONE};
use crate::sandbox::http::Reply;
use crate::sandbox::json::Object;

const HOST_ID: &str = "5a4db0c5a4db0c5a4db0c5a4db0c5a4db0c5a4db0c5a4db0c5a4db0c";

pub struct Viewer<'a> {
    pub region: &'a Region,
    pub root: &'a str,
    pub version: u32,
    pub shuffle: bool,
}

impl<'a> Viewer<'a> {
    pub fn of(region: &'a Region, call: &'a Call) -> Self {
        Self { region, root: &call.root, version: call.version, shuffle: call.settings().shuffle_interfaces }
    }

    pub fn links(&self, server: &Server) -> Value {
        links(self.root, "v2.1", &format!("servers/{}", server.id))
    }

    pub fn brief(&self, server: &Server) -> Value {
        json!({"id": server.id, "name": server.name, "links": self.links(server)})
    }

    /// A row of `/servers/detail`.
    pub fn detail(&self, server: &Server) -> Value {
        let ports = interfaces::ports(self.region, server, self.shuffle);

        let is_placed = server.launched.is_some() && server.state != State::Shelved;
        let has_zone = is_placed || server.launched.is_none() && server.pinned_zone.is_some();
        let mut view = json!({
            "id": server.id, "name": server.name, "status": server.status(), "metadata": server.metadata,
            "tenant_id": server.owner.project, "user_id": server.owner.user, "key_name": server.key_name,
            "created": server.created.zoned(), "updated": server.updated.zoned(), "accessIPv4": "", "accessIPv6": "",
            "hostId": if is_placed { HOST_ID } else { "" },
            "config_drive": if server.config_drive { "True" } else { "" },
            "OS-DCF:diskConfig": "MANUAL",
            "OS-EXT-AZ:availability_zone": if has_zone { ZONE } else { "" },
            "OS-EXT-STS:vm_state": server.state.names().0, "OS-EXT-STS:power_state": server.power_state(),
            "OS-EXT-STS:task_state": server.task.map(|task| task.0),
            "OS-SRV-USG:launched_at": server.launched.map(Moment::naive),
            "OS-SRV-USG:terminated_at": (server.state == State::Deleted).then(|| server.updated.naive()),
        });
        view.set("links", self.links(server));
        view.set("image", self.image(server));
        view.set("flavor", self.flavor(server));
        view.set("addresses", self.addresses(server, &ports));
        view.set("os-extended-volumes:volumes_attached", self.volumes(server));

        let groups: Vec<_> =
            security_groups::of_ports(self.region, &ports).map(|group| json!({"name": group["name"]})).collect();
        if !groups.is_empty() {
            view.set("security_groups", groups);
        }
        if ["ACTIVE", "BUILD", "REBUILD", "RESIZE", "VERIFY_RESIZE"].contains(&server.status()) {
            view.set("progress", 0);
        }
        if let Some(message) = server.fault.as_ref().filter(|_| matches!(server.state, State::Error | State::Deleted)) {
            view.set("fault", json!({"code": 500, "message": message, "created": server.updated.zoned()}));
        }
        for (_, field, value) in later_fields(server).into_iter().filter(|(since, ..)| self.version >= *since) {
            view.set(field, value);
        }
        view
    }

    pub fn show(&self, server: &Server) -> Value {
        self.with_groups(server, self.detail(server))
    }

    /// The answer to a rename or a rebuild, which lacks the extended attributes before 2.75.
    pub fn updated(&self, server: &Server) -> Value {
        let mut view = self.show(server);
        let is_extended = |field: &str| {
            ["OS-EXT", "OS-SRV", "os-ext", "security_groups", "key_name", "config_drive"]
                .iter()
                .any(|start| field.starts_with(start))
        };
        view.keep(|field| self.version >= 75 || !is_extended(field));
        view
    }

    /// A listing's row for a server whose cell is down.
    pub fn unknown_row(&self, server: &Server, detailed: bool) -> Value {
        let mut view = json!({"id": server.id, "status": "UNKNOWN", "links": self.links(server)});
        if detailed {
            view.merge(json!({"tenant_id": server.owner.project, "created": server.created.zoned()}));
        }
        view
    }

    /// A read of such a server, which adds what its request recorded.
    pub fn unknown(&self, server: &Server) -> Value {
        let mut view = self.unknown_row(server, true);
        view.merge(json!({
            "image": self.image(server), "flavor": self.flavor(server), "user_id": server.owner.user,
            "OS-EXT-AZ:availability_zone": server.pinned_zone.as_deref().unwrap_or("UNKNOWN"),
            "OS-EXT-STS:power_state": 0,
        }));
        self.with_groups(server, view)
    }

    fn with_groups(&self, server: &Server, mut view: Value) -> Value {
        if self.version >= 71 {
            let existing = server.group.iter().filter(|group| self.region.server_groups.get(group).is_some());
            view.set("server_groups", existing.cloned().collect::<Value>());
        }
        view
    }

    fn reference(&self, collection: &str, id: &str) -> Value {
        json!({"id": id, "links": [{"rel": "bookmark", "href": format!("{}/{collection}/{id}", self.root)}]})
    }

    fn image(&self, server: &Server) -> Value {
        let mut image = server.image.as_ref().map_or(json!(""), |id| self.reference("images", id));
        if self.version >= 98 {
            image.set("properties", json!({}));
        }
        image
    }

    fn flavor(&self, server: &Server) -> Value {
        if self.version >= 47 { server.flavor.embedded() } else { self.reference("flavors", server.flavor.id) }
    }

    fn volumes(&self, server: &Server) -> Value {
        let views = server.disks.iter().map(|disk| match self.version {
            3.. => json!({"id": disk.volume, "delete_on_termination": disk.delete_on_termination}),
            _ => json!({"id": disk.volume}),
        });
        views.collect()
    }

    /// By the name of the network. A server shows none while it builds.
    fn addresses(&self, server: &Server, ports: &[&Value]) -> Value {
        let neutron = &self.region.neutron;
        let mut networks = BTreeMap::<_, Vec<_>>::new();
        for port in ports.iter().filter(|_| server.state != State::Building) {
            let name = neutron.table(&NETWORK).get(port.text("network_id")).map_or("", |network| network.text("name"));
            let fixed = port.list("fixed_ips").iter().map(|ip| ("fixed", ip.text("ip_address")));
            let floating = neutron.table(&FLOATING_IP).with("port_id", port.text("id"));
            let floating = floating.map(|address| ("floating", address.text("floating_ip_address")));
            networks.entry(name).or_default().extend(fixed.chain(floating).map(|(kind, ip)| {
                json!({
                    "addr": ip, "version": if ip.contains(':') { 6 } else { 4 },
                    "OS-EXT-IPS:type": kind, "OS-EXT-IPS-MAC:mac_addr": port["mac_address"],
                })
            }));
        }
        networks.into_iter().collect()
    }
}

/// Fields with the microversion that brought them.
fn later_fields(server: &Server) -> [(u32, &'static str, Value); 8] {
    [
        (9, "locked", server.lock.is_some().into()),
        (19, "description", json!(server.description)),
        (26, "tags", json!(server.tags)),
        (63, "trusted_image_certificates", Value::Null),
        (73, "locked_reason", json!(server.lock.as_ref().map(|lock| &lock.reason))),
        (90, "OS-EXT-SRV-ATTR:hostname", json!(server.hostname)),
        (96, "pinned_availability_zone", json!(server.pinned_zone)),
        (100, "scheduler_hints", server.group.iter().map(|group| ("group", json!([group]))).collect()),
    ]
}

/// `os-instance-actions`
pub fn history(server: &Server, request: &[&str]) -> Result<Reply> {
    let view = |deed: &Deed| {
        json!({
            "action": deed.action, "instance_uuid": server.id, "request_id": deed.request, "user_id": deed.by.user,
            "project_id": deed.by.project, "start_time": deed.at.naive(), "updated_at": deed.at.naive(),
            "message": deed.failed.then_some("Error"),
        })
    };
    let [request, ..] = request else {
        return Ok(Reply::wrapped(200, "instanceActions", server.history.iter().rev().map(view).collect::<Value>()));
    };
    let Some(deed) = server.history.iter().find(|deed| deed.request == *request) else {
        refuse!(404, "Action {request} on instance {} not found", server.id);
    };
    let mut shown = view(deed);
    let (at, result) = (deed.at.naive(), if deed.failed { "Error" } else { "Success" });
    shown.set(
        "events",
        json!([{"event": format!("compute_{}", deed.action), "start_time": at, "finish_time": at, "result": result}]),
    );
    Ok(Reply::wrapped(200, "instanceAction", shown))
}
