//! `moved` blocks from terraform-provider-openstack.

mod command;
mod habits;
mod load_balancers;
mod networks;
pub mod old_state;
mod secrets_and_disks;
mod worked_example;

use serde_json::{Value, json};

use crate::support::{Cli, Cloud, Kind, Service, text};
use old_state::OldState;

pub fn moved(from: &str, to: &str) -> String {
    format!("moved {{\nfrom = openstack_{from}\nto = steady_{to}\n}}\n")
}

/// Leaves out the tag in which a server with several interfaces remembers its first.
fn writes(cloud: &Cloud) -> Vec<Value> {
    cloud.writes().into_iter().filter(|write| !text(&write["path"]).ends_with("/tags")).collect()
}

#[test]
fn what_steady_cannot_express_is_refused_by_name() {
    let cloud = Cloud::stock();
    let root = json!({ "source_type": "image", "destination_type": "local", "boot_index": 0 });
    let copy = json!({ "source_type": "snapshot", "destination_type": "volume", "boot_index": -1 });
    let server = json!({
        "admin_pass": "hunter2", "personality": [{ "file": "/etc/motd", "content": "hi" }], "block_device": [root, copy],
        "scheduler_hints": [{ "group": "", "same_host": ["a"], "query": [] }],
    });
    let cases = [
        (
            "compute_instance_v2",
            "server",
            server,
            "`scheduler_hints.same_host`, `admin_pass`, `personality`, `block_device[1]`,",
        ),
        (
            "compute_keypair_v2",
            "key_pair",
            json!({ "private_key": "hunter2", "value_specs": { "a": "b" } }),
            "steady_key_pair cannot express `value_specs`",
        ),
        ("networking_floatingip_v2", "address", json!({ "value_specs": { "a": "b" } }), "`value_specs`,"),
        ("networking_router_v2", "router", json!({ "external_qos_policy_id": "a" }), "`external_qos_policy_id`"),
        (
            "networking_subnet_v2",
            "network",
            json!({}),
            "Only openstack_networking_network_v2 can move to steady_network",
        ),
    ];
    let (mut old, mut config) = (OldState::new(&cloud), String::new());
    for (from, to, attributes, _) in &cases {
        old.record_one(&format!("{from}.a"), attributes.clone());
        config += &format!(
            "resource \"steady_{to}\" \"a\" {{\n{}\n}}\n",
            match *to {
                "server" => "name = \"a\"\nflavor = \"a\"\nimage = \"a\"",
                "key_pair" => "name = \"a\"\npublic_key = \"ssh-rsa AAAAB3NzaC1yc2EA\"",
                _ => "",
            }
        );
        config += &moved(&format!("{from}.a"), &format!("{to}.a"));
    }
    old.workspace(Cli::Terraform).config(&config).plan_fails().says(&cases.map(|case| case.3)).never_says(&["hunter2"]);
}

/// In the shape of version 1, which saves zero values and has `openstack_compute_floatingip_v2`.
#[test]
fn the_first_plan_after_a_move_replaces_and_detaches_nothing() {
    let cloud = Cloud::stock();
    let mut old = OldState::new(&cloud);
    let (network, image) =
        (old.id_of(Service::Network, "networks", "private"), old.id_of(Service::Image, "images", "cirros"));
    let port = old.neutron("port", json!({ "network_id": network }));
    let subnet = cloud.find(Kind::Port, &text(&port)).unwrap()["fixed_ips"][0]["subnet_id"].take();
    let disk = json!({
        "source_type": "image", "destination_type": "volume", "uuid": image, "volume_size": 2, "boot_index": 0,
        "delete_on_termination": false,
    });
    let networks = json!([{ "port": port }, { "uuid": network }]);
    let server =
        old.server(json!({ "server": { "name": "db", "networks": networks, "block_device_mapping_v2": [disk] } }));
    let address = old.address_on(&port);
    old.record_one(
        "networking_port_v2.db",
        json!({ "id": port, "fixed_ip": [{ "subnet_id": subnet, "ip_address": "" }], "binding": [{ "vnic_type": "normal" }], "extra_dhcp_option": [] }),
    );
    old.record_one("compute_floatingip_v2.db", json!({ "id": address, "pool": "public", "instance_id": server }));
    old.record_one("compute_instance_v2.db", json!({
        "id": server, "name": "db", "image_id": "Attempt to boot from volume - no image supplied", "floating_ip": "",
        "volume": [], "personality": [], "admin_pass": null, "block_device": [disk],
        "user_data": "aaf4c61ddcc5e8a2dabede0f3b482cd9aea9434d",
        "network": [{ "uuid": network, "port": port, "floating_ip": "" }, { "uuid": network, "port": "", "floating_ip": "" }],
    }));
    let resources = r#"
resource "steady_port" "db" {
  network_id = data.steady_network.private.id
  fixed_ips  = [{ subnet_id = SUBNET }]
}
resource "steady_server" "db" {
  name        = "db"
  flavor      = local.flavor
  image       = "cirros"
  user_data   = "hello"
  networks    = [{ port = steady_port.db.id }, { network = "private" }]
  boot_volume = { size = 2, delete_on_termination = false }
}
resource "steady_address" "db" { port_id = steady_port.db.id }
data "steady_network" "private" { name = "private" }
"#;
    let moves = [
        ("networking_port_v2.db", "port.db"),
        ("compute_floatingip_v2.db", "address.db"),
        ("compute_instance_v2.db", "server.db"),
    ];
    let config = resources.replace("SUBNET", &subnet.to_string()) + &moves.map(|(from, to)| moved(from, to)).concat();
    let terraform = old.workspace(Cli::Terraform);
    cloud.forget_requests();

    terraform.config(&config).run(&["plan", "-refresh=false"]).failed().says(&["has to be read"]);
    let write_networks = format!("Write `networks = [{{ port = {port} }}, {{ network = {network} }}]`");
    for (right, wrong, message) in [
        (
            "\"cirros\"",
            "\"debian-12\"",
            "`image` would replace this resource, which a move never does. It has \"cirros\"",
        ),
        ("\"hello\"", "\"hello!\"", "The user data differs"),
        (", { network = \"private\" }", "", write_networks.as_str()),
        (", delete_on_termination = false", "", "Add `delete_on_termination = false`"),
        ("\"hello\"", "\"hello\"\npublic_address = true", "would reserve a new address"),
    ] {
        terraform.config(&config.replace(right, wrong)).plan_fails().says(&[message]);
    }
    let ignoring = config.replace("\"hello\"", "\"hello!\"\nlifecycle { ignore_changes = [user_data] }");
    assert!(!terraform.config(&ignoring).plan().iter().any(|change| change.starts_with("replace")));

    // A refresh saves the move with no look at the configuration.
    terraform.run(&["apply", "-refresh-only", "-auto-approve"]).succeeded();
    let harmful = config.replace(", delete_on_termination = false", "");
    terraform.config(&harmful).run(&["plan"]).says(&["first change since the move", "The boot volume outlives"]);

    // Only the address has to record something: this old type has no `port_id` in its state.
    terraform.config(&config).apply().says(&["0 added, 1 changed, 0 destroyed"]);
    terraform.assert_no_changes();
    assert_eq!(writes(&cloud), Vec::<Value>::new());

    terraform.config(&config.replace("port_id = steady_port.db.id", "")).apply();
    assert_eq!(cloud.find(Kind::Address, &text(&address)).unwrap()["port_id"], Value::Null);
    let renamed = config.replace("name        = \"db\"", "name = \"other\"");
    terraform.config(&renamed).apply();
    terraform.assert_no_changes();
    assert_eq!(cloud.find(Kind::Server, &text(&server)).unwrap()["name"], "other");
    assert!(terraform.config(&config.replace("hello", "bye")).plan().contains(&"replace steady_server.db".to_owned()));
}

