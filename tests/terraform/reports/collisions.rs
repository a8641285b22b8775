//! The operations of one apply do not trip over each other.

use super::*;

fn two_ipv6_subnets_on_a_router() -> String {
    let subnets = [("a", "fd00:63::/64"), ("b", "fd00:64::/64")];
    let joined = subnets.map(|(label, cidr)| subnet(label, cidr) + &interface(label, label));
    resource("network", "net", "") + &resource("router", "edge", "") + &joined.concat()
}

#[test]
fn two_removals_from_one_router_port_do_not_undo_each_other() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&two_ipv6_subnets_on_a_router()).apply();
    assert_eq!(port_ips(&only(&cloud, Kind::Port)).len(), 2);
    // The reply comes only after the race, so a removal that waits for it is safe.
    cloud.set(json!({ "router_port_race_seconds": 0.9 }));
    cloud.on("PUT /remove_router_interface$", json!({ "delay": { "ms": 1000, "when": "after" } }));
    promptly(|| terraform.destroy());
    cloud.assert_nothing_is_left();
}

mod any_cloud {
    use super::*;

    /// Applies one configuration and then another, whose removals are slow, so that what needs them comes first.
    #[track_caller]
    fn change_with_slow_removals(cloud: &Cloud, service: Service, before: &str, after: &str) {
        let proxy = Proxy::judging(cloud, service, |request| {
            if request.starts_with("DELETE ") && !request.contains("/tags/")
                || request.ends_with("/remove_router_interface")
            {
                std::thread::sleep(Duration::from_secs(1));
            }
            PlannedAction::Pass
        });
        let terraform = behind(cloud, if matches!(service, Service::Compute) { "compute" } else { "network" }, &proxy);
        terraform.config(before).apply();
        terraform.config(after).apply();
        terraform.assert_no_changes();
    }

    /// Gives the resource that is labelled `old` another label, with no `moved` block.
    #[track_caller]
    fn rename(cloud: &Cloud, service: Service, hcl: &str) {
        change_with_slow_removals(cloud, service, hcl, &hcl.replace("\"old\" {", "\"new\" {"));
    }

    #[test]
    fn three_rules_are_renamed_in_one_apply() {
        let cloud = Cloud::any();
        let rules = "count = 3\nsecurity_group_id = steady_security_group.web.id\ndirection = \"ingress\"\n\
                     protocol = \"tcp\"\nport_range_min = 80 + count.index";
        let hcl = resource("security_group", "web", "delete_default_rules = true")
            + &resource("security_group_rule", "old", rules);
        rename(&cloud, Service::Network, &hcl);
        assert_eq!(list(&only(&cloud, Kind::SecurityGroup)["security_group_rules"]).len(), 3);
    }

    #[test]
    fn a_key_pair_is_renamed_in_one_apply() {
        let cloud = Cloud::any();
        rename(&cloud, Service::Compute, &resource("key_pair", "old", &format!("public_key = {:?}", PUBLIC_KEYS[0])));
        assert!(text(&only(&cloud, Kind::KeyPair)["public_key"]).starts_with(PUBLIC_KEYS[0]));
    }

    #[test]
    fn a_subnet_is_renamed_in_one_apply() {
        let cloud = Cloud::any();
        rename(&cloud, Service::Network, &(resource("network", "net", "") + &subnet("old", "10.61.0.0/24")));
        assert_eq!(only(&cloud, Kind::Subnet)["cidr"], "10.61.0.0/24");
    }

    #[test]
    fn a_port_with_a_fixed_ip_is_renamed_in_one_apply() {
        let cloud = Cloud::any();
        let port = "network_id = steady_subnet.net.network_id\nfixed_ips = [{ ip_address = \"10.61.0.20\" }]";
        rename(&cloud, Service::Network, &(network() + &resource("port", "old", port)));
        assert_eq!(port_ips(&only(&cloud, Kind::Port)), ["10.61.0.20"]);
    }

    #[test]
    fn a_router_interface_is_renamed_in_one_apply() {
        let cloud = Cloud::any();
        rename(&cloud, Service::Network, &(network() + &resource("router", "edge", "") + &interface("old", "net")));
        let ports = cloud.server_ports(&text(&only(&cloud, Kind::Router)["id"]));
        assert_eq!(Vec::from_iter(ports.iter().flat_map(port_ips)), ["10.61.0.1"]);
    }

    #[test]
    fn a_volume_attachment_is_renamed_in_one_apply() {
        let cloud = Cloud::any();
        let ends = "server_id = steady_server.web.id\nvolume_id = steady_volume.disk.id";
        let hcl = web("") + &resource("volume", "disk", "size = 1") + &resource("volume_attachment", "old", ends);
        rename(&cloud, Service::Compute, &hcl);
        let volume = only(&cloud, Kind::Volume);
        assert_eq!(volume["status"], "in-use");
        assert_eq!(volume["attachments"][0]["server_id"], only(&cloud, Kind::Server)["id"]);
    }

    #[test]
    fn a_port_moves_between_servers_in_one_apply() {
        let cloud = Cloud::any();
        let port = add_port(&cloud, "vip", &[]);
        let holding = format!("networks = [{{ network = local.network }}, {{ port = {port:?} }}]");
        let (before, after) = (server("a", &holding) + &server("b", ""), server("a", "") + &server("b", &holding));
        change_with_slow_removals(&cloud, Service::Compute, &before, &after);
        let holder = text(&cloud.find(Kind::Port, &port).unwrap()["device_id"]);
        assert_eq!(cloud.shown(&holder)["name"], cloud.name("b"));
    }

    #[test]
    fn two_ipv6_subnets_of_one_network_on_one_router_are_destroyed() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(&two_ipv6_subnets_on_a_router()).apply();
        promptly(|| terraform.destroy());
        cloud.assert_nothing_is_left();
    }

    #[test]
    fn an_address_follows_a_changed_first_interface() {
        let cloud = Cloud::any();
        let hcl = |first: &str| {
            let on = format!("networks = [{{ network = {first} }}]\ndepends_on = [steady_router_interface.edge]");
            let address =
                resource("address", "www", "network = local.public_network\nserver_id = steady_server.other.id");
            [
                network(),
                router(),
                interface("edge", "net"),
                web(&format!("{on}\n{PUBLIC_ADDRESS}")),
                server("other", &on),
                address,
            ]
            .concat()
        };
        let terraform = cloud.terraform();
        terraform.config(&hcl("local.network")).apply();
        let held = || [Kind::Server, Kind::Address].map(|kind| cloud.ids(kind));
        let before = held();
        terraform.config(&hcl("steady_network.net.id")).apply();
        assert_eq!(held(), before);
        for address in cloud.made(Kind::Address) {
            assert!(address["fixed_ip_address"].as_str().is_some_and(|ip| ip.starts_with("10.61.")), "{address}");
        }
        terraform.assert_no_changes();
    }
}
