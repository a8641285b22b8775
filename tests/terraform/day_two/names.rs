//! Names and ids, and clouds that change what a name means.

use serde_json::{Value, json};

use super::{WEB, edit_image, instant, web};
use crate::support::{Service, text};

#[test]
fn swapping_names_and_ids_changes_nothing_in_the_cloud() {
    let cloud = instant();
    let terraform = cloud.terraform();
    let group = json!({ "server_group": { "name": "apart", "policies": ["anti-affinity"] } });
    let group = &cloud.api.post(Service::Compute, "/os-server-groups", group)["server_group"]["id"];
    let spelled = |[flavor, image, network, public, security, group]: [&str; 6]| {
        web(&format!(
            "flavor = {flavor:?}\nimage = {image:?}\nnetworks = [{{ network = {network:?} }}]\npublic_address = true\n\
             public_network = {public:?}\nsecurity_groups = [{security:?}]\nserver_group = {group:?}"
        )) + &format!("resource \"steady_address\" \"spare\" {{ network = {public:?} }}")
    };
    let by_name = spelled(["m1.tiny", "cirros", "private", "public", &cloud.name("web"), "apart"]);
    let (private, public) = (cloud.network_id("private"), cloud.network_id("public"));
    let (flavor, security) = (cloud.flavor_id("m1.tiny"), cloud.add_group("web"));
    let by_id = spelled([&flavor, &cloud.image_id(), &private, &public, &security, group.as_str().unwrap()]);
    terraform.config(&by_name).apply();
    cloud.forget_requests();
    terraform.apply_in_place(&by_id);
    terraform.apply_in_place(&by_name);
    assert_eq!(cloud.writes(), [Value::Null; 0]);
}

#[test]
fn an_image_that_is_renamed_hidden_republished_or_deleted_replaces_nothing() {
    let cloud = instant();
    let (terraform, old) = (cloud.terraform(), cloud.add_image("debian:13"));
    let image = r#"image = "debian:13""#;
    terraform.config(&web(image)).apply();
    edit_image(&cloud, &old, "name", json!("debian:13 (old)"));
    edit_image(&cloud, &old, "os_hidden", json!(true));
    terraform.assert_settled();
    // A replacement that could not be built is refused while the old server still stands.
    terraform.run(&["plan", "-json", "-replace", WEB]).failed().points_at("image");

    let new = cloud.add_image("debian:13");
    cloud.api.delete(Service::Image, &format!("/images/{old}"));
    terraform.apply_in_place(&web(&format!("{image}\nname = \"renamed\"")));
    assert_eq!(terraform.attributes(WEB)["image_id"], old);
    terraform.run(&["apply", "-auto-approve", "-replace", WEB]).succeeded();
    assert_eq!(terraform.attributes(WEB)["image_id"], new);
}

#[test]
fn a_renamed_network_or_group_and_a_retired_flavor_change_nothing() {
    let cloud = instant();
    let (terraform, group) = (cloud.terraform(), cloud.add_group("web"));
    let groups = r#"security_groups = ["${local.prefix}-web"]"#;
    terraform.config(&web(groups)).apply();
    let network = format!("/networks/{}", cloud.network_id("private"));
    cloud.api.put(Service::Network, &network, json!({ "network": { "name": "renamed" } }));
    cloud.api.put(
        Service::Network,
        &format!("/security-groups/{group}"),
        json!({ "security_group": { "name": "renamed" } }),
    );
    cloud.fault(json!({ "path": "/flavors/detail", "times": 0, "edit": { "set": { "/flavors": [] } } }));
    terraform.apply_in_place(&web(&format!("{groups}\npublic_address = true")));
}

#[test]
fn a_host_beside_the_zone_is_no_drift_and_only_another_host_or_zone_replaces() {
    let cloud = instant();
    let terraform = cloud.terraform();
    let in_zone = |zone: &str| web(&format!("availability_zone = {zone:?}"));
    terraform.provider(r#"cloud = "sandbox-admin""#).config(&in_zone("nova:host1")).apply();
    terraform.assert_settled();
    let another_zone = json!({ "set": { "/availabilityZoneInfo/0/zoneName": "elsewhere" } });
    cloud.fault(json!({ "path": "os-availability-zone", "times": 0, "edit": another_zone }));
    for (zone, action) in [("nova", "update"), ("nova:host2", "replace"), ("elsewhere", "replace")] {
        assert_eq!(terraform.config(&in_zone(zone)).plan(), [format!("{action} {WEB}")], "{zone}");
    }
}

#[test]
fn what_is_built_on_a_servers_ips_and_flavor_stays_while_they_are_only_spelled_anew() {
    let cloud = instant();
    let terraform = cloud.terraform();
    let built_on = |attributes: &str, label: &str| {
        format!("resource \"terraform_data\" \"{label}\" {{ triggers_replace = [{attributes}] }}\n")
    };
    let dependents = built_on("steady_server.web.private_ip, steady_server.web.flavor_id", "first")
        + &built_on("steady_server.web.interfaces", "all");
    terraform.config(&(web("") + &dependents)).apply();
    let (network, ip) = (cloud.network_id("private"), text(&terraform.attributes(WEB)["private_ip"]));
    let with = |entries: &str| {
        web(&format!("networks = [{entries}]\nflavor = {:?}", cloud.flavor_id("m1.tiny"))) + &dependents
    };
    let pinned = format!("{{ network = {network:?}, fixed_ip = {ip:?} }}");

    assert_eq!(
        terraform.config(&with(&format!("{pinned}, {{ network = local.network }}"))).plan(),
        ["update steady_server.web", "replace terraform_data.all"]
    );
    assert_eq!(terraform.config(&with(&format!("{{ network = local.network }}, {pinned}"))).plan().len(), 3);
    terraform.apply_in_place(&with(&pinned));
}

#[test]
fn a_colleague_who_cannot_see_the_key_pair_changes_the_server_but_cannot_replace_it() {
    let cloud = instant();
    let key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";
    cloud.api.post(Service::Compute, "/os-keypairs", json!({ "keypair": { "name": "mine", "public_key": key } }));
    let terraform = cloud.terraform();
    terraform.config(&web(r#"key_pair = "mine""#)).apply();
    terraform.provider(r#"cloud = "sandbox-colleague""#).apply_in_place(&web("key_pair = \"mine\"\ntags = [\"a\"]"));
    terraform.run(&["plan", "-json", "-replace", WEB]).failed().points_at("key_pair").says(&["belongs to one user"]);
}
