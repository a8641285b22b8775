//! Objects made through the API, and the state that terraform-provider-openstack would have for them.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::{Cli, Cloud, Kind, PROVIDER, Service, Workspace, eventually, list, text};

pub struct OldState<'a> {
    pub cloud: &'a Cloud,
    resources: Vec<Value>,
}

impl<'a> OldState<'a> {
    pub fn new(cloud: &'a Cloud) -> Self {
        Self { cloud, resources: Vec::new() }
    }

    /// `address` is such as `compute_instance_v2.web`. Each instance is its key and its attributes.
    pub fn record(&mut self, address: &str, instances: impl IntoIterator<Item = (Value, Value)>) {
        let (kind, name) = address.split_once('.').unwrap();
        let instance = |(key, mut attributes): (Value, Value)| {
            attributes["region"] = json!("RegionOne");
            json!({ "schema_version": 0, "index_key": key, "attributes": attributes })
        };
        self.resources.push(json!({
            "mode": "managed", "type": format!("openstack_{kind}"), "name": name,
            "provider": "provider[\"registry.terraform.io/terraform-provider-openstack/openstack\"]",
            "instances": Vec::from_iter(instances.into_iter().map(instance)),
        }));
    }

    pub fn record_one(&mut self, address: &str, attributes: Value) {
        self.record(address, [(Value::Null, attributes)]);
    }

    /// Gives the new object's id.
    pub fn make(&self, service: Service, path: &str, key: &str, fields: Value) -> Value {
        self.cloud.api.post(service, path, json!({ key: fields }))[key]["id"].take()
    }

    pub fn neutron(&self, key: &str, fields: Value) -> Value {
        self.make(Service::Network, &format!("/{}s", key.replace('_', "-")), key, fields)
    }

    pub fn id_of(&self, service: Service, plural: &str, name: &str) -> Value {
        let rows = list(&self.cloud.api.get(service, &format!("/{plural}"))[plural]);
        rows.into_iter().find(|row| row["name"] == name).unwrap()["id"].take()
    }

    /// Waits for the build.
    pub fn server(&self, mut request: Value) -> Value {
        request["server"]["flavorRef"] = self.id_of(Service::Compute, "flavors", &self.cloud.flavor);
        let id = self.cloud.api.post(Service::Compute, "/servers", request)["server"]["id"].take();
        self.wait_for(Kind::Server, &id, "ACTIVE");
        id
    }

    pub fn wait_for(&self, kind: Kind, id: &Value, status: &str) {
        eventually(status, || self.cloud.find(kind, &text(id)).unwrap()["status"] == status);
    }

    pub fn address_on(&self, port: &Value) -> Value {
        let public = self.id_of(Service::Network, "networks", "public");
        self.neutron("floatingip", json!({ "floating_network_id": public, "port_id": port }))
    }

    /// Terraform wants some program for each provider in the state, though a move never calls the old one. So Steady
    /// stands in for it.
    pub fn workspace(&self, cli: Cli) -> Workspace<'a> {
        let workspace = Workspace::new(self.cloud, cli);
        let state = json!({ "version": 4, "terraform_version": "1.5.7", "serial": 1, "lineage": "old", "resources": self.resources });
        workspace.write("terraform.tfstate", &state.to_string());
        symlink(PROVIDER, workspace.path("home/terraform-provider-openstack")).unwrap();
        let stand_in = format!(
            "dev_overrides {{\n\"terraform-provider-openstack/openstack\" = {}\n",
            json!(workspace.path("home"))
        );
        let settings =
            workspace.read("home/terraformrc").replace("dev_overrides {", &stand_in).replace(" }\n", "\n}\n");
        workspace.write("home/terraformrc", &settings);
        workspace
    }
}
