//! Servers and addresses from apply to destroy.

use serde_json::json;

use crate::support::{Cloud, Kind};

const WEB: &str = r#"
resource "steady_server" "web" {
  name           = "${local.prefix}-web"
  flavor         = local.flavor
  image          = local.image
  networks       = [{ network = local.network }]
  public_address = true
  public_network = local.public_network
}
"#;

#[test]
fn a_build_that_ends_in_error_fails_with_the_clouds_reason_and_taints_the_server() {
    let cloud = Cloud::stock();
    cloud.fault(json!({ "method": "POST", "path": "/servers$", "server": "fail_build" }));
    let terraform = cloud.terraform();
    terraform.config(WEB).apply_fails().says(&["No valid host was found."]);

    assert!(terraform.is_tainted("steady_server.web"));
    let failed = terraform.id("steady_server.web");
    assert_eq!(cloud.find(Kind::Server, &failed).unwrap()["status"], "ERROR");

    assert_eq!(terraform.plan(), ["replace steady_server.web"]);
    terraform.apply();
    assert_eq!(cloud.find(Kind::Server, &failed), None);
    assert_eq!((cloud.made(Kind::Server).len(), cloud.made(Kind::Address).len()), (1, 1));
}

mod any_cloud {
    use std::collections::BTreeSet;

    use serde_json::Value;

    use super::WEB;
    use crate::support::{Cli, Cloud, Kind, Service, Workspace, list, text};

    const FLEET: &str = r#"
resource "steady_server" "web" {
  count          = 10
  name           = "${local.prefix}-web-${count.index}"
  flavor         = local.flavor
  image          = local.image
  networks       = [{ network = local.network }]
  public_address = true
  public_network = local.public_network
}

resource "steady_address" "spare" {
  network = local.public_network
}
"#;

    fn ten_servers_come_and_go(cli: Cli) {
        let cloud = Cloud::any();
        let workspace = Workspace::new(&cloud, cli);
        workspace.config(FLEET).apply();

        let (servers, addresses) = (cloud.made(Kind::Server), cloud.made(Kind::Address));
        assert_eq!((servers.len(), addresses.len()), (10, 11));
        let with_id = |rows: &[Value], id: &Value| rows.iter().find(|row| row["id"] == *id).unwrap().clone();
        let mut ports = BTreeSet::new();
        for index in 0..10 {
            let state = workspace.attributes(&format!("steady_server.web[{index}]"));
            let (server, address) = (with_id(&servers, &state["id"]), with_id(&addresses, &state["public_address_id"]));
            assert_eq!(server["name"], cloud.name(&format!("web-{index}")));
            assert_eq!([&server["status"], &state["status"]], ["ACTIVE"; 2]);
            assert_eq!(address["floating_ip_address"], state["public_ip"]);
            assert_eq!(address["fixed_ip_address"], state["private_ip"]);

            let own =
                list(&cloud.api.get(Service::Network, &format!("/ports?device_id={}", text(&state["id"])))["ports"]);
            assert_eq!(Vec::from_iter(own.iter().map(|port| &port["id"])), [&address["port_id"]]);
            ports.insert(text(&address["port_id"]));
        }
        let state = workspace.attributes("steady_address.spare");
        let spare = with_id(&addresses, &state["id"]);
        assert_eq!((&spare["floating_ip_address"], &spare["port_id"]), (&state["ip"], &Value::Null));

        workspace.assert_no_changes();
        workspace.destroy();
        assert!(workspace.instances().is_empty());
        cloud.assert_nothing_is_left();
        assert!(ports.iter().all(|port| cloud.find(Kind::Port, port).is_none()));
    }

    /// One after the other, so that the cloud need not hold twenty servers.
    #[test]
    fn ten_servers_and_a_spare_address_apply_plan_empty_and_destroy_to_nothing_with_terraform_and_tofu() {
        Cli::BOTH.into_iter().for_each(ten_servers_come_and_go);
    }

    #[test]
    fn a_server_deleted_outside_terraform_is_planned_again() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(&WEB.replace("public_", "# public_")).apply();
        cloud.remove(Kind::Server, &terraform.id("steady_server.web"));

        assert_eq!(terraform.plan(), ["create steady_server.web"]);
        terraform.apply();
        assert_eq!(cloud.made(Kind::Server)[0]["id"], terraform.id("steady_server.web"));
    }

    #[test]
    fn a_server_deleted_outside_terraform_is_replaced_without_losing_track_of_its_address() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(WEB).apply();
        cloud.remove(Kind::Server, &terraform.id("steady_server.web"));

        assert_eq!(terraform.plan(), ["replace steady_server.web"]);
        terraform.apply();
        let addresses = Vec::from_iter(cloud.made(Kind::Address).iter().map(|address| address["id"].clone()));
        assert_eq!(addresses, [terraform.attributes("steady_server.web")["public_address_id"].take()]);
        terraform.assert_no_changes();
    }

    #[test]
    fn an_address_released_outside_terraform_is_planned_again() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(r#"resource "steady_address" "spare" { network = local.public_network }"#).apply();
        cloud.remove(Kind::Address, &terraform.id("steady_address.spare"));
        assert_eq!(terraform.plan(), ["create steady_address.spare"]);
    }
}
