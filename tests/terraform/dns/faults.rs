//! Writes whose replies go astray.

use serde_json::json;

use super::{records, set, set_in, zone};
use crate::support::{Cloud, Kind};

#[test]
fn a_lost_request_a_lost_reply_or_a_late_502_loses_and_doubles_nothing() {
    let config = |ttl: &str, ip| zone(ttl) + &set("www", "A", &[ip], "");
    for (effect, how) in
        [("drop", json!("before")), ("drop", json!("after")), ("reply", json!({ "status": 502, "when": "after" }))]
    {
        let cloud = Cloud::stock();
        for write in ["POST /zones$", "POST /recordsets$", "PATCH /zones/", "PUT /recordsets/"] {
            cloud.on(write, json!({ effect: how }));
        }
        cloud.on("DELETE /recordsets/", json!({ effect: how })).on("DELETE /zones/[^/]+$", json!({ effect: how }));
        let terraform = cloud.terraform();
        terraform.config(&config("", "192.0.2.1"));
        for address in ["steady_dns_zone.it", "steady_dns_record_set.www"].into_iter().filter(|_| effect == "reply") {
            terraform.apply_fails().says(&["pending record"]);
            terraform.refresh();
            terraform.run(&["untaint", address]).succeeded();
        }
        terraform.apply();
        let creates = cloud.requests("POST /dns/").len();
        assert_eq!(creates, if how == "before" { 4 } else { 2 });

        terraform.config(&config("ttl = 60", "192.0.2.2")).apply().says(&["0 added, 2 changed, 0 destroyed"]);
        let [zone] = &cloud.made(Kind::Zone)[..] else { panic!("{:?}", cloud.made(Kind::Zone)) };
        let sets = cloud.sets_in(&terraform.id("steady_dns_zone.it"));
        assert_eq!(
            (&zone["ttl"], sets.len(), Vec::from_iter(records(&sets[0]))),
            (&json!(60), 1, vec!["192.0.2.2".into()])
        );
        // A destroy would wait for the lost requests, which could still land.
        cloud.advance_clock(180);
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }
}

#[test]
fn a_lost_reply_does_not_make_someone_elses_record_set_ours() {
    let cloud = Cloud::stock();
    let zone = cloud.add_zone(&cloud.domain());
    let theirs = cloud.add_set(&zone, &format!("www.{}", cloud.domain()), "A", &["192.0.2.1"]);
    cloud.on("POST /recordsets$", json!({ "drop": "after" }));
    let terraform = cloud.terraform();
    terraform.config(&set_in(&zone, "www", "A", &["192.0.2.1"], "")).apply_fails().says(&[&theirs]);
    cloud.advance_clock(700);
    terraform.destroy();
    assert_eq!(cloud.sets_in(&zone).len(), 1);
}

#[test]
fn a_zone_whose_record_sets_cannot_be_listed_is_not_deleted() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&zone("")).apply();
    cloud.on("GET /recordsets", json!({ "reply": { "status": 403 }, "times": 0 }));
    terraform.run(&["destroy", "-auto-approve"]).failed().says(&["403"]);
    assert!(cloud.requests("^DELETE").is_empty());
}

#[test]
fn a_404_that_is_not_designates_own_removes_nothing_from_the_state() {
    let cloud = Cloud::stock();
    let zone = cloud.add_zone(&cloud.domain());
    let terraform = cloud.terraform();
    terraform.config(&set_in(&zone, "www", "A", &["192.0.2.1"], "")).apply();
    cloud.on("GET /recordsets", json!({ "reply": { "status": 404, "body": "<h1>Not Found</h1>" }, "times": 0 }));
    terraform.plan_fails().says(&["not the service's own word"]);
    cloud.calm();
    cloud.remove(Kind::Zone, &zone);
    terraform.config("").refresh();
    assert!(terraform.instances().is_empty());
}
