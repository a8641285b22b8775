//! The ways in which clouds differ.

use serde_json::json;

use super::{WEB, instant, server, web};
use crate::support::{Api, Kind, Service, list};

/// Touches each of the four services.
const EVERY_SERVICE: &str = "public_address = true\nboot_volume = { size = 1 }";

#[test]
fn a_nova_older_than_2_52_is_refused_at_plan_time() {
    let cloud = instant();
    cloud.set(json!({ "nova_max_version": "2.51" }));
    cloud.terraform().config(&web("")).plan_fails().says(&["microversion 2.52", "only 2.51"]);
}

#[test]
fn before_2_85_everything_works_but_changing_delete_on_termination() {
    for version in ["2.52", "2.84"] {
        let cloud = instant();
        cloud.set(json!({ "nova_max_version": version }));
        let terraform = cloud.terraform();
        terraform.config(&web(r#"boot_volume = { size = 1, type = "fast" }"#)).apply();
        terraform.apply_in_place(&web("boot_volume = { size = 2 }\nflavor = local.bigger_flavor\ntags = [\"a\"]"));
        let refused = terraform.config(&web("boot_volume = { size = 2, delete_on_termination = false }")).plan_fails();
        refused.says(&["delete_on_termination", "microversion 2.85", &format!("only {version}")]);
    }
}

#[test]
fn a_catalog_may_list_urls_with_or_without_version_and_project() {
    for style in ["unversioned", "full"] {
        let cloud = instant();
        cloud.set(json!({ "catalog": style }));
        let terraform = cloud.terraform();
        terraform.config(&web(EVERY_SERVICE)).apply();
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }
}

#[test]
fn each_region_has_its_own_objects_and_a_wrong_region_does_not_empty_the_state() {
    let cloud = instant();
    let terraform = cloud.terraform();
    terraform.provider("cloud = \"sandbox\"\nregion = \"RegionTwo\"").config(&web(EVERY_SERVICE)).apply();
    for kind in [Kind::Server, Kind::Address, Kind::Volume] {
        assert_eq!(cloud.made(kind)[0]["sandbox"]["region"], "RegionTwo");
    }
    terraform.provider("cloud = \"sandbox\"").apply_fails().says(&["RegionTwo", "RegionOne"]);
    assert_eq!(terraform.attributes(WEB)["region"], "RegionTwo");
}

#[test]
fn names_ports_and_listings_are_found_on_later_pages() {
    let cloud = instant();
    cloud.set(json!({ "page_size": 1 }));
    let terraform = cloud.terraform();
    let fleet = web(
        "count = 7\nflavor = \"m1.medium\"\npublic_address = true\nnetworks = [{ network = \"private\" }, { network = \"private\" }]",
    );
    let all = r#"data "steady_servers" "all" { depends_on = [steady_server.web] }
                 data "steady_addresses" "all" { depends_on = [steady_server.web] }"#;
    terraform.provider("cloud = \"sandbox\"\nrequests_per_second = 1000").config(&(fleet + all)).apply();
    terraform.assert_settled();
    assert_eq!(list(&terraform.attributes("data.steady_servers.all")["servers"]).len(), 7);
    assert_eq!(list(&terraform.attributes("data.steady_addresses.all")["addresses"]).len(), 7);
}

#[test]
fn an_admin_stays_in_its_own_project_though_neutron_shows_it_all() {
    let cloud = instant();
    let other = Api::sandbox(cloud.url(), "demo", "other", "RegionOne");
    let foreign = json!({ "floatingip": { "floating_network_id": cloud.network_id("public") } });
    let foreign = other.post(Service::Network, "/floatingips", foreign)["floatingip"].take();
    other.post(Service::Network, "/security-groups", json!({ "security_group": { "name": cloud.name("web") } }));
    let own_group = cloud.add_group("web");
    let terraform = cloud.terraform();
    let all = server("named", r#"security_groups = ["default", "${local.prefix}-web"]"#)
        + &web("networks = null\npublic_address = true")
        + "data \"steady_addresses\" \"all\" { depends_on = [steady_server.web] }\n";
    terraform.provider(r#"cloud = "sandbox-admin""#).config(&all).apply();
    terraform.assert_settled();
    assert_eq!(terraform.attributes(WEB)["interfaces"][0]["network_id"], cloud.network_id("private"));
    assert!(list(&terraform.attributes("steady_server.named")["security_group_ids"]).contains(&json!(own_group)));
    assert_eq!(list(&terraform.attributes("data.steady_addresses.all")["addresses"]).len(), 1);

    let by_id = format!("data \"steady_address\" \"foreign\" {{ id = {} }}", foreign["id"]);
    terraform.config(&(all + &by_id)).plan_fails().says(&[&other.project_id()]);
}

#[test]
fn a_neutron_without_extensions_serves_servers_and_refuses_what_needs_one() {
    let cloud = instant();
    cloud.set(json!({ "extensions_off": ["tags", "port-security"] }));
    let terraform = cloud.terraform();
    let tagged = r#"resource "steady_address" "spare" { tags = ["a"] }"#;
    terraform.config(tagged).plan_fails().points_at("tags").says(&["standard-attr-tag"]);
    terraform.config(&(web("public_address = true") + &tagged.replace("\"a\"", ""))).apply();
    terraform.assert_settled();
    terraform.destroy();

    cloud.set(json!({ "extensions_off": ["tags", "port-security", "router"] }));
    terraform.config(&web("public_address = true")).plan_fails().says(&["router"]);
    let read_back = r#"data "steady_server" "web" { id = steady_server.web.id }
                       data "steady_addresses" "all" {}"#;
    terraform.config(&(web("") + read_back)).apply();
    terraform.assert_settled();
}

#[test]
fn a_server_sits_right_on_a_provider_network_when_the_project_has_none_of_its_own() {
    let cloud = instant();
    let admin = Api::sandbox(cloud.url(), "admin", "demo", "RegionOne");
    let public = cloud.network_id("public");
    admin.put(Service::Network, &format!("/networks/{public}"), json!({ "network": { "shared": true } }));
    let shown = admin.get(Service::Network, &format!("/networks/{public}"))["network"].take();
    cloud.fault(json!({ "path": "/networks\\??$", "times": 0, "edit": { "set": { "/networks": [shown] } } }));
    let terraform = cloud.terraform();
    terraform.config(&web("networks = null")).apply();
    terraform.assert_settled();
    assert!(terraform.attributes(WEB)["private_ip"].as_str().unwrap().starts_with("198.18."));
}

mod any_cloud {
    use serde_json::json;

    use super::server;
    use crate::support::{Cloud, list, text};

    #[test]
    fn dual_stack_ipv6_only_and_unfiltered_networks_plan_empty() {
        let cloud = Cloud::any();
        let dual = cloud.add_network("dual", &["fd00:77::/64", "10.78.0.0/24"]);
        let six = cloud.add_network("six", &["fd00:78::/64"]);
        let open =
            cloud.add_to_neutron("network", json!({ "name": cloud.name("open"), "port_security_enabled": false }));
        cloud.add_to_neutron("subnet", json!({ "network_id": open, "cidr": "10.79.0.0/24", "ip_version": 4 }));
        let (terraform, group) = (cloud.terraform(), cloud.add_group("web"));
        let mixed =
            format!("networks = [{{ network = {dual:?} }}, {{ network = {open:?} }}]\nsecurity_groups = [{group:?}]");
        let spelled_out = format!(r#"networks = [{{ network = "{six}", fixed_ip = "FD00:78:0::0A" }}]"#);
        terraform.config(&(server("mixed", &mixed) + &server("six", &spelled_out))).apply();
        terraform.assert_settled();

        let mixed = terraform.attributes("steady_server.mixed");
        assert!(text(&mixed["private_ip"]).starts_with("10.78.0.") && list(&mixed["interfaces"][0]["ips"]).len() == 2);
        for port in cloud.server_ports(&text(&mixed["id"])) {
            assert_eq!(port["security_groups"], if port["network_id"] == dual { json!([group]) } else { json!([]) });
        }
        assert_eq!(terraform.attributes("steady_server.six")["private_ip"], "fd00:78::a");
    }
}
