//! A zone's own arguments, and the waits for the name servers.

use serde_json::json;

use super::{set, zone};
use crate::support::{Cloud, Kind};

#[test]
fn a_change_that_the_name_servers_refuse_fails_at_once_and_can_be_destroyed() {
    let cloud = Cloud::stock();
    let (terraform, failing) = (cloud.terraform(), "description = \"fail_build\"");
    terraform.config(&zone(failing)).apply_fails().says(&["its status is ERROR", "tainted"]);
    terraform.config(&(zone("") + &set("www", "A", &["192.0.2.1"], ""))).apply();
    terraform.config(&(zone("") + &set("www", "A", &["192.0.2.1"], failing))).apply_fails().says(&["status is ERROR"]);
    terraform.destroy();
    cloud.assert_nothing_is_left();
}

#[test]
fn only_disable_status_check_lets_an_apply_go_on_before_the_name_servers() {
    let cloud = Cloud::stock();
    cloud.set(json!({ "action_seconds": 3600, "delete_seconds": 3600 }));
    let config = |arguments, ip| zone("disable_status_check = true") + &set("www", "A", &[ip], arguments);
    let terraform = cloud.terraform();
    terraform.config(&config("timeouts { create = \"3s\" }", "192.0.2.1")).apply_fails().says(&["Last seen: PENDING"]);
    for ip in ["192.0.2.1", "192.0.2.2"] {
        terraform.config(&config("disable_status_check = true", ip)).apply();
        let set = cloud.record_set(&terraform.id("steady_dns_record_set.www"));
        assert_eq!([&set["status"], &set["records"][0]], ["PENDING", ip]);
    }
    terraform.destroy();
    assert_eq!(cloud.made(Kind::Zone)[0]["action"], "DELETE");
}

#[test]
fn a_cloud_without_designate_says_so_and_has_no_orphans() {
    let cloud = Cloud::stock();
    cloud.set(json!({ "services_off": ["dns"] }));
    let terraform = cloud.terraform();
    terraform.config(&zone("")).plan_fails().says(&["no DNS service"]);
    terraform.write("empty.tfstate", "").steady(&["orphans", "--cloud", "sandbox", "empty.tfstate"]).succeeded();
}

mod any_cloud {
    use std::net::TcpListener;

    use super::*;
    use crate::dns::{resource, set_in};
    use crate::support::{Service, text};

    #[test]
    fn a_secondary_zone_changes_its_masters_in_place_imports_and_takes_no_record_sets() {
        let cloud = Cloud::any();
        let masters = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [first, second] = masters.each_ref().map(|master| master.local_addr().unwrap().to_string());
        let config = |master: &str| {
            let name = r#"name = "${local.prefix}.test" | attributes = { tier = "Gold" }"#;
            resource("zone", "it", &format!("{name} | type = \"secondary\" | masters = [{master:?}]"))
        };
        let terraform = cloud.terraform();
        terraform.config(&config(&first)).apply();
        terraform.apply_in_place(&config(&second));
        let id = terraform.id("steady_dns_zone.it");
        let shown = cloud.find(Kind::Zone, &id).unwrap();
        assert_eq!([&shown["masters"], &shown["attributes"]], [&json!([second]), &json!({ "tier": "Gold" })]);

        let other = cloud.terraform();
        other.config(&set_in(&id, "www", "A", &["192.0.2.1"], "")).plan_fails().says(&["is a secondary zone"]);
        other.config(&format!("import {{\nto = steady_dns_zone.it\nid = {id:?}\n}}"));
        other.run(&["plan", "-generate-config-out=generated.tf"]).succeeded();
        other.apply().says(&["1 imported, 0 added, 0 changed"]);
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }

    #[test]
    fn a_zone_that_is_being_deleted_is_waited_for_before_its_name_is_used_again() {
        let cloud = Cloud::any();
        if !cloud.is_real() {
            cloud.set(json!({ "delete_seconds": 2 }));
        }
        let terraform = cloud.terraform();
        terraform.config(&(zone("disable_status_check = true") + &set("www", "A", &["192.0.2.1"], ""))).apply();
        let old = terraform.id("steady_dns_zone.it");
        terraform.run(&["apply", "-auto-approve", "-replace=steady_dns_zone.it"]).succeeded();
        let new = terraform.id("steady_dns_zone.it");
        assert!(new != old && cloud.ids(Kind::Zone) == [new.clone()]);
        assert_eq!(cloud.sets_in(&new).len(), 1);

        // The destroy meets a zone that takes no more writes.
        cloud.api.delete(Service::Dns, &format!("/zones/{new}"));
        terraform.run(&["destroy", "-auto-approve", "-refresh=false"]).succeeded();
        cloud.assert_nothing_is_left();
    }

    #[test]
    fn the_stamp_outlasts_a_new_description_and_orphans_finds_what_a_lost_state_held() {
        let cloud = Cloud::any();
        let config = |description: &str| zone(description) + &set("www", "A", &["192.0.2.1"], description);
        let terraform = cloud.terraform();
        terraform.config(&config("description = \"first\"")).apply();
        terraform.apply_in_place(&config(""));
        assert!(text(&cloud.made(Kind::Zone)[0]["description"]).starts_with("steady:"));

        let owner = if cloud.is_real() { vec!["--owner", &cloud.prefix] } else { Vec::new() };
        let orphans = |state| {
            let path = terraform.path(state);
            terraform.steady(&[&["orphans", "--cloud", &cloud.entry, path.to_str().unwrap()], &owner[..]].concat())
        };
        orphans("terraform.tfstate").succeeded();
        terraform.write("empty.tfstate", "");
        let heir = cloud.terraform();
        heir.config(&orphans("empty.tfstate").stdout).run(&["plan", "-generate-config-out=generated.tf"]).succeeded();
        heir.apply().says(&["2 imported, 0 added, 0 changed"]);
    }
}
