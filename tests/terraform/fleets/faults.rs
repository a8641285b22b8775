//! Failed builds, lost replies and Ctrl-C.

use super::*;

#[test]
fn a_member_that_fails_in_the_first_create_is_tried_again_and_then_untaint_keeps_the_rest() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    let fail = |times| json!({ "method": "POST", "request_body": "web-1\"", "times": times, "server": "fail_build" });
    cloud.fault(fail(1));
    terraform.config(&fleet(3, PUBLIC)).apply();
    assert_whole(&cloud, &terraform, 3);
    terraform.destroy();

    cloud.fault(fail(2));
    terraform.apply_fails().says(&[&cloud.name("web-1"), "2 of its 3 members are healthy", "terraform untaint"]);
    terraform.refresh();
    assert_eq!(each(&terraform, "status"), ["ACTIVE", "ERROR", "ACTIVE"]);
    terraform.run(&["untaint", FLEET]).succeeded();
    let ips = each(&terraform, "public_ip");
    assert_eq!(unknown_in_plan(&terraform), ["", "id private_ip status", ""]);
    terraform.apply();
    assert_whole(&cloud, &terraform, 3);
    assert_eq!(each(&terraform, "public_ip"), ips);
    terraform.assert_no_changes();
}

#[test]
fn lost_replies_in_a_create_a_growth_and_a_roll_double_nothing() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    let lose = |path| json!({ "method": "POST", "path": path, "times": 0, "drop": "after" });
    cloud.fault(["/servers$", "/floatingips$", "/volumes$"].map(lose).into());
    let parts = format!("{PUBLIC}; volumes = [{{ size = 1 }}]");
    for (size, more) in [(1, parts.clone()), (2, parts.clone()), (2, parts + "; user_data = \"new!\"")] {
        terraform.config(&fleet(size, &more)).apply();
        assert_whole(&cloud, &terraform, size);
        assert_eq!(cloud.made(Kind::Volume).len(), size);
    }
    assert_eq!(cloud.requests(SERVER_CREATES).len(), 4);
}

#[test]
fn after_ctrl_c_in_a_roll_the_next_apply_uses_the_successor_that_was_building() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&fleet(2, PUBLIC)).apply();
    terraform.config(&fleet(2, &format!("{PUBLIC}; user_data = \"new!\"")));
    signal_at(&cloud, &terraform, "INT", json!({ "method": "POST", "path": "/servers$", "hang": "after" }));
    terraform.apply();
    assert_whole(&cloud, &terraform, 2);
    assert_eq!(cloud.requests(SERVER_CREATES).len(), 2);
}

#[test]
fn a_locked_member_stops_a_destroy_and_stays_in_the_state_with_its_address() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&fleet(3, PUBLIC)).apply();
    let action = format!("/servers/{}/action", each(&terraform, "id")[1]);
    cloud.api.post(Service::Compute, &action, json!({ "lock": null }));
    terraform.run(&["destroy", "-auto-approve", "-json"]).failed().says(&[&cloud.name("web-1"), "locked"]);
    assert_eq!([Kind::Server, Kind::Address].map(|kind| cloud.made(kind).len()), [1, 1]);
    cloud.api.post(Service::Compute, &action, json!({ "unlock": null }));
    terraform.destroy();
    cloud.assert_nothing_is_left();
}
