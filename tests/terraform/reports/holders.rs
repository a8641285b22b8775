//! What is being deleted comes off the servers and ports that Steady made. Any other holder is named, and left alone.
//!
//! Terraform deletes a dropped resource before it updates those that used it, so waiting cannot help.

mod any_cloud {
    use super::super::*;

    /// A group that lets HTTP in.
    fn group(label: &str) -> String {
        let rule = format!(
            "security_group_id = steady_security_group.{label}.id\ndirection = \"ingress\"\nprotocol = \"tcp\"\nport_range_min = 80"
        );
        resource("security_group", label, "") + &resource("security_group_rule", label, &rule)
    }

    fn guarded_server(label: &str) -> String {
        group(label) + &web(&format!("security_groups = [steady_security_group.{label}.id]"))
    }

    #[track_caller]
    fn assert_has_only_the_new_group(cloud: &Cloud, port: &Value) {
        let group = only(cloud, Kind::SecurityGroup);
        assert_eq!((text(&group["name"]), &port["security_groups"]), (cloud.name("new"), &json!([group["id"]])));
        assert!(list(&group["security_group_rules"]).iter().any(|rule| rule["port_range_min"] == 80), "{group}");
    }

    #[test]
    fn a_servers_security_group_is_swapped_and_dropped_in_one_apply() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(&guarded_server("old")).apply();
        let id = terraform.id(WEB);
        promptly(|| terraform.config(&guarded_server("new")).apply());
        assert_has_only_the_new_group(&cloud, &cloud.server_ports(&id)[0]);
        terraform.assert_no_changes();
    }

    #[test]
    fn a_ports_security_group_is_swapped_and_dropped_in_one_apply() {
        let cloud = Cloud::any();
        let network = cloud.network_id(&cloud.network);
        let hcl = |label| {
            let port = format!("network_id = {network:?}\nsecurity_group_ids = [steady_security_group.{label}.id]");
            group(label) + &resource("port", "vip", &port)
        };
        let terraform = cloud.terraform();
        terraform.config(&hcl("old")).apply();
        let id = terraform.id("steady_port.vip");
        promptly(|| terraform.config(&hcl("new")).apply());
        assert_has_only_the_new_group(&cloud, &cloud.find(Kind::Port, &id).unwrap());
    }

    #[test]
    fn a_network_is_dropped_together_with_its_use_in_one_apply() {
        let cloud = Cloud::any();
        let both = web("networks = [{ network = local.network }, { network = steady_subnet.net.network_id }]");
        let terraform = cloud.terraform();
        terraform.config(&(network() + &both)).apply();
        let (id, first) = (terraform.id(WEB), terraform.attributes(WEB)["interfaces"][0]["port_id"].take());
        promptly(|| terraform.config(&web("")).apply());
        assert_eq!(Vec::from_iter(cloud.server_ports(&id).iter().map(|port| &port["id"])), [&first]);
        assert_eq!(cloud.made(Kind::Network), Vec::<Value>::new());
        terraform.assert_no_changes();
    }

    #[test]
    fn a_router_is_dropped_together_with_the_public_address_that_needed_it_in_one_apply() {
        let cloud = Cloud::any();
        let on_net = "networks = [{ network = steady_subnet.net.network_id }]";
        let public = web(&format!("{on_net}\n{PUBLIC_ADDRESS}\ndepends_on = [steady_router_interface.edge]"));
        let terraform = cloud.terraform();
        terraform.config(&[network(), router(), interface("edge", "net"), public].concat()).apply();
        let servers = cloud.ids(Kind::Server);
        promptly(|| terraform.config(&(network() + &web(on_net))).apply());
        assert_eq!([Kind::Server, Kind::Address, Kind::Router].map(|kind| cloud.ids(kind)), [servers, vec![], vec![]]);
    }

    #[test]
    fn a_foreign_port_in_a_security_group_is_named_at_once_and_nothing_is_taken_off() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(&guarded_server("old")).apply();
        let group = terraform.id("steady_security_group.old");
        let foreign = add_port(&cloud, "foreign", &[&group]);
        promptly(|| terraform.config(&guarded_server("new")).apply_fails()).says(&[&foreign]);
        for port in [cloud.find(Kind::Port, &foreign).unwrap(), cloud.server_ports(&terraform.id(WEB)).remove(0)] {
            assert_eq!(port["security_groups"], json!([group]));
        }
    }

    #[test]
    fn a_server_of_another_owner_on_a_network_is_named_at_once_and_keeps_its_port() {
        let cloud = Cloud::any();
        let (ours, theirs) = (cloud.terraform(), cloud.terraform());
        ours.config(&network()).apply();
        theirs.provider(&format!("cloud = {:?}\nowner = \"${{local.prefix}}-b\"", cloud.entry));
        theirs.config(&web("networks = [{ network = \"${local.prefix}-net\" }]")).apply();
        let ports = cloud.server_ports(&theirs.id(WEB));
        let port = text(&ports[0]["id"]);
        promptly(|| ours.config("").apply_fails()).says(&[&port]);
        assert_eq!(cloud.find(Kind::Port, &port).unwrap()["device_id"], theirs.id(WEB));
    }

    #[test]
    fn a_subnet_goes_in_one_apply_with_a_ports_use_of_it() {
        for after in ["", "fixed_ips = []"] {
            let cloud = Cloud::any();
            let terraform = cloud.terraform();
            let port = |ips: &str| resource("port", "it", &format!("network_id = steady_network.net.id\n{ips}"));
            terraform.config(&(network() + &port("fixed_ips = [{ subnet_id = steady_subnet.net.id }]"))).apply();
            terraform.config(&(resource("network", "net", "") + &port(after))).apply();
            assert_eq!((cloud.made(Kind::Subnet).len(), port_ips(&only(&cloud, Kind::Port)).len()), (0, 0));
            terraform.assert_no_changes();
        }
    }
}