#[test]
fn a_move_levels_no_security_groups_enables_nothing_and_hides_no_new_user_data() {
    let cloud = Cloud::stock();
    let mut old = OldState::new(&cloud);
    let network = old.id_of(Service::Network, "networks", "private");
    let image = old.id_of(Service::Image, "images", "cirros");
    let nics = json!([{ "uuid": network }, { "uuid": network }]);
    let server = old.server(json!({ "server": { "name": "db", "imageRef": image, "networks": nics } }));
    let ports = cloud.made(Kind::Port);
    let group = old.neutron("security_group", json!({ "name": "backend" }));
    let backend = format!("/ports/{}", text(&ports[1]["id"]));
    cloud.api.put(Service::Network, &backend, json!({ "port": { "security_groups": [group] } }));
    let blocks = ports.iter().map(|port| json!({ "uuid": network, "fixed_ip_v4": port["fixed_ips"][0]["ip_address"] }));
    old.record_one("compute_instance_v2.db", json!({ "id": server, "network": Vec::from_iter(blocks) }));
    let mut config = r#"
resource "steady_server" "db" {
  name     = "db"
  flavor   = local.flavor
  image    = "cirros"
  networks = [{ network = "private" }, { network = "private" }]
  lifecycle { ignore_changes = [security_groups] }
}
"#
    .to_owned()
        + &moved("compute_instance_v2.db", "server.db");
    let ignoring = "lifecycle { ignore_changes = [security_groups] }";
    for kind in ["network", "router"] {
        let from = format!("networking_{kind}_v2.off");
        old.record_one(&from, json!({ "id": old.neutron(kind, json!({ "name": kind, "admin_state_up": false })) }));
        config += &format!("resource \"steady_{kind}\" \"off\" {{\nname = \"{kind}\"\nadmin_state_up = false\n}}\n");
        config += &moved(&from, &format!("{kind}.off"));
    }
    let terraform = old.workspace(Cli::Terraform);
    cloud.forget_requests();

    let with_user_data = "\"cirros\"\nuser_data = \"new\"";
    for (right, wrong, message) in [
        (ignoring, "security_groups = [\"default\"]", "differ by interface"),
        (ignoring, "", "differ by interface"),
        ("\"network\"\nadmin_state_up = false", "\"network\"", "Write `admin_state_up` out"),
        ("\"router\"\nadmin_state_up = false", "\"router\"", "Write `admin_state_up` out"),
        ("\"cirros\"", with_user_data, "The user data differs"),
    ] {
        terraform.config(&config.replace(right, wrong)).plan_fails().says(&[message]);
    }
    terraform.config(&config).apply();
    terraform.assert_no_changes();
    assert_eq!(writes(&cloud), Vec::<Value>::new());
    assert_eq!(terraform.config(&config.replace("\"cirros\"", with_user_data)).plan(), ["replace steady_server.db"]);
}

#[test]
fn a_moved_object_that_is_not_in_this_cloud_stays_in_the_state() {
    let cloud = Cloud::stock();
    let mut old = OldState::new(&cloud);
    old.record_one("networking_floatingip_v2.a", json!({ "id": uuid::Uuid::nil() }));
    let config =
        "resource \"steady_address\" \"a\" {}\n".to_owned() + &moved("networking_floatingip_v2.a", "address.a");
    old.workspace(Cli::Terraform).config(&config).plan_fails().says(&["not in this project and region"]);
}
