//! examples/migration, with one server.

use std::fs;

use serde_json::{Value, json};
use sha1::{Digest, Sha1};

use super::OldState;
use crate::support::{Cli, Cloud, Kind, Service, example_path, text};

const KEY: &str = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIP09CE/FwNMzQW/DC/kc/iMQVPYxBJX+J8e1odqzE8QQ placeholder";

/// What examples/migration/before makes.
fn before(cloud: &Cloud) -> OldState<'_> {
    let mut old = OldState::new(cloud);
    let (name, first) = (cloud.name("web"), |attributes| [(json!(0), attributes)]);
    let network = old.neutron("network", json!({ "name": name }));
    let subnet =
        old.neutron("subnet", json!({ "name": name, "network_id": network, "cidr": "10.30.0.0/24", "ip_version": 4 }));
    let public = old.id_of(Service::Network, "networks", "public");
    let router = old.neutron("router", json!({ "name": name, "external_gateway_info": { "network_id": public } }));
    let join = format!("/routers/{}/add_router_interface", text(&router));
    let interface = cloud.api.put(Service::Network, &join, json!({ "subnet_id": subnet }))["port_id"].take();
    let group = old.neutron("security_group", json!({ "name": name }));
    let rules = [("ssh", 22), ("http", 80), ("https", 443)].map(|(key, port)| {
        let fields = json!({
            "security_group_id": group, "description": key, "direction": "ingress", "ethertype": "IPv4",
            "protocol": "tcp", "port_range_min": port, "port_range_max": port,
        });
        (json!(key), json!({ "id": old.neutron("security_group_rule", fields), "remote_address_group_id": "" }))
    });
    old.make(Service::Compute, "/os-keypairs", "keypair", json!({ "name": name, "public_key": KEY }));
    let apart = json!({ "name": name, "policies": ["soft-anti-affinity"] });
    let apart = old.make(Service::Compute, "/os-server-groups", "server_group", apart);
    let server = old.server(json!({
        "server": {
            "name": cloud.name("web-0"), "imageRef": old.id_of(Service::Image, "images", &cloud.image), "key_name": name,
            "networks": [{ "uuid": network }], "security_groups": [{ "name": name }],
        },
        "os:scheduler_hints": { "group": apart },
    }));
    let ports = cloud.api.get(Service::Network, &format!("/ports?device_id={}", text(&server)));
    let address = old.address_on(&ports["ports"][0]["id"]);
    let volume =
        old.make(Service::Volume, "/volumes", "volume", json!({ "name": cloud.name("web-0-data"), "size": 1 }));
    old.wait_for(Kind::Volume, &volume, "available");
    let attach = format!("/servers/{}/os-volume_attachments", text(&server));
    old.make(Service::Compute, &attach, "volumeAttachment", json!({ "volumeId": volume }));
    old.wait_for(Kind::Volume, &volume, "in-use");

    old.record_one("networking_network_v2.web", json!({ "id": network, "shared": false, "dns_domain": "" }));
    old.record_one("networking_subnet_v2.web", json!({ "id": subnet, "subnetpool_id": "", "service_types": [] }));
    old.record_one(
        "networking_router_v2.web",
        json!({ "id": router, "external_network_id": public, "enable_snat": true }),
    );
    old.record_one("networking_router_interface_v2.web", json!({ "id": interface, "port_id": interface }));
    old.record_one("networking_secgroup_v2.web", json!({ "id": group, "delete_default_rules": null }));
    old.record("networking_secgroup_rule_v2.web", rules);
    old.record_one("compute_keypair_v2.web", json!({ "id": name, "private_key": "", "user_id": cloud.api.user_id() }));
    old.record_one("compute_servergroup_v2.web", json!({ "id": apart, "value_specs": null }));
    old.record(
        "compute_instance_v2.web",
        first(json!({
            "id": server, "user_data": format!("{:x}", Sha1::digest("#cloud-config\npackages: [nginx]\n")),
            "network": [{ "uuid": network, "name": name, "port": "" }], "block_device": [], "config_drive": null,
            "scheduler_hints": [{ "group": apart, "same_host": [], "additional_properties": null, "target_cell": "" }],
        })),
    );
    old.record(
        "networking_floatingip_v2.web",
        first(json!({ "id": address, "port_id": ports["ports"][0]["id"], "dns_name": "" })),
    );
    let ip = cloud.find(Kind::Address, &text(&address)).unwrap()["floating_ip_address"].take();
    let association = json!({ "id": address, "floating_ip": ip, "port_id": ports["ports"][0]["id"] });
    old.record("networking_floatingip_associate_v2.web", first(association));
    old.record("blockstorage_volume_v3.data", first(json!({ "id": volume, "backup_id": "", "scheduler_hints": [] })));
    let id = format!("{}/{}", text(&server), text(&volume));
    old.record("compute_volume_attach_v2.data", first(json!({ "id": id, "instance_id": server, "volume_id": volume })));
    old
}

#[test]
fn the_web_cluster_moves_with_no_write_to_the_cloud_and_then_plans_nothing() {
    let cloud = Cloud::stock();
    let old = before(&cloud);
    let inventory = cloud.inventory();
    let example = |name| fs::read_to_string(example_path(&format!("migration/{name}"))).unwrap();
    cloud.forget_requests();
    for cli in Cli::BOTH {
        let mut workspace = old.workspace(cli);
        workspace.env("TF_VAR_servers", "1");
        fs::remove_file(workspace.path("versions.tf")).unwrap();
        workspace.config(&example("before/main.tf")).steady(&["migrate", "--write", "."]).succeeded();
        let main = workspace.read("main.tf");
        assert!(main.split_whitespace().eq(example("after/main.tf").split_whitespace()), "after/main.tf is stale");
        assert_eq!(workspace.read("steady_moved.tf"), example("after/steady_moved.tf"));
        let main = workspace.example("migration/after/main.tf").read("main.tf");
        workspace.config(&main.replace("external_network ", "# ")).plan_fails().says(&["Write `external_network` out"]);

        // An update of the server would put off the lookup of its port, on which the association depends.
        workspace.config(&main).apply().says(&["0 added, 0 changed, 0 destroyed"]);
        assert_eq!(workspace.output("ips"), json!([inventory["floatingips"][0]["floating_ip_address"]]));
        fs::remove_file(workspace.path("steady_moved.tf")).unwrap();
        workspace.assert_no_changes();
    }
    assert_eq!(cloud.writes(), Vec::<Value>::new());
    assert_eq!(cloud.inventory(), inventory);

    // The old state of the address had the port, which is the association's to take away.
    let mut workspace = old.workspace(Cli::Terraform);
    workspace.env("TF_VAR_servers", "1").write("steady_moved.tf", &example("after/steady_moved.tf"));
    fs::remove_file(workspace.path("versions.tf")).unwrap();
    workspace.example("migration/after/main.tf").apply();
    let described = workspace
        .read("main.tf")
        .replace("= local.public_network\n}\n\ndata", "= local.public_network\ndescription = \"new\"\n}\ndata");
    workspace.config(&described).apply().says(&["0 added, 1 changed, 0 destroyed"]);
    workspace.assert_no_changes();
    assert_eq!(cloud.made(Kind::Address)[0]["port_id"], inventory["floatingips"][0]["port_id"]);
}
