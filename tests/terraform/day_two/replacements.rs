//! A replacement that cannot end well is refused while the old server still stands.

use super::{WEB, instant, web};
use crate::support::{Kind, Service, text};

#[test]
fn a_boot_volume_is_not_deleted_by_the_apply_that_says_to_keep_it() {
    let cloud = instant();
    let terraform = cloud.terraform();
    terraform.config(&web("boot_volume = { size = 1 }")).apply();
    let volume = terraform.attributes(WEB)["boot_volume_id"].clone();

    let kept = "boot_volume = { size = 1, delete_on_termination = false }";
    let kept_and_replaced = web(&format!("{kept}\nuser_data = \"new\""));
    terraform.config(&kept_and_replaced).plan_fails().says(&["by itself first"]);
    terraform
        .config(&web(kept))
        .run(&["plan", "-json", &format!("-replace={WEB}")])
        .failed()
        .says(&["by itself first"]);

    terraform.apply_in_place(&web(kept));
    terraform.config(&kept_and_replaced).apply();
    assert!(cloud.made(Kind::Volume).iter().any(|each| each["id"] == volume));
}

#[test]
fn a_given_volume_that_goes_with_the_old_server_is_not_planned_for_the_new_one() {
    let cloud = instant();
    let (terraform, given) = (cloud.terraform(), cloud.add_bootable_volume("given"));
    let booting =
        |delete| web(&format!("image = null\nboot_volume = {{ id = {given:?}, delete_on_termination = {delete} }}"));
    let replace = ["apply", "-auto-approve", "-json", &format!("-replace={WEB}")];
    terraform.config(&booting(true)).apply();
    terraform.run(&replace).failed().says(&["is deleted together with server"]);

    terraform.apply_in_place(&booting(false));
    terraform.run(&replace).succeeded();
    assert_eq!(terraform.attributes(WEB)["boot_volume_id"], given);
}

#[test]
fn an_unknown_zone_or_an_ip_outside_the_network_is_refused_in_the_plan() {
    let cloud = instant();
    let terraform = cloud.terraform();
    terraform.config(&web("availability_zone = \"nvoa\"")).plan_fails().says(&["nvoa", "Candidates: nova"]);
    let volume = "resource \"steady_volume\" \"data\" {\nsize = 1\navailability_zone = \"nvoa\"\n}";
    terraform.config(volume).plan_fails().points_at("availability_zone").says(&["Candidates: nova"]);
    let outside = "networks = [{ network = local.network, fixed_ip = \"192.168.0.5\" }]";
    terraform.config(&web(outside)).plan_fails().says(&["192.168.0.5 is in no subnet"]);
}

#[test]
fn a_server_follows_a_group_that_is_replaced_under_the_same_name() {
    let cloud = instant();
    let terraform = cloud.terraform();
    let grouped = |policy: &str| {
        let group = format!("resource \"steady_server_group\" \"web\" {{\nname = \"web\"\npolicy = {policy:?}\n}}");
        web("server_group = steady_server_group.web.name") + &group
    };
    terraform.config(&grouped("soft-affinity")).apply();
    terraform.config(&grouped("soft-anti-affinity")).apply();
    terraform.assert_no_changes();
    assert_eq!(cloud.made(Kind::ServerGroup)[0]["members"][0], terraform.id(WEB));
}

#[test]
fn a_servers_own_address_can_become_a_resource_and_a_whole_server_an_output() {
    let cloud = instant();
    let terraform = cloud.terraform();
    terraform.config(&web("public_address = true")).apply();
    let before = terraform.attributes(WEB);
    let (server, address) = (terraform.id(WEB), text(&before["public_address_id"]));

    terraform.run(&["state", "rm", WEB]).succeeded();
    let unstamped = serde_json::json!({ "floatingip": { "description": "" } });
    cloud.api.put(Service::Network, &format!("/floatingips/{address}"), unstamped);
    let separate = "resource \"steady_address\" \"web\" { server_id = steady_server.web.id }";
    terraform.config(&format!("{}{separate}\noutput \"web\" {{ value = steady_server.web }}", web("")));
    terraform.import(WEB, &server);
    terraform.import("steady_address.web", &address);
    terraform.apply();
    assert_eq!(terraform.attributes("steady_address.web")["ip"], before["public_ip"]);
    assert_eq!(terraform.output("web")["id"], server);
}
