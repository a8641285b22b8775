//! Servers that boot from a volume.

use serde_json::json;

use super::{WEB, instant, server, web};
use crate::support::{Kind, Service, text};

#[test]
fn a_type_may_be_spelled_as_name_or_id_and_only_another_type_replaces() {
    let cloud = instant();
    let terraform = cloud.terraform();
    let fast = super::id_of(&cloud.api.get(Service::Volume, "/types")["volume_types"], "fast");
    let of_type = |name: &str| web(&format!("boot_volume = {{ size = 1, type = {name:?} }}"));
    terraform.config(&of_type(&fast)).apply();
    terraform.assert_settled();
    assert_eq!(cloud.made(Kind::Volume)[0]["volume_type"], "fast");
    terraform.apply_in_place(&of_type("fast"));
    assert_eq!(terraform.config(&of_type("__DEFAULT__")).plan(), ["replace steady_server.web"]);
}

#[test]
fn a_given_volume_is_not_taken_over_when_the_configuration_asks_for_a_new_one() {
    let cloud = instant();
    let (terraform, given) = (cloud.terraform(), cloud.add_bootable_volume("given"));
    terraform.config(&web(&format!("image = null\nboot_volume = {{ id = {given:?} }}"))).apply();
    terraform.config(&web("boot_volume = { size = 1 }")).apply();
    assert_ne!(terraform.attributes(WEB)["boot_volume_id"], given);
    assert_eq!(cloud.find(Kind::Volume, &given).unwrap()["status"], "available");
}

#[test]
fn destroying_an_imported_server_that_never_started_keeps_a_volume_that_steady_did_not_make() {
    let cloud = instant();
    let volume = cloud.add_bootable_volume("data");
    let disk = json!({ "boot_index": 0, "source_type": "volume", "destination_type": "volume", "uuid": volume });
    let fields = json!({ "imageRef": "", "block_device_mapping_v2": [disk], "metadata": { "fail_build": "no" } });
    let id = cloud.add_server("web", fields);
    cloud.await_status(&id, "ERROR");
    let terraform = cloud.terraform();
    terraform.config(&web("boot_volume = { size = 1, delete_on_termination = false }")).import(WEB, &id);
    assert_eq!(terraform.attributes(WEB)["boot_volume_id"], volume);
    terraform.destroy();
    assert_eq!((cloud.find(Kind::Server, &id), cloud.made(Kind::Volume).len()), (None, 1));
}

#[test]
fn force_delete_skips_a_soft_delete_which_holds_on_to_the_volume() {
    let cloud = instant();
    cloud.set(json!({ "soft_delete": true }));
    let terraform = cloud.terraform();
    let volume = "boot_volume = { size = 1 }\npublic_address = true";
    terraform.config(&(server("soft", volume) + &server("hard", &format!("{volume}\nforce_delete = true")))).apply();
    let soft = terraform.attributes("steady_server.soft");
    terraform.destroy();
    let left = |kind| Vec::from_iter(cloud.made(kind).iter().map(|row| text(&row["id"])));
    assert_eq!([left(Kind::Server), left(Kind::Volume)], [[text(&soft["id"])], [text(&soft["boot_volume_id"])]]);
    assert!(left(Kind::Address).is_empty() && terraform.instances().is_empty());
}

mod any_cloud {
    use super::{WEB, server, web};
    use crate::support::{Cloud, Kind, eventually, text};

    #[test]
    fn a_boot_volume_grows_in_place_cannot_shrink_and_goes_with_its_server() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(&web("boot_volume = { size = 1, delete_on_termination = false }")).apply();
        let volume = text(&terraform.attributes(WEB)["boot_volume_id"]);

        terraform.apply_in_place(&web("boot_volume = { size = 2 }"));
        assert_eq!(cloud.find(Kind::Volume, &volume).unwrap()["size"], 2);
        let attached = &cloud.shown(&terraform.id(WEB))["os-extended-volumes:volumes_attached"][0];
        assert_eq!(attached["delete_on_termination"], true);

        terraform.config(&web("boot_volume = { size = 1 }")).plan_fails().points_at("size").says(&["cannot shrink"]);
        terraform.config("").apply();
        cloud.assert_nothing_is_left();
    }

    #[test]
    fn a_volume_outlives_its_server_exactly_when_delete_on_termination_is_off() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        let (kept, doomed) = (cloud.add_bootable_volume("kept"), cloud.add_bootable_volume("doomed"));
        let given = |fields: String| format!("image = null\nboot_volume = {{ {fields} }}");
        let servers = server("kept", &given(format!("id = {kept:?}")))
            + &server("doomed", &given(format!("id = {doomed:?}, delete_on_termination = true")))
            + &server("own", "boot_volume = { size = 1, delete_on_termination = false }");
        terraform.config(&servers).apply();
        terraform.assert_settled();
        let own = text(&terraform.attributes("steady_server.own")["boot_volume_id"]);

        terraform.destroy();
        eventually("the volume is gone", || cloud.find(Kind::Volume, &doomed).is_none());
        assert_eq!([kept, own].map(|id| cloud.find(Kind::Volume, &id).unwrap()["status"].take()), ["available"; 2]);
    }

    /// Only the sandbox, and a cloud whose hypervisor is a stand-in, heed `fail_build`.
    #[test]
    fn a_failed_build_leaves_no_volume_behind_whatever_delete_on_termination_says() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        let failing = "count = 2\nmetadata = { fail_build = \"no luck\" }\n\
                       boot_volume = { size = 1, delete_on_termination = count.index == 0 }";
        let applied = terraform.config(&web(failing)).try_apply();
        if applied.code == Some(0) && cloud.is_real() {
            return eprintln!("skipped: this cloud cannot be told to fail a build");
        }
        applied.failed().says(&["no luck", "Boot volume"]);
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }
}
