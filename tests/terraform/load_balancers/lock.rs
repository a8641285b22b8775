//! Octavia's 409s have no code, so the load balancer's status must tell a passing lock from a lasting refusal.

use super::*;

const NO_REFRESH: [&str; 4] = ["apply", "-auto-approve", "-json", "-refresh=false"];

#[test]
fn a_lock_that_someone_else_holds_is_waited_out_without_a_stream_of_writes() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&up_to(BALANCER, &[])).apply();
    cloud.set(json!({ "load_balancer_change_seconds": 200 }));
    cloud.api.put(Service::LoadBalancer, &path(&terraform, BALANCER), json!({ "loadbalancer": {} }));
    cloud.set(json!({ "load_balancer_change_seconds": 0 }));
    cloud.forget_requests();

    let mut apply = terraform.config(&up_to(LISTENER, &[])).spawn(&NO_REFRESH);
    eventually("it has polled", || apply.has_ended() || cloud.requests("GET .*/loadbalancers").len() >= 5);
    assert!(cloud.writes().len() <= 1, "{:?}", cloud.writes());
    cloud.advance_clock(200);
    apply.wait().succeeded();
    cloud.assert_balancers_match(&terraform);
}

#[test]
fn a_lock_that_ends_before_steady_looks_fails_nothing_whatever_the_409_says() {
    for cloud in [Cloud::sandbox(), Cloud::stock()] {
        cloud.set(json!({ "build_seconds": 0 }));
        let terraform = cloud.terraform();
        for request in ["POST /listeners$", "POST /pools$", "POST /members$", r"PUT /members\?", "POST /rules$"] {
            cloud.on(request, json!({ "reply": { "status": 409, "message": "Le répartiteur est occupé." } }));
        }
        cloud.on("DELETE /loadbalancers/", json!({ "reply": { "status": 409 } }));
        terraform.config(&everything()).apply();
        cloud.assert_balancers_match(&terraform);
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }
}

#[test]
fn a_lock_that_outlasts_the_timeout_is_named() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&up_to(BALANCER, &[])).apply();
    cloud.set(json!({ "load_balancer_change_seconds": 3600 }));
    cloud.api.put(Service::LoadBalancer, &path(&terraform, BALANCER), json!({ "loadbalancer": {} }));
    let hurried = up_to(LISTENER, &[(LISTENER, r#"timeouts { create = "2s" }"#)]);
    terraform.config(&hurried).apply_fails().says(&["PENDING_UPDATE", "timeouts", &terraform.id(BALANCER)]);
    assert!(!terraform.instances().contains_key(LISTENER));
}

#[test]
fn a_balancer_that_breaks_fails_a_new_listener_at_once() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&up_to(BALANCER, &[])).apply();
    cloud.break_balancer(&terraform);
    terraform.config(&up_to(LISTENER, &[])).run(&NO_REFRESH).failed().says(&["ERROR", &terraform.id(BALANCER)]);
    assert!(!terraform.instances().contains_key(LISTENER));
}

#[test]
fn a_member_is_replaced_in_a_broken_balancer_only_along_with_that() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&up_to(MEMBER, &[])).apply();
    cloud.break_balancer(&terraform);
    terraform.config(&up_to(MEMBER, &[]).replace("192.0.2.10", "192.0.2.11")).plan_fails().says(&["is in ERROR"]);
    terraform.run(&["apply", "-auto-approve", &format!("-replace={BALANCER}")]).succeeded();
    cloud.assert_balancers_match(&terraform);
}

/// Octavia refuses every write to its parts, so only a cascade can remove them.
#[test]
fn a_broken_balancer_is_destroyed_with_all_its_parts() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&everything()).apply();
    cloud.break_balancer(&terraform);
    terraform.destroy();
    cloud.assert_nothing_is_left();
}

#[test]
fn a_change_or_a_delete_that_ends_in_error_fails_at_once_and_keeps_the_state() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&up_to(BALANCER, &[])).apply();
    cloud.on("PUT /loadbalancers/", json!({ "server": "fail_action" }));
    terraform.config(&up_to(BALANCER, &[(BALANCER, r#"description = "new""#)])).apply_fails().says(&["ERROR"]);
    cloud.on("DELETE /loadbalancers/", json!({ "server": "fail_action" }));
    try_destroy(&terraform).failed().says(&["ERROR"]);
    assert_eq!(cloud.ids(Kind::LoadBalancer), [terraform.id(BALANCER)]);
    terraform.destroy();
    cloud.assert_nothing_is_left();
}

#[test]
fn a_part_of_any_kind_that_ends_in_error_is_tainted_and_replaced() {
    let cloud = Cloud::stock();
    cloud.set(json!({ "build_seconds": 0 }));
    let terraform = cloud.terraform();
    for (address, _) in PARTS {
        let failure = terraform.config(&up_to(address, &[(address, r#"tags = ["fail_build"]"#)])).apply_fails();
        assert_eq!(errors(&failure.says(&["ERROR"])), BTreeSet::from([address.to_owned()]));
        assert!(terraform.is_tainted(address));
    }
    terraform.config(&everything()).apply();
    cloud.assert_balancers_match(&terraform);
}

mod any_cloud {
    use super::*;

    #[test]
    fn a_listener_for_a_deleted_balancer_fails_at_once_and_says_so() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(&up_to(BALANCER, &[])).apply();
        let id = terraform.id(BALANCER);
        cloud.remove(Kind::LoadBalancer, &id);
        terraform.config(&up_to(LISTENER, &[])).run(&NO_REFRESH).failed().says(&[&id, "has been deleted"]);
        assert!(!terraform.instances().contains_key(LISTENER));
    }

    #[test]
    fn a_balancer_or_a_pool_that_fails_to_build_can_be_destroyed() {
        for address in [BALANCER, POOL] {
            let cloud = Cloud::any();
            let terraform = cloud.terraform();
            terraform.config(&up_to(MEMBER, &[(address, r#"tags = ["fail_build"]"#)])).apply_fails().says(&["ERROR"]);
            assert!(terraform.is_tainted(address));
            terraform.destroy();
            cloud.assert_nothing_is_left();
        }
    }

    #[test]
    fn a_port_that_another_listener_has_fails_at_once_and_that_listener_is_not_taken() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(&up_to(BALANCER, &[])).apply();
        cloud.add_foreign_listener(&terraform, 80);
        terraform.config(&up_to(LISTENER, &[])).apply_fails().says(&["80"]);
        assert!(!terraform.instances().contains_key(LISTENER));
    }
}
