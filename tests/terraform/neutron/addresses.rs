//! Associations, forwardings, and what an address can ask for.

use super::{ADDRESS, ROUTER, resource, route};
use crate::support::Cloud;

#[test]
fn an_unknown_value_that_turns_out_the_same_replaces_nothing() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    let all = |round: u8| {
        let values = "[steady_address.it.ip, steady_port.it[0].id, steady_port.it[1].id, \"10.40.0.254\", \"www\"]";
        let later =
            format!("resource \"terraform_data\" \"it\" {{\ninput = {values}\ntriggers_replace = {round}\n}}\n");
        let forwarding =
            "address_id = steady_address.shared.id; external_port = 1; internal_port = 1; port_id = LATER[2]";
        let links = resource("address_association", "it", "address = LATER[0]; port_id = LATER[1]")
            + &resource("port_forwarding", "it", forwarding)
            + &route("it", "10.1.0.0/16").replace("\"10.40.0.254\"", "LATER[3]")
            + &resource("address", "shared", "dns_name = LATER[4]; dns_domain = \"example.com\"");
        [ADDRESS, ROUTER, &later, &links.replace("LATER", "terraform_data.it.output")].concat()
    };
    terraform.config(&all(1)).apply();
    cloud.forget_requests();
    terraform.config(&all(2)).apply();
    assert_eq!(cloud.writes(), Vec::<serde_json::Value>::new());
}

/// `count` forwardings of one address, to one port whose IP is given.
fn forwardings(count: usize, ip: &str) -> String {
    let ports = "external_port = 1000 + count.index; internal_port = 1000 + count.index";
    let target = format!("port_id = steady_port.it[0].id; fixed_ip = {ip}");
    ADDRESS.to_owned()
        + &resource(
            "port_forwarding",
            "it",
            &format!("count = {count}; address_id = steady_address.it.id; {ports}; {target}"),
        )
}

#[test]
fn forwardings_are_made_and_deleted_by_their_summaries_and_refreshed_from_one_listing() {
    let cloud = Cloud::stock();
    let (terraform, ip) = (cloud.terraform(), "steady_port.it[0].all_fixed_ips[0]");
    terraform.config(&forwardings(0, ip)).apply();
    cloud.forget_requests();
    terraform.config(&forwardings(20, ip)).apply();
    assert_eq!(cloud.requests("GET .*/port_forwardings").len(), 0);
    assert!(cloud.requests("GET .*/ports").len() < 5 && cloud.requests("GET .*/floatingips").len() <= 41);
    cloud.forget_requests();
    terraform.destroy();
    assert_eq!(cloud.requests("GET .*/port_forwardings").len(), 1);
    cloud.assert_nothing_is_left();
}

#[test]
fn a_forwarding_works_on_a_neutron_whose_summaries_have_no_ids() {
    let cloud = Cloud::stock();
    let fields = ["/floatingip/port_forwardings/0/id", "/floatingip/port_forwardings/0/internal_port_id"];
    cloud.on("GET /floatingips/[^/]*$", serde_json::json!({ "times": 0, "edit": { "remove": fields } }));
    let terraform = cloud.terraform();
    terraform.config(&forwardings(1, "null")).apply();
    assert_eq!(cloud.requests("GET .*/port_forwardings").len(), 1);
    terraform.assert_no_changes();
    terraform.config(ADDRESS).apply();
    assert_eq!(cloud.requests("DELETE .*/port_forwardings/").len(), 1);
}

mod any_cloud {
    use serde_json::{Value, json};

    use super::forwardings;
    use crate::neutron::{ADDRESS, resource};
    use crate::support::{Cloud, Kind, Service, Workspace, list, text};

    fn shown(cloud: &Cloud, terraform: &Workspace) -> Value {
        cloud.find(Kind::Address, &terraform.id("steady_address.it")).unwrap()
    }

    fn association(label: &str, by: &str, port: usize) -> String {
        let arguments = format!("address = steady_address.it.{by}; port_id = steady_port.it[{port}].id");
        resource("address_association", label, &arguments)
    }

    #[test]
    fn an_association_attaches_an_address_that_leaves_it_alone_and_never_takes_or_releases_one() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(&(ADDRESS.to_owned() + &association("a", "ip", 0))).apply();
        let ports = [0, 1].map(|index| terraform.id(&format!("steady_port.it[{index}]")));
        terraform.assert_no_changes();

