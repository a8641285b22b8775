//! Volumes and their attachments.

use serde_json::json;

use super::{SERVER, update_in_place};
use crate::support::{Cloud, Kind, Service, eventually, text};

const ATTACHED: &str = r#"
resource "steady_volume" "data" {
  count = 3
  name  = "${local.prefix}-data"
  size  = 2
}

resource "steady_volume_attachment" "data" {
  count     = 3
  server_id = steady_server.web.id
  volume_id = steady_volume.data[count.index].id
}
"#;

#[test]
fn an_attachment_finishes_only_when_the_volume_is_attached_to_that_server() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    let hcl = [SERVER, ATTACHED].concat().replace("= 3", "= 1");
    terraform
        .config(&hcl)
        .run(&["apply", "-auto-approve", "-target=steady_server.web", "-target=steady_volume.data"])
        .succeeded();
    cloud.set(json!({ "action_seconds": 100 }));
    terraform.config(&hcl.replace("server_id", "timeouts { create = \"2s\" }\nserver_id"));
    terraform.apply_fails().says(&["be attached to server", "Last seen: reserved"]);
    assert!(terraform.is_tainted("steady_volume_attachment.data[0]"));

    cloud.set(json!({ "action_seconds": 0.3 }));
    cloud.advance_clock(100);
    terraform.config(&hcl).apply();
    assert_eq!(cloud.made(Kind::Volume)[0]["attachments"][0]["server_id"], terraform.id("steady_server.web"));
}

fn typed(text: &str) -> String {
    format!("resource \"steady_volume\" \"data\" {{\nsize = 1\nvolume_type = {text:?}\n}}")
}

fn snapshot_of(cloud: &Cloud, volume: &str) -> String {
    let snapshot = json!({ "snapshot": { "volume_id": volume } });
    let id = text(&cloud.api.post(Service::Volume, "/snapshots", snapshot)["snapshot"]["id"]);
    eventually("the snapshot is made", || {
        cloud.api.get(Service::Volume, &format!("/snapshots/{id}"))["snapshot"]["status"] == "available"
    });
    id
}

#[test]
fn a_volume_changes_its_type_in_place_once_even_if_the_reply_is_lost_and_drift_is_undone() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    let (retypes, shown) = (|| cloud.requests("POST .*/action$").len(), || cloud.made(Kind::Volume).remove(0));
    terraform.config(&typed("fast")).apply();
    let id = text(&cloud.api.get(Service::Volume, "/types/fast")["volume_type"]["id"]);
    update_in_place(&terraform, &typed(&id), &["steady_volume.data"]);
    assert_eq!(retypes(), 0);

    cloud.fault(json!({ "path": "/action$", "drop": "after" }));
    update_in_place(&terraform, &typed("__DEFAULT__"), &["steady_volume.data"]);
    assert_eq!((retypes(), shown()["volume_type"].take()), (1, json!("__DEFAULT__")));

    let retype = json!({ "os-retype": { "new_type": "fast", "migration_policy": "on-demand" } });
    cloud.api.post(Service::Volume, &format!("/volumes/{}/action", terraform.id("steady_volume.data")), retype);
    eventually("it has been retyped", || shown()["volume_type"] == "fast");
    update_in_place(&terraform, &typed("__DEFAULT__"), &["steady_volume.data"]);
    assert_eq!(shown()["volume_type"], "__DEFAULT__");
    terraform.config(&typed("slow")).plan_fails().points_at("volume_type");
}

#[test]
fn a_type_that_cinder_cannot_give_is_an_error_that_keeps_the_volume() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&typed("fast")).apply();
    snapshot_of(&cloud, &terraform.id("steady_volume.data"));
    terraform.config(&typed("__DEFAULT__")).apply_fails().says(&["could not give", "snapshots"]);
    terraform.config(&typed("fast")).assert_no_changes();
}

#[test]
fn renaming_a_type_in_the_cloud_changes_no_volume_and_replaces_no_server() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    let server = SERVER.replace("# server", "boot_volume = { size = 1, type = \"fast\" }");
    terraform.config(&(server + &typed("fast"))).apply();
    let renamed = json!({
        "/volume/volume_type": "quick", "/volumes/*/volume_type": "quick", "/volume_types/2/name": "quick",
    });
    cloud.fault(json!({ "method": "GET", "path": "^/volume/", "times": 0, "edit": { "set": renamed } }));
    terraform.assert_no_changes();
}

#[test]
fn an_image_of_a_server_that_boots_from_a_volume_gives_that_volumes_contents() {
    let cloud = Cloud::stock();
    let snapshot = snapshot_of(&cloud, &cloud.add_bootable_volume("golden"));
    let disks = json!([{ "source_type": "snapshot", "boot_index": 0, "snapshot_id": snapshot }]);
    let image = json!({ "name": "golden", "block_device_mapping": disks.to_string() });
    let image = text(&cloud.api.post(Service::Image, "/images", image)["id"]);
    cloud.api.put(Service::Image, &format!("/images/{image}/file"), json!(""));

    let terraform = cloud.terraform();
    let server = SERVER.replace("local.image", "\"golden\"").replace("# server", "boot_volume = { size = 1 }");
    terraform.config(&(server + "resource \"steady_volume\" \"data\" {\nsize = 1\nimage = \"golden\"\n}")).apply();
    terraform.assert_no_changes();
    assert_eq!(cloud.made(Kind::Volume).iter().filter(|volume| volume["snapshot_id"] == snapshot).count(), 2);
}

