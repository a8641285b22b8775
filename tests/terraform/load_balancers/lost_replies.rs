//! Octavia makes a second load balancer, pool, policy or rule without complaint, so no create may be sent blindly.

use super::*;

const PUBLIC: (&str, &str) = (BALANCER, "public_address = true; public_network = local.public_network");
const CREATES: [&str; 7] = [
    "POST /loadbalancers$",
    "POST /listeners$",
    "POST /pools$",
    "POST /members$",
    "POST /healthmonitors$",
    "POST /l7policies$",
    "POST /rules$",
];

fn on_every_create(cloud: &Cloud, rule: &Value) {
    for request in CREATES.into_iter().chain([r"PUT /members\?"]) {
        cloud.on(request, rule.clone());
    }
}

#[test]
fn a_create_of_any_kind_that_never_arrived_is_sent_again() {
    for cloud in [Cloud::sandbox(), Cloud::stock()] {
        on_every_create(&cloud, &json!({ "drop": "before" }));
        let terraform = cloud.terraform();
        terraform.config(&everything()).apply();
        cloud.assert_balancers_match(&terraform);
    }
}

#[test]
fn after_a_503_on_each_create_in_turn_the_applies_end_with_one_of_each() {
    let cloud = Cloud::stock();
    cloud.set(json!({ "build_seconds": 0 }));
    on_every_create(&cloud, &json!({ "reply": { "status": 503, "when": "after" } }));
    let terraform = cloud.terraform();
    terraform.config(&up_to(RULE, &[PUBLIC])).apply_fails().says(&["503", "terraform refresh"]);
    assert_eq!(cloud.requests("POST .*/loadbalancers$").len(), 1);
    assert!(terraform.attributes(BALANCER)["id"].is_null());
    terraform.refresh();
    assert_eq!(cloud.ids(Kind::LoadBalancer), [terraform.id(BALANCER)]);

    assert!((0..CREATES.len()).any(|_| terraform.try_apply().code == Some(0)), "the applies do not converge");
    cloud.assert_balancers_match(&terraform);
    assert_eq!(cloud.made(Kind::Address).len(), 1);
    terraform.assert_no_changes();
}

#[test]
fn a_destroy_without_a_refresh_deletes_the_balancer_and_the_address_of_a_pending_record() {
    let cloud = Cloud::stock();
    cloud.on("POST /loadbalancers$", json!({ "reply": { "status": 502, "when": "after" } }));
    let tofu = cloud.tofu();
    tofu.config(&up_to(BALANCER, &[PUBLIC])).apply_fails();
    assert_eq!(cloud.made(Kind::LoadBalancer).len(), 1);
    tofu.run(&["destroy", "-auto-approve", "-refresh=false"]).succeeded();
    cloud.assert_nothing_is_left();
}

