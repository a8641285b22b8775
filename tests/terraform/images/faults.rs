//! Lost replies, broken uploads and killed runs.

use serde_json::json;

use super::*;
use crate::support::{Message, PlannedAction, Proxy, Service, eventually};

fn with_fault(method: &str, path: &str, mut effect: Value) -> Cloud {
    let cloud = Cloud::stock();
    (effect["method"], effect["path"]) = (method.into(), path.into());
    cloud.fault(effect);
    cloud
}

#[test]
fn a_fault_that_the_contract_absorbs_leaves_one_whole_image() {
    for (method, path, effect, uploads) in [
        ("POST", "/images$", json!({ "drop": "before" }), 1),
        ("POST", "/images$", json!({ "listing_lag": { "ms": 600_000, "drop": true } }), 1),
        ("PUT", "/file$", json!({ "drop": "before" }), 2),
        ("PUT", "/file$", json!({ "drop": "after" }), 1),
        ("PUT", "/file$", json!({ "reply": { "status": 504, "when": "after" } }), 1),
        ("PUT", "/file$", json!({ "reply": { "status": 429 } }), 2),
        ("PUT", "/file$", json!({ "expire_tokens": true }), 2),
    ] {
        println!("{method} {effect}");
        let cloud = with_fault(method, path, effect);
        let terraform = with_disk(&cloud);
        terraform.apply();
        only_image(&cloud, &terraform, &disk(1));
        assert_eq!(cloud.requests("PUT .*/file$").len(), uploads);
    }
}

#[test]
fn a_create_that_lands_late_makes_no_twin() {
    let cloud = with_fault("POST", "/images$", json!({ "late_commit": { "ms": 60_000 } }));
    let terraform = with_disk(&cloud);
    terraform.apply();
    cloud.advance_clock(61);
    only_image(&cloud, &terraform, &disk(1));
}

#[test]
fn an_upload_that_fails_for_good_is_not_repeated_for_ever_and_leaves_nothing() {
    for (effect, uploads, words) in [
        (json!({ "reply": { "status": 503 } }), 1, "503"),
        (json!({ "drop": "before", "times": 0 }), 3, "broke off 3 times"),
    ] {
        let cloud = with_fault("PUT", "/file$", effect);
        let terraform = with_disk(&cloud);
        terraform.apply_fails().says(&[words, "deleted the unfinished image"]);
        assert_eq!(cloud.requests("PUT .*/file$").len(), uploads);
        cloud.assert_nothing_is_left();
    }
}

#[test]
fn an_image_is_verified_by_whichever_digest_glance_has() {
    let md5_alone = json!({ "edit": { "set": { "/os_hash_algo": null, "/os_hash_value": null } }, "times": 0 });
    let cloud = with_fault("GET", "/images/", md5_alone);
    with_disk(&cloud).apply().never_says(&["not verified"]);

    for set in
        [json!({ "/os_hash_value": "0".repeat(128) }), json!({ "/os_hash_algo": null, "/checksum": "0".repeat(32) })]
    {
        let cloud = with_fault("GET", "/images/", json!({ "edit": { "set": set }, "times": 0 }));
        with_disk(&cloud).apply_fails().says(&["other data than the source"]);
        cloud.assert_nothing_is_left();
    }
}

#[test]
fn an_image_with_no_data_stays_in_the_state_and_is_replaced_even_if_untainted() {
    for (method, path, effect) in [
        ("POST", "/images$", json!({ "reply": { "status": 503, "when": "after" } })),
        ("PUT", "/file$", json!({ "hang": "before" })),
    ] {
        let cloud = with_fault(method, path, effect);
        let terraform = with_disk(&cloud);
        let mut run = terraform.spawn(&["apply", "-auto-approve"]);
        eventually("the fault is met", || run.has_ended() || !cloud.requests("PUT .*/file$").is_empty());
        if !run.has_ended() {
            run.signal("INT");
        }
        run.wait().failed();
        terraform.refresh();
        terraform.run(&["untaint", IMAGE]).succeeded();
        terraform.apply().says(&["1 added, 0 changed, 1 destroyed"]);
        only_image(&cloud, &terraform, &disk(1));
    }
}

/// Kills an apply while `message` of the request that matches `pattern` is held back.
pub fn kill_at(
    cloud: &Cloud,
    terraform: &Workspace,
    (service, name): (Service, &str),
    message: Message,
    pattern: &str,
) {
    let proxy = Proxy::passing(cloud, service);
    proxy.hold(message, pattern);
    terraform.endpoint_overrides(&json!({ name: proxy.url() }));
    let run = terraform.spawn(&["apply", "-auto-approve"]);
    eventually("the request is held", || proxy.held() > 0);
    run.signal("KILL");
    run.wait();
    terraform.endpoint_overrides(&json!({}));
    if !cloud.is_real() {
        cloud.advance_clock(21);
    }
}

const GLANCE: (Service, &str) = (Service::Image, "image");

#[test]
fn a_killed_runs_image_of_other_contents_is_not_passed_off_as_the_new_one() {
    let cloud = Cloud::stock();
    let terraform = with_disk(&cloud);
    kill_at(&cloud, &terraform, GLANCE, Message::Reply, "^PUT \\S+/file");
    put_disk(&terraform, &disk(2));
    terraform.apply();
    only_image(&cloud, &terraform, &disk(2));
}

mod any_cloud {
    use super::*;

    #[test]
    fn the_next_apply_finishes_the_image_of_a_killed_run() {
        for pattern in ["^POST \\S+/images ", "^PUT \\S+/file"] {
            let cloud = Cloud::any();
            let terraform = with_disk(&cloud);
            terraform.config(&image(&format!("{FILE}\nhidden = true")));
            kill_at(&cloud, &terraform, GLANCE, Message::Reply, pattern);
            let left = cloud.made(Kind::Image).remove(0);
            terraform.apply();
            assert_eq!(only_image(&cloud, &terraform, &disk(1))["id"], left["id"]);
        }
    }

    #[test]
    fn an_image_is_made_once_when_the_reply_to_every_write_is_lost() {
        let cloud = Cloud::any();
        let fate = |line: &str| if line.starts_with("GET") { PlannedAction::Pass } else { PlannedAction::DropReply };
        let (proxy, terraform) = (Proxy::judging(&cloud, Service::Image, fate), with_disk(&cloud));
        terraform.endpoint_overrides(&json!({ "image": proxy.url() })).apply();
        only_image(&cloud, &terraform, &disk(1));
        terraform.destroy();
        assert_eq!(proxy.dropped(), [201, 204, 204, 204]);
    }
}