        let described = ADDRESS.replace("# address", "description = \"new\"");
        terraform.config(&(described.clone() + &association("a", "id", 0))).apply().says(&["0 added, 2 changed"]);
        assert_eq!(shown(&cloud, &terraform)["port_id"], ports[0]);

        let both = described.clone() + &association("a", "id", 0) + &association("b", "id", 1);
        terraform.config(&both).apply_fails().says(&["is attached to port", &ports[0]]);
        assert_eq!(shown(&cloud, &terraform)["port_id"], ports[0]);

        terraform.config(&(described.clone() + &association("renamed", "id", 0))).apply();
        assert_eq!(shown(&cloud, &terraform)["port_id"], ports[0]);

        terraform.config(&described).apply();
        assert_eq!(shown(&cloud, &terraform)["port_id"], Value::Null);
    }

    #[test]
    fn an_association_and_a_forwarding_follow_their_replaced_servers() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        let all = |user_data: &str| {
            let server = "count = 2; name = local.prefix; flavor = local.flavor; image = local.image";
            let forwarding = "address_id = steady_address.it[1].id; external_port = 2222; internal_port = 22";
            resource(
                "server",
                "it",
                &format!("{server}; networks = [{{ network = local.network }}]; user_data = {user_data:?}"),
            ) + &resource("address", "it", "count = 2; network = local.public_network")
                + &resource(
                    "address_association",
                    "it",
                    "address = steady_address.it[0].ip; server_id = steady_server.it[0].id",
                )
                + &resource(
                    "port_forwarding",
                    "it",
                    &format!("{forwarding}; port_id = steady_server.it[1].interfaces[0].port_id"),
                )
        };
        terraform.config(&all("one")).apply();
        terraform.config(&all("two")).apply();
        terraform.assert_no_changes();
        let port = |index| cloud.server_ports(&terraform.id(&format!("steady_server.it[{index}]")))[0]["id"].take();
        assert_eq!(cloud.find(Kind::Address, &terraform.id("steady_address.it[0]")).unwrap()["port_id"], port(0));
        let path = format!("/floatingips/{}/port_forwardings", terraform.id("steady_address.it[1]"));
        assert_eq!(cloud.api.get(Service::Network, &path)["port_forwardings"][0]["internal_port_id"], port(1));
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }

    #[test]
    fn forwardings_to_a_given_ip_come_and_go_side_by_side_and_one_to_a_wrong_ip_is_refused() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(&forwardings(1, "\"192.0.2.1\"")).apply_fails().says(&["answered 400", "192.0.2.1"]);
        for count in [6, 2] {
            terraform.config(&forwardings(count, "steady_port.it[0].all_fixed_ips[0]")).apply();
            assert_eq!(list(&shown(&cloud, &terraform)["port_forwardings"]).len(), count);
            terraform.assert_no_changes();
        }
        terraform.destroy();
    }

    #[test]
    fn an_address_takes_a_subnet_and_a_dns_name_and_another_spelling_keeps_its_ip() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        let subnet = cloud.find(Kind::Network, &cloud.network_id(&cloud.public_network)).unwrap()["subnets"][0].take();
        let address = |more: &str| resource("address", "it", &format!("network = local.public_network; {more}"));
        terraform
            .config(&address(&format!("subnet_id = {subnet}; dns_name = \"WWW\"; dns_domain = \"Example.com\"")))
            .apply();
        let first = shown(&cloud, &terraform);
        assert_eq!([&first["dns_name"], &first["dns_domain"]], [&json!("www"), &json!("example.com.")]);
        terraform.assert_no_changes();

        let ip = text(&first["floating_ip_address"]);
        terraform.config(&address(&format!("ip = {ip:?}; dns_name = \"www\"; dns_domain = \"example.com.\""))).apply();
        terraform.config(&address(&format!("subnet_id = {subnet}"))).apply();
        assert_eq!(shown(&cloud, &terraform)["id"], first["id"]);
        let renamed = address("dns_name = \"web\"; dns_domain = \"example.com\"");
        assert_eq!(terraform.config(&renamed).plan(), ["replace steady_address.it"]);
    }
}
