//! `steady_volume_snapshot` and `steady_server_snapshot`.

use serde_json::json;

use super::faults::kill_at;
use super::*;
use crate::support::{Message, Output, Proxy, Service, eventually, text};

const SNAPSHOT: &str = "resources/steady_volume_snapshot/resource.tf";
const ACTION: &str = "actions/steady_server_snapshot/action.tf";

fn invoke(terraform: &Workspace) -> Output {
    terraform.run(&["apply", "-auto-approve", "-json", "-invoke=action.steady_server_snapshot.web"])
}

/// The action's example, applied, with more arguments for its server.
fn with_server<'a>(cloud: &'a Cloud, arguments: &str) -> Workspace<'a> {
    let (terraform, server) = (cloud.terraform(), "resource \"steady_server\" \"web\" {");
    let example = terraform.example(ACTION).read("main.tf").replace("config {", "config {\nproperties = { a = 1 }");
    terraform.config(&example.replace(server, &format!("{server}\nnetworks = []\n{arguments}"))).apply();
    terraform
}

#[test]
fn a_server_snapshot_that_lands_late_is_waited_for_and_one_that_never_does_is_repeated() {
    for (mut effect, requests) in [(json!({ "late_commit": { "ms": 90_000 } }), 1), (json!({ "drop": "before" }), 2)] {
        let cloud = Cloud::stock();
        let terraform = with_server(&cloud, "");
        effect["request_body"] = "createImage".into();
        cloud.fault(effect);
        let run = terraform.spawn(&["apply", "-auto-approve", "-invoke=action.steady_server_snapshot.web"]);
        eventually("it looks for the image", || cloud.requests("GET .*/images.*snapshot").len() > 1);
        cloud.advance_clock(121);
        run.wait().succeeded();
        assert_eq!([cloud.made(Kind::Image).len(), cloud.requests("POST .*/action$").len()], [1, requests]);
    }
}

#[test]
fn a_server_snapshot_is_not_repeated_after_a_5xx_and_one_that_nova_gives_up_is_an_error() {
    let cloud = Cloud::stock();
    let terraform = with_server(&cloud, "");
    cloud.fault(json!({ "path": "/action$", "reply": { "status": 503 } }));
    invoke(&terraform).failed().says(&["503", "openstack image list"]);
    cloud.set(json!({ "action_seconds": 600 }));
    cloud.fault(json!({ "path": "/action$", "server": "fail_action" }));
    let run = terraform.spawn(&["apply", "-auto-approve", "-invoke=action.steady_server_snapshot.web"]);
    eventually("it waits for the image", || cloud.requests("GET .*/images/").len() > 1);
    cloud.advance_clock(601);
    run.wait().failed().says(&["was deleted", "server event list"]);
    assert_eq!(cloud.made(Kind::Image).len(), 0);

    cloud.set(json!({ "action_seconds": 0 }));
    cloud.fault(json!({ "path": "/action$", "reply": { "status": 500, "when": "after" } }));
    invoke(&terraform).succeeded();
    assert_eq!(cloud.made(Kind::Image).len(), 1);
}

#[test]
fn a_snapshot_that_cinder_cannot_delete_stays_in_the_state_and_its_copies_are_named() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.example(SNAPSHOT).apply();
    let copy = json!({ "volume": { "size": 1, "snapshot_id": terraform.id("steady_volume_snapshot.example") } });
    let copy = text(&cloud.api.post(Service::Volume, "/volumes", copy)["volume"]["id"]);
    cloud.set(json!({ "failed_volume_delete": "available" }));
    terraform.run(&["destroy", "-auto-approve"]).failed().says(&["could not carry it out", &copy]);
    assert_eq!(terraform.instances().len(), 2);
}

#[test]
fn a_plan_warns_of_the_quotas_of_snapshots_and_images() {
    let cloud = Cloud::stock();
    cloud.set(json!({ "quotas": { "snapshots": 0, "images": 0 } }));
    let terraform = with_disk(&cloud);
    terraform.run(&["plan"]).succeeded().says(&["quota", "images"]);
    terraform.example(SNAPSHOT).run(&["plan"]).succeeded().says(&["quota", "snapshots"]);
}

mod any_cloud {
    use super::*;

    #[test]
    fn a_snapshot_of_an_attached_volume_is_made_once_when_its_reply_is_lost_and_can_be_restored() {
        let cloud = Cloud::any();
        let proxy = Proxy::dropping_create_replies(&cloud, Service::Volume, "snapshots");
        let terraform = cloud.terraform();
        terraform.endpoint_overrides(&json!({ "block-storage": proxy.url() }));
        let config = r#"
resource "steady_server" "it" {
  name     = local.prefix
  flavor   = local.flavor
  image    = local.image
  networks = []
  volumes  = [{ size = 1, delete_on_termination = true }]
}
resource "steady_volume_snapshot" "it" {
  name      = local.prefix
  volume_id = steady_server.it.attached_volumes[0].id
  metadata  = { "a/b" = "1" }
}
resource "steady_volume" "copy" {
  name        = local.prefix
  size        = steady_volume_snapshot.it.size
  snapshot_id = steady_volume_snapshot.it.id
}
"#;
        terraform.config(config).apply();
        terraform.config(&config.replace("a/b", "c")).apply().says(&["0 added, 1 changed"]);
        let snapshots = cloud.made(Kind::Snapshot);
        assert_eq!((snapshots.len(), proxy.dropped()), (1, vec![202]));
        assert_eq!(Vec::from_iter(snapshots[0]["metadata"].as_object().unwrap().keys()), ["c", "steady:stamp"]);
        assert_eq!(
            cloud.find(Kind::Volume, &terraform.id("steady_volume.copy")).unwrap()["snapshot_id"],
            snapshots[0]["id"]
        );
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }

    #[test]
    fn the_next_apply_takes_over_the_snapshot_of_a_killed_run() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.example(SNAPSHOT).run(&["apply", "-auto-approve", "-target=steady_volume.data"]).succeeded();
        kill_at(&cloud, &terraform, (Service::Volume, "block-storage"), Message::Reply, "^POST \\S+/snapshots ");
        terraform.apply();
        let ids = Vec::from_iter(cloud.made(Kind::Snapshot).iter().map(|snapshot| text(&snapshot["id"])));
        assert_eq!(ids, [terraform.id("steady_volume_snapshot.example")]);
    }

    #[test]
    fn a_server_snapshot_is_usable_when_the_action_ends_and_is_made_once_when_its_reply_is_lost() {
        for (arguments, volume_snapshots) in [("", 0), ("boot_volume = { size = 1 }", 1)] {
            let cloud = Cloud::any();
            let terraform = with_server(&cloud, arguments);
            let proxy = Proxy::dropping_create_replies(&cloud, Service::Compute, "action");
            if volume_snapshots > 0 {
                terraform.endpoint_overrides(&json!({ "compute": proxy.url() }));
            }
            let (output, images) = (invoke(&terraform).succeeded(), cloud.made(Kind::Image));
            assert_eq!([images.len(), proxy.dropped().len()], [1, volume_snapshots]);
            assert_eq!([&images[0]["status"], &images[0]["a"]], ["active", "1"]);
            output.says(&[&text(&images[0]["id"])]);
            let statuses = Vec::from_iter(cloud.made(Kind::Snapshot).iter().map(|snapshot| text(&snapshot["status"])));
            assert_eq!(statuses, vec!["available"; volume_snapshots]);
            terraform.assert_no_changes();
        }
    }
}
