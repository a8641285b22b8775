//! Host routes, a network's segment, and the lookups that configurations put beside them.

use serde_json::{Value, json};

use super::OldState;
use crate::support::{Cli, Cloud, Service, text};

const BEFORE: &str = r#"
data "openstack_identity_auth_scope_v3" "me" { name = "me" }
data "openstack_networking_quota_v2" "own" { project_id = data.openstack_identity_auth_scope_v3.me.project_id }
data "openstack_compute_flavor_v2" "it" { name = local.flavor }
data "openstack_networking_subnet_ids_v2" "it" {
  network_id = openstack_networking_subnet_v2.it.network_id
  ip_version = 4
}
resource "openstack_networking_network_v2" "it" {
  name        = "${local.prefix}-it"
  value_specs = { "provider:network_type" = "vrack", "provider:segmentation_id" = 7 }
}
resource "openstack_networking_subnet_v2" "it" {
  network_id = openstack_networking_network_v2.it.id
  cidr       = "10.40.0.0/24"
}
resource "openstack_networking_subnet_route_v2" "it" {
  subnet_id        = openstack_networking_subnet_v2.it.id
  destination_cidr = "10.9.0.0/16"
  next_hop         = "10.40.0.254"
}
locals {
  scope    = data.openstack_identity_auth_scope_v3.me
  identity = one([for entry in local.scope.service_catalog : entry if entry.type == "identity"])
}
output "facts" {
  value = {
    route   = openstack_networking_subnet_route_v2.it.id
    subnets = data.openstack_networking_subnet_ids_v2.it.ids
    routers = data.openstack_networking_quota_v2.own.router
    swap    = data.openstack_compute_flavor_v2.it.swap
    domain  = local.scope.project_domain_id
    public  = contains(local.identity.endpoints[*].interface, "public")
  }
}
"#;

/// The network shows no segment, as on a cloud that hides it.
#[test]
fn a_host_route_and_a_hidden_segment_move_with_no_write_and_the_lookups_keep_their_values() {
    let cloud = Cloud::stock();
    let mut old = OldState::new(&cloud);
    let network = old.neutron("network", json!({ "name": cloud.name("it") }));
    let routes = json!([{ "destination": "10.9.0.0/16", "nexthop": "10.40.0.254" }]);
    let subnet = old.neutron(
        "subnet",
        json!({ "network_id": network, "cidr": "10.40.0.0/24", "ip_version": 4, "host_routes": routes }),
    );
    let route = format!("{}-route-10.9.0.0/16-10.40.0.254", text(&subnet));
    let specs = json!({ "provider:network_type": "vrack", "provider:segmentation_id": "7" });
    old.record_one("networking_network_v2.it", json!({ "id": network, "value_specs": specs }));
    old.record_one("networking_subnet_v2.it", json!({ "id": subnet }));
    let saved =
        json!({ "id": route, "subnet_id": subnet, "destination_cidr": "10.9.0.0/16", "next_hop": "10.40.0.254" });
    old.record_one("networking_subnet_route_v2.it", saved);
    let quota = cloud.api.get(Service::Network, &format!("/quotas/{}/details", cloud.api.project_id()));
    let terraform = old.workspace(Cli::Terraform);
    cloud.forget_requests();

    terraform.config(BEFORE).steady(&["migrate", "--write", "."]).succeeded().says(&["7 of 7"]);
    terraform.apply().says(&["0 added, 0 changed, 0 destroyed"]);
    let facts = json!({
        "route": route, "subnets": [subnet], "routers": quota["quota"]["router"]["limit"], "swap": 0,
        "domain": "default", "public": true,
    });
    assert_eq!(terraform.output("facts"), facts);
    terraform.assert_no_changes();
    assert_eq!(cloud.writes(), Vec::<Value>::new());
    let other_vlan = terraform.read("main.tf").replace("= 7", "= 8");
    assert!(terraform.config(&other_vlan).plan().contains(&"replace steady_network.it".to_owned()));
}
