//! Servers that are kept for years, on clouds that differ.

mod addresses;
mod boot_volumes;
mod clouds;
mod data_sources;
mod data_volumes;
mod drift;
mod import;
mod in_place;
mod limits;
mod local_disks;
mod names;
mod naming;
mod private_ca;
mod replacements;
mod states;
mod unknown_values;

use std::collections::BTreeMap;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Cloud, Kind, Service, Workspace, eventually, list, text};

const WEB: &str = "steady_server.web";

/// A small server on the test's network. Each line of `arguments` adds an argument, or replaces an earlier one.
pub fn server(label: &str, arguments: &str) -> String {
    let usual = format!(
        "name = \"${{local.prefix}}-{label}\"\nflavor = local.flavor\nimage = local.image\n\
         networks = [{{ network = local.network }}]"
    );
    let lines = usual.lines().chain(arguments.lines()).map(str::trim);
    let by_argument: BTreeMap<_, _> = lines.map(|line| (line.split(' ').next(), line)).collect();
    format!("resource \"steady_server\" \"{label}\" {{\n{}\n}}\n", Vec::from_iter(by_argument.into_values()).join("\n"))
}

pub fn web(arguments: &str) -> String {
    server("web", arguments)
}

impl Workspace<'_> {
    /// Neither a change is planned, nor does a refresh find the state to differ from the cloud.
    #[track_caller]
    pub fn assert_settled(&self) {
        let plan = self.run(&["plan", "-json"]).succeeded();
        assert!(plan.events("planned_change").is_empty(), "{}", self.run(&["plan"]));
        assert!(plan.events("resource_drift").is_empty(), "{}", self.run(&["plan", "-refresh-only"]));
    }

    /// Applies a configuration that must change something and replace nothing.
    #[track_caller]
    pub fn apply_in_place(&self, hcl: &str) {
        let applied = self.config(hcl).apply();
        let actions =
            Vec::from_iter(applied.events("planned_change").iter().map(|event| text(&event["change"]["action"])));
        assert!(actions.contains(&"update".into()) && !actions.contains(&"replace".into()), "{applied}");
        self.assert_settled();
    }

    fn server_id(&self, label: &str) -> String {
        self.id(&format!("steady_server.{label}"))
    }
}

/// What people do behind Terraform's back.
impl Cloud {
    pub fn shown(&self, server: &str) -> Value {
        self.find(Kind::Server, server).unwrap()
    }

    fn act_on(&self, server: &str, action: Value) {
        self.api.post(Service::Compute, &format!("/servers/{server}/action"), action);
    }

    #[track_caller]
    pub fn await_status(&self, server: &str, status: &str) {
        eventually(&format!("the server is {status}"), || {
            let shown = self.shown(server);
            shown["status"] == status && shown["OS-EXT-STS:task_state"].is_null()
        });
    }

    pub fn server_ports(&self, server: &str) -> Vec<Value> {
        list(&self.api.get(Service::Network, &format!("/ports?device_id={server}"))["ports"])
    }

    /// `noun` is Neutron's key for one object, such as `security_group`.
    pub fn add_to_neutron(&self, noun: &str, fields: Value) -> String {
        let path = format!("/{}s", noun.replace('_', "-"));
        text(&self.api.post(Service::Network, &path, json!({ noun: fields }))[noun]["id"])
    }

    pub fn add_network(&self, suffix: &str, cidrs: &[&str]) -> String {
        let name = self.name(suffix);
        let id = self.add_to_neutron("network", json!({ "name": name }));
        for cidr in cidrs {
            let version = if cidr.contains(':') { 6 } else { 4 };
            self.add_to_neutron(
                "subnet",
                json!({ "name": name, "network_id": id, "cidr": cidr, "ip_version": version }),
            );
        }
        id
    }

    /// Two IPs of the sandbox's `private` that it will hand to no other port.
    fn set_ips_aside(&self) -> [&'static str; 2] {
        let subnet = id_of(&self.api.get(Service::Network, "/subnets?name=private")["subnets"], "private");
        let pools = json!({ "subnet": { "allocation_pools": [{ "start": "10.0.1.0", "end": "10.0.15.254" }] } });
        self.api.put(Service::Network, &format!("/subnets/{subnet}"), pools);
        ["10.0.0.200", "10.0.0.201"]
    }

    pub fn add_group(&self, suffix: &str) -> String {
        self.add_to_neutron("security_group", json!({ "name": self.name(suffix) }))
    }

    fn add_image(&self, name: &str) -> String {
        let image = json!({ "name": name, "disk_format": "raw", "container_format": "bare" });
        let id = text(&self.api.post(Service::Image, "/images", image)["id"]);
        self.api.put(Service::Image, &format!("/images/{id}/file"), json!("bytes"));
        id
    }

    pub fn add_bootable_volume(&self, suffix: &str) -> String {
        let volume = json!({ "name": self.name(suffix), "size": 1, "imageRef": self.image_id() });
        let id = text(&self.api.post(Service::Volume, "/volumes", json!({ "volume": volume }))["volume"]["id"]);
        eventually("the volume is ready", || self.find(Kind::Volume, &id).unwrap()["status"] == "available");
        id
    }

    /// Makes a server as another tool would, and does not wait for it.
    pub fn add_server(&self, suffix: &str, fields: Value) -> String {
        let mut server = json!({
            "name": self.name(suffix), "flavorRef": self.flavor_id(&self.flavor), "imageRef": self.image_id(),
            "networks": [{ "uuid": self.network_id(&self.network) }],
        });
        server.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        text(&self.api.post(Service::Compute, "/servers", json!({ "server": server }))["server"]["id"])
    }

    pub fn flavor_id(&self, name: &str) -> String {
        id_of(&self.api.get(Service::Compute, "/flavors")["flavors"], name)
    }

    pub fn network_id(&self, name: &str) -> String {
        id_of(&self.api.get(Service::Network, &format!("/networks?name={name}"))["networks"], name)
    }

    pub fn image_id(&self) -> String {
        id_of(&self.api.get(Service::Image, &format!("/images?name={}", self.image))["images"], &self.image)
    }
}

fn edit_image(cloud: &Cloud, id: &str, field: &str, value: Value) {
    let patch = json!([{ "op": "replace", "path": format!("/{field}"), "value": value }]);
    assert_eq!(cloud.api.call(Method::PATCH, Service::Image, &format!("/images/{id}"), Some(patch)).0, 200);
}

#[track_caller]
fn id_of(rows: &Value, name: &str) -> String {
    text(&list(rows).iter().find(|row| row["name"] == name).unwrap()["id"])
}

/// A sandbox in which everything happens at once.
pub fn instant() -> Cloud {
    Cloud::sandbox_with(|options| options.build_seconds = 0.0)
}
