//! The servers of a `count` become a fleet, with no rebuild.

use super::volumes::attached;
use super::*;

const PARTS: &str = "public_address = true; volumes = [{ size = 1 }]; user_data = \"old!\"";

fn count(name: &str) -> String {
    let named = fleet(2, &format!("{PARTS}; name = \"${{local.prefix}}-{name}\""));
    named.replace("steady_fleet", "steady_server").replace("size = 2", "count = 2")
}

pub(super) fn import(id: &str) -> String {
    format!(
        "removed {{\nfrom = steady_server.web\nlifecycle {{ destroy = false }}\n}}\nimport {{\nto = {FLEET}\nid = {id:?}\n}}\n"
    )
}

#[test]
fn servers_of_any_names_are_imported_by_their_ids_and_namesakes_are_not_guessed() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&count("web-0")).apply();
    let ids = [0, 1].map(|index| terraform.id(&format!("steady_server.web[{index}]")));
    let with = |id: &str| terraform.config(&(import(id) + &fleet(2, PARTS)));
    with(&cloud.name("web")).plan_fails().says(&["More than one server is named"]);
    with("nobody").plan_fails().says(&["No server is named \"nobody-0\""]);
    with(&format!("{0},{0}", ids[0])).plan_fails().says(&["each server once"]);
    with(&ids.join(", ")).apply();
    assert_whole(&cloud, &terraform, 2);
    assert_eq!(each(&terraform, "id"), ids);
}

#[test]
fn servers_that_count_from_1_are_not_imported_by_name() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&count("web-${count.index + 1}")).apply();
    let ids = [0, 1].map(|index| terraform.id(&format!("steady_server.web[{index}]"))).join(",");
    terraform.config(&(import(&cloud.name("web")) + &fleet(2, PARTS))).plan_fails().says(&["web-0\"", &ids]);
}

#[test]
fn a_roll_spares_a_volume_that_nova_would_delete_with_an_imported_server() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&count("web-${count.index}")).apply();
    let before = ids(&cloud, Kind::Volume);
    for volume in &before {
        cloud.api.put(Service::Volume, &format!("/volumes/{volume}"), json!({ "volume": { "metadata": {} } }));
    }
    terraform.config(&(import(&cloud.name("web")) + &fleet(2, "public_address = true; user_data = \"old!\""))).apply();
    terraform.config(&fleet(2, "public_address = true; user_data = \"new!\"")).apply().says(&["is not the fleet's"]);
    assert_eq!(ids(&cloud, Kind::Volume), before);
}

#[test]
fn a_fleet_that_was_renamed_is_imported_with_its_volumes() {
    let cloud = Cloud::stock();
    let (terraform, other) = (cloud.terraform(), cloud.terraform());
    let renamed = fleet(2, &format!("{PARTS}; name = \"app\""));
    terraform.config(&fleet(2, PARTS)).apply();
    terraform.config(&renamed).apply();
    other.config(&(import("app") + &renamed)).apply();
    assert_eq!(attached(&cloud, &other), attached(&cloud, &terraform));
    other.destroy();
    cloud.assert_nothing_is_left();
}

mod any_cloud {
    use super::*;

    #[test]
    fn a_count_becomes_a_fleet_by_name_which_then_rolls_and_can_be_imported_again() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(&count("web-${count.index}")).apply();
        let before = [Kind::Server, Kind::Address, Kind::Volume].map(|kind| ids(&cloud, kind));
        terraform.config(&(import(&cloud.name("web")) + &fleet(2, PARTS))).apply();
        assert_eq!([Kind::Server, Kind::Address, Kind::Volume].map(|kind| ids(&cloud, kind)), before);
        terraform.config(&fleet(2, PARTS)).assert_no_changes();

        for server in cloud.made(Kind::Server) {
            assert!(list(&server["tags"]).contains(&json!(format!("steady:fleet:{}", terraform.id(FLEET)))));
            assert_eq!(server["os-extended-volumes:volumes_attached"][0]["delete_on_termination"], false);
        }

        let (ips, volumes) = (each(&terraform, "public_ip"), attached(&cloud, &terraform));
        let rolled = fleet(2, &PARTS.replace("old!", "new!"));
        terraform.config(&rolled).apply();
        assert!(before[0].is_disjoint(&ids(&cloud, Kind::Server)));

        let other = cloud.terraform();
        other.config(&(import(&terraform.id(FLEET)) + &rolled)).apply();
        assert_whole(&cloud, &other, 2);
        assert_eq!(each(&other, "id"), each(&terraform, "id"));
        assert_eq!((each(&other, "public_ip"), attached(&cloud, &other)), (ips, volumes));
        other.destroy();
        cloud.assert_nothing_is_left();
    }
}
