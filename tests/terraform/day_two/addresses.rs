//! An address keeps its IP wherever it goes.

use serde_json::{Value, json};

use super::{instant, server, web};
use crate::support::{Cloud, Kind, Workspace};

fn address(label: &str, arguments: &str) -> String {
    format!("resource \"steady_address\" \"{label}\" {{\nnetwork = local.public_network\n{arguments}\n}}\n")
}

#[track_caller]
fn assert_leads_to(cloud: &Cloud, terraform: &Workspace, address: &str, server: &str) {
    let shown = cloud.find(Kind::Address, address).unwrap();
    assert_eq!(shown["port_id"], cloud.server_ports(&terraform.server_id(server))[0]["id"]);
}

#[test]
fn an_address_follows_a_replaced_server_whichever_is_made_first() {
    let cloud = instant();
    let terraform = cloud.terraform();
    let both = |user_data: &str| {
        let user_data = format!("user_data = {user_data:?}");
        server("early", &format!("{user_data}\nlifecycle {{ create_before_destroy = true }}"))
            + &server("late", &user_data)
            + &address("early", "server_id = steady_server.early.id")
            + &address("late", "server_id = steady_server.late.id")
    };
    terraform.config(&both("one")).apply();
    let before = ["early", "late"]
        .map(|label| (label, terraform.server_id(label), terraform.id(&format!("steady_address.{label}"))));
    terraform.config(&both("two")).apply();
    terraform.assert_settled();
    for (label, old_server, address) in before {
        assert_eq!(cloud.find(Kind::Server, &old_server), None);
        assert_leads_to(&cloud, &terraform, &address, label);
    }
}

#[test]
fn a_servers_own_address_moves_to_its_new_first_interface() {
    let cloud = instant();
    let terraform = cloud.terraform();
    let [ip, _] = cloud.set_ips_aside();
    terraform.config(&web("public_address = true")).apply();
    let before = terraform.attributes("steady_server.web");
    terraform.apply_in_place(&web(&format!(
        "public_address = true\npublic_network = \"public\"\nnetworks = [{{ network = local.network, fixed_ip = {ip:?} }}]"
    )));
    let [shown] = &cloud.made(Kind::Address)[..] else { panic!("not one address") };
    assert_eq!((&shown["floating_ip_address"], &shown["fixed_ip_address"]), (&before["public_ip"], &Value::from(ip)));
}

#[test]
fn a_port_that_keeps_another_address_is_named() {
    let cloud = instant();
    let terraform = cloud.terraform();
    terraform.config(&web("")).apply();
    let port = terraform.attributes("steady_server.web")["interfaces"][0]["port_id"].take();
    cloud.add_to_neutron("floatingip", json!({ "floating_network_id": cloud.network_id("public"), "port_id": port }));
    let advice = format!("floating ip list --port {}", port.as_str().unwrap());
    terraform.config(&web("public_address = true\ntimeouts { update = \"3s\" }")).apply_fails().says(&[&advice]);
}

mod any_cloud {
    use serde_json::json;

    use super::{address, assert_leads_to, server};
    use crate::support::{Cloud, Kind};

    #[test]
    fn addresses_trade_servers_move_to_a_port_and_come_off_in_place() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        let all =
            |live, spare| server("blue", "") + &server("green", "") + &address("live", live) + &address("spare", spare);
        let (blue, green) = ("server_id = steady_server.blue.id", "server_id = steady_server.green.id");
        terraform.config(&all(blue, green)).apply();
        let (live, spare) = (terraform.id("steady_address.live"), terraform.id("steady_address.spare"));

        terraform.apply_in_place(&all(green, blue));
        assert_leads_to(&cloud, &terraform, &live, "green");
        assert_leads_to(&cloud, &terraform, &spare, "blue");

        let port = "port_id = steady_server.blue.interfaces[0].port_id";
        terraform.apply_in_place(&all(port, "description = \"kept\"\ntags = [\"idle\"]"));
        assert_leads_to(&cloud, &terraform, &live, "blue");
        let shown = cloud.find(Kind::Address, &spare).unwrap();
        assert_eq!((&shown["port_id"], &shown["tags"]), (&json!(null), &json!(["idle"])));
        assert!(shown["description"].as_str().unwrap().starts_with("kept"));
    }
}