#[test]
fn a_boot_volume_is_made_in_the_zone_of_its_server() {
    let cloud = Cloud::stock();
    let zoned = SERVER.replace("# server", "availability_zone = \"nova\"\nboot_volume = { size = 1 }");
    cloud.fault(json!({ "path": "/volumes$", "request_body": "\"availability_zone\":\"nova\"", "delay": { "ms": 0 } }));
    cloud.terraform().config(&zoned).apply();
    assert_eq!(cloud.requests("POST .*/volumes$")[0]["fault"], "delay");
}

mod any_cloud {
    use std::collections::BTreeSet;

    use serde_json::json;

    use super::{ATTACHED, snapshot_of};
    use crate::around::{SERVER, update_in_place};
    use crate::support::{Cloud, Kind, Service, text};

    #[test]
    fn several_volumes_attach_at_once_grow_in_place_and_never_shrink() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        let hcl = [SERVER, ATTACHED].concat();
        terraform.config(&hcl).apply();
        let device = |index| text(&terraform.attributes(&format!("steady_volume_attachment.data[{index}]"))["device"]);
        assert_eq!(BTreeSet::from_iter((0..3).map(device)).len(), 3);

        let grown = hcl.replace("size  = 2", "size = 3\ndescription = \"grown\"\nmetadata = { backup = \"daily\" }");
        update_in_place(
            &terraform,
            &grown,
            &["steady_volume.data[0]", "steady_volume.data[1]", "steady_volume.data[2]"],
        );
        let volume = cloud.find(Kind::Volume, &terraform.id("steady_volume.data[0]")).unwrap();
        assert_eq!(
            [&volume["size"], &volume["status"], &volume["metadata"]["backup"]],
            [&json!(3), &json!("in-use"), &json!("daily")]
        );
        assert!(text(&volume["metadata"]["steady:stamp"]).starts_with("steady:"));

        terraform.config(&hcl).plan_fails().says(&["cannot shrink to 2"]).points_at("size");
        terraform.config(&grown).destroy();
        cloud.assert_nothing_is_left();
    }

    #[test]
    fn a_volume_copies_an_image_a_snapshot_or_a_volume_and_one_with_a_snapshot_names_it() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        let volume = |label: &str, source: &str| {
            format!(
                "resource \"steady_volume\" {label:?} {{\nname = \"${{local.prefix}}-{label}\"\nsize = 1\n{source}\n}}\n"
            )
        };
        let base = volume("base", "image = local.image");
        terraform.config(&base).apply();
        let image = terraform.attributes("steady_volume.base")["image_id"].take();
        update_in_place(&terraform, &volume("base", &format!("image = {image}")), &["steady_volume.base"]);

        let snapshot = snapshot_of(&cloud, &terraform.id("steady_volume.base"));
        let copies = [
            volume("restored", &format!("snapshot_id = {snapshot:?}")),
            volume("clone", "source_volume_id = steady_volume.base.id"),
        ];
        terraform.config(&[base, copies.concat()].concat()).apply();
        terraform.assert_no_changes();
        assert_eq!(cloud.find(Kind::Volume, &terraform.id("steady_volume.restored")).unwrap()["snapshot_id"], snapshot);
        assert_eq!(terraform.attributes("steady_volume.clone")["image_id"], image);

        let refused = terraform.run(&["destroy", "-auto-approve", "-json"]);
        cloud.api.delete(Service::Volume, &format!("/snapshots/{snapshot}"));
        refused.failed().says(&["It is held by", &snapshot]);
    }

    #[test]
    fn a_boot_volume_grows_in_place_and_once_retained_is_an_orphan_that_imports_as_a_volume() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        let sized = |size| {
            SERVER.replace("# server", &format!("boot_volume = {{ size = {size}, delete_on_termination = false }}"))
        };
        terraform.config(&sized(1)).apply();
        update_in_place(&terraform, &sized(2), &["steady_server.web"]);
        let id = text(&terraform.attributes("steady_server.web")["boot_volume_id"]);
        let state = terraform.path("terraform.tfstate");
        let orphans = || {
            let listed = terraform.steady(&["orphans", "--cloud", &cloud.entry, state.to_str().unwrap()]);
            assert!(matches!(listed.code, Some(0 | 2)), "{listed}");
            listed
        };
        orphans().never_says(&[&id]);

        terraform.destroy();
        let listed = orphans().stdout;
        let block = listed.split("\n\n").find(|block| block.contains(&id)).unwrap();
        terraform.config(block);
        terraform.run(&["plan", "-generate-config-out=generated.tf"]).succeeded();
        terraform.run(&["apply", "-auto-approve"]).succeeded().says(&["1 imported, 0 added, 0 changed"]);
        let (address, volume) = terraform.instances().pop_first().unwrap();
        assert!(address.starts_with("steady_volume."));
        assert_eq!([&volume["attributes"]["size"], &volume["attributes"]["metadata"]], [&json!(2), &json!({})]);
        orphans().never_says(&[&id]);
    }
}