#[test]
fn a_twin_that_lands_after_the_run_is_reported_by_a_refresh_and_deleted_by_the_next_apply() {
    let unattached = block(POOL, r#"load_balancer_id = steady_load_balancer.it.id; protocol = "HTTP""#);
    for (create, config) in [
        ("POST /loadbalancers$", up_to(BALANCER, &[])),
        ("POST /pools$", up_to(BALANCER, &[]) + &unattached),
        ("POST /l7policies$", up_to(POLICY, &[])),
        ("POST /rules$", everything()),
    ] {
        println!("{create}");
        let cloud = Cloud::stock();
        cloud.set(json!({ "build_seconds": 0 }));
        cloud.on(create, json!({ "late_commit": { "ms": 90_000 } }));
        let terraform = cloud.terraform();
        terraform.config(&config).apply();
        let before = cloud.balancers_and_parts();
        cloud.advance_clock(90);
        let twin = cloud.balancers_and_parts().difference(&before).next().unwrap().clone();

        terraform.refresh().says(&[&twin]);
        assert!(cloud.balancers_and_parts().contains(&twin));
        terraform.apply();
        assert_eq!(cloud.balancers_and_parts(), before);
    }
}

#[test]
fn an_update_or_a_delete_whose_reply_is_lost_is_read_back() {
    for when in ["before", "after"] {
        let cloud = Cloud::stock();
        cloud.set(json!({ "build_seconds": 0 }));
        let terraform = cloud.terraform();
        terraform.config(&everything()).apply();
        for (address, _) in PARTS {
            for method in ["PUT", "DELETE"] {
                cloud.on(&format!(r"{method} {}(\?|$)", path(&terraform, address)), json!({ "drop": when }));
            }
        }
        terraform.config(&up_to(RULE, &PARTS.map(|(address, _)| (address, "admin_state_up = false")))).apply();
        for (address, _) in PARTS {
            assert_eq!(cloud.octavia(&path(&terraform, address))["admin_state_up"], false, "{address}");
        }
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }
}

#[test]
fn a_delete_that_gets_a_502_and_is_still_pending_fails_nothing() {
    let cloud = Cloud::stock();
    cloud.set(json!({ "build_seconds": 0 }));
    let terraform = cloud.terraform();
    terraform.config(&everything()).apply();
    cloud.set(json!({ "load_balancer_change_seconds": 0.5 }));
    for (address, _) in PARTS {
        let request = format!(r"DELETE {}(\?|$)", path(&terraform, address));
        cloud.on(&request, json!({ "reply": { "status": 502, "when": "after" } }));
    }
    terraform.run(&["destroy", "-auto-approve", "-parallelism=1"]).succeeded();
    cloud.assert_nothing_is_left();
}

#[test]
fn reads_that_lag_behind_each_write_fail_nothing() {
    let cloud = Cloud::stock();
    cloud.fault(json!(
        ["POST", "PUT", "DELETE"]
            .map(|method| { json!({ "method": method, "path": "/lbaas/", "times": 0, "lag": { "ms": 400 } }) })
    ));
    let terraform = cloud.terraform();
    terraform.config(&everything()).apply();
    terraform.config(&up_to(RULE, &PARTS.map(|(address, _)| (address, r#"tags = ["new"]"#)))).apply();
    terraform.destroy();
    cloud.calm();
    cloud.assert_nothing_is_left();
}

#[test]
fn a_refused_balancer_releases_its_address_and_leaves_no_state() {
    let cloud = Cloud::stock();
    cloud.set(json!({ "load_balancer_quotas": { "loadbalancer": 0 } }));
    let terraform = cloud.terraform();
    terraform.config(&up_to(BALANCER, &[PUBLIC])).apply_fails().says(&["Quota has been met"]);
    assert!(!terraform.instances().contains_key(BALANCER));
    cloud.assert_nothing_is_left();
}

#[test]
fn the_search_for_a_lost_create_keeps_its_filter_on_every_page() {
    let cloud = Cloud::stock();
    let (neighbour, terraform) = (cloud.terraform(), cloud.terraform());
    neighbour.config(&up_to(BALANCER, &[(BALANCER, "count = 3")])).apply();
    cloud.set(json!({ "page_size": 1 }));
    cloud.on("POST /loadbalancers$", json!({ "drop": "after" }));
    terraform.config(&up_to(BALANCER, &[])).apply();
    assert_eq!(cloud.made(Kind::LoadBalancer).len(), 4);
    terraform.destroy();
    neighbour.assert_no_changes();
}

mod any_cloud {
    use std::sync::Mutex;

    use super::*;
    use crate::support::PlannedAction;

    #[test]
    fn with_the_reply_to_every_first_write_lost_there_is_one_of_each() {
        let cloud = Cloud::any();
        let seen = Mutex::new(BTreeSet::new());
        let proxy = Proxy::judging(&cloud, Service::LoadBalancer, move |request| {
            let is_first_write = !request.starts_with("GET") && seen.lock().unwrap().insert(request.to_owned());
            if is_first_write { PlannedAction::DropReply } else { PlannedAction::Pass }
        });
        let terraform = cloud.terraform();
        terraform.endpoint_overrides(&through(&proxy));
        terraform.config(&up_to(RULE, &[PUBLIC])).apply();
        assert!(proxy.dropped().len() >= PARTS.len());
        cloud.assert_balancers_match(&terraform);
        terraform.assert_no_changes();
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }
}
