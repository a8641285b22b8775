//! The resources around a server.

mod bad_input;
mod faults;
mod firewall;
mod networks;
mod placement;
mod volumes;

use crate::support::Workspace;

const NETWORK: &str = r#"
resource "steady_network" "net" {
  name = "${local.prefix}-net"
}

resource "steady_subnet" "net" {
  name       = "${local.prefix}-net"
  network_id = steady_network.net.id
  cidr       = "10.40.0.0/24"
  # subnet
}
"#;

const ROUTER: &str = r#"
resource "steady_router" "edge" {
  name             = "${local.prefix}-edge"
  external_network = local.public_network
  # router
}

resource "steady_router_interface" "edge" {
  router_id = steady_router.edge.id
  subnet_id = steady_subnet.net.id
  # interface
}
"#;

const SERVER: &str = r#"
resource "steady_server" "web" {
  name     = "${local.prefix}-web"
  flavor   = local.flavor
  image    = local.image
  networks = [{ network = local.network }]
  # server
}
"#;

const PUBLIC_KEY: &str = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGVlZWVlZWVlZWVlZWVlZWVlZWVlZWVlZWVlZWVlZWVl test";

/// Applies a configuration that must change exactly these resources in place, and must then plan nothing.
#[track_caller]
fn update_in_place(workspace: &Workspace, hcl: &str, addresses: &[&str]) {
    let applied = workspace.config(hcl).apply();
    let changes = applied.events("planned_change");
    let mut changes = Vec::from_iter(changes.iter().map(|event| &event["change"]));
    changes.sort_by_key(|change| change["resource"]["addr"].as_str());
    assert!(changes.iter().all(|change| change["action"] == "update"), "{applied}");
    assert_eq!(Vec::from_iter(changes.iter().map(|change| change["resource"]["addr"].as_str().unwrap())), addresses);
    workspace.assert_no_changes();
}
