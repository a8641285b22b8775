//! Taking these objects over from terraform-provider-openstack.

mod any_cloud {
    use serde_json::json;

    use crate::moves::{moved, old_state::OldState};
    use crate::neutron::{PEERS, ROUTER, SSH, group, resource};
    use crate::support::{Cli, Cloud, Kind, Service, text};

    #[test]
    fn associations_forwardings_routes_and_rule_blocks_move_and_change_nothing_in_the_cloud() {
        let cloud = Cloud::any();
        let (maker, mut old) = (cloud.terraform(), OldState::new(&cloud));
        let ports = "count = 3; network_id = steady_network.it.id; depends_on = [steady_router_interface.it]";
        let addresses = resource("address", "it", "count = 3; network = local.public_network");
        maker
            .config(&(ROUTER.to_owned() + &resource("port", "it", ports) + &addresses + &group(&[SSH, PEERS])))
            .apply();
        let [ports, addresses] = ["port", "address"]
            .map(|kind| [0, 1, 2].map(|index| maker.attributes(&format!("steady_{kind}.it[{index}]"))));
        let (router, group_id) = (maker.id("steady_router.it"), maker.id("steady_security_group.it"));
        let path = |index: usize| format!("/floatingips/{}", text(&addresses[index]["id"]));
        for index in [0, 1] {
            cloud.api.put(Service::Network, &path(index), json!({ "floatingip": { "port_id": ports[index]["id"] } }));
        }
        let mut forwarding = json!({
            "protocol": "udp", "external_port": 53, "internal_port": 5353, "internal_port_id": ports[2]["id"],
            "internal_ip_address": ports[2]["all_fixed_ips"][0],
        });
        forwarding["id"] =
            old.make(Service::Network, &format!("{}/port_forwardings", path(2)), "port_forwarding", forwarding.clone());
        forwarding["floatingip_id"] = addresses[2]["id"].clone();
        let routes = json!({ "router": { "routes": [{ "destination": "10.9.0.0/16", "nexthop": "10.40.0.254" }] } });
        cloud.api.put(Service::Network, &format!("/routers/{router}"), routes);

        let association =
            |index: usize| format!("address = {}; port_id = {}", addresses[index]["ip"], ports[index]["id"]);
        let rules = json!([
            { "ip_protocol": "tcp", "from_port": 22, "to_port": 22, "cidr": "0.0.0.0/0", "self": false, "from_group_id": "" },
        ]);
        let moves = [
            ("networking_floatingip_v2.a", json!({ "id": addresses[0]["id"] }), "address.a", String::new()),
            (
                "networking_floatingip_associate_v2.a",
                json!({ "id": addresses[0]["id"], "floating_ip": addresses[0]["ip"], "port_id": ports[0]["id"] }),
                "address_association.a",
                association(0),
            ),
            (
                "compute_floatingip_associate_v2.b",
                json!({ "id": format!("{}/a-server/", text(&addresses[1]["ip"])), "floating_ip": addresses[1]["ip"] }),
                "address_association.b",
                association(1),
            ),
            (
                "networking_portforwarding_v2.a",
                forwarding,
                "port_forwarding.a",
                format!(
                    "address_id = {}; protocol = \"udp\"; external_port = 53; internal_port = 5353; port_id = {}",
                    addresses[2]["id"], ports[2]["id"]
                ),
            ),
            (
                "networking_router_route_v2.a",
                json!({
                    "id": format!("{router}-route-10.9.0.0/16-10.40.0.254"), "router_id": router,
                    "destination_cidr": "10.9.0.0/16", "next_hop": "10.40.0.254",
                }),
                "router_route.a",
                format!("router_id = {router:?}; destination_cidr = \"10.9.0.0/16\"; next_hop = \"10.40.0.254\""),
            ),
        ];
        old.record_one("compute_secgroup_v2.it", json!({ "id": group_id, "rule": rules }));
        let mut config = moved("compute_secgroup_v2.it", "security_group.it");
        for (from, saved, to, arguments) in moves {
            old.record_one(from, saved);
            let (kind, label) = to.split_once('.').unwrap();
            config += &(resource(kind, label, &arguments) + &moved(from, to));
        }
        let shown = || {
            let addresses = [0, 1, 2]
                .map(|index| cloud.api.get(Service::Network, &path(index))["floatingip"]["revision_number"].take());
            let revision = |kind, id| cloud.find(kind, id).unwrap()["revision_number"].take();
            (addresses, revision(Kind::Router, &router), revision(Kind::SecurityGroup, &group_id))
        };
        let (terraform, before) = (old.workspace(Cli::Terraform), shown());

        terraform.config(&(config.clone() + &group(&[SSH]))).plan_fails().says(&["would delete a rule"]);
        terraform.config(&(config + &group(&[SSH, PEERS]))).apply().says(&["0 added, 0 changed, 0 destroyed"]);
        terraform.assert_no_changes();
        assert_eq!(shown(), before);
        terraform.destroy();
    }
}
