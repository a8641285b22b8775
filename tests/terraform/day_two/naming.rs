//! A server's description, host name and IPv6 address, and a server with no interface.

use super::*;

#[test]
fn a_description_outlasts_the_word_that_steady_puts_on_a_failed_server() {
    let cloud = instant();
    cloud.on("POST /servers$", json!({ "server": "fail_build" }));
    cloud.terraform().config(&web(r#"description = "the web server""#)).apply_fails();
    assert_eq!(cloud.made(Kind::Server)[0]["description"], "the web server steady:kept");
}

#[test]
fn a_host_name_is_refused_at_plan_time_by_a_nova_that_takes_none() {
    let cloud = instant();
    cloud.set(json!({ "nova_max_version": "2.89" }));
    cloud.terraform().config(&web(r#"hostname = "www""#)).plan_fails().points_at("hostname").says(&["2.90"]);
}

mod any_cloud {
    use super::*;

    #[test]
    fn a_name_with_an_accent_boots_and_a_description_written_by_others_stays() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        let name = r#"name = "${local.prefix}-café""#;
        terraform.config(&(web(name) + "data \"steady_server\" \"web\" { id = steady_server.web.id }")).apply();
        assert_eq!(terraform.attributes("data.steady_server.web")["hostname"], cloud.name("caf"));
        let id = terraform.server_id("web");
        cloud.api.put(Service::Compute, &format!("/servers/{id}"), json!({ "server": { "description": "by hand" } }));
        terraform.config(&web(&format!("{name}\ntags = [\"a\"]"))).apply();
        assert_eq!(cloud.shown(&id)["description"], "by hand");
    }

    #[test]
    fn a_server_starts_with_no_interface_gains_one_with_an_ipv6_address_and_loses_it() {
        let cloud = Cloud::any();
        let (terraform, dual) = (cloud.terraform(), cloud.add_network("dual", &["10.81.0.0/24", "fd00:81::/64"]));
        terraform.config(&web("networks = []")).apply();
        let id = terraform.server_id("web");
        assert_eq!(cloud.server_ports(&id).len(), 0);
        terraform.assert_settled();

        terraform.apply_in_place(&web(&format!("networks = [{{ network = {dual:?} }}]")));
        let ipv6 = terraform.attributes(WEB)["private_ipv6"].take();
        assert!(text(&ipv6).starts_with("fd00:81:"));
        assert!(list(&cloud.server_ports(&id)[0]["fixed_ips"]).iter().any(|ip| ip["ip_address"] == ipv6));

        terraform.apply_in_place(&web("networks = []"));
        assert_eq!((cloud.server_ports(&id).len(), terraform.attributes(WEB)["private_ipv6"].take()), (0, Value::Null));
    }
}
