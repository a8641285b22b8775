//! A killed run saves nothing, however long it has worked.

use super::volumes::attached;
use super::*;

const PARTS: &str = "public_address = true; volumes = [{ size = 1 }]";

/// At the second member, so that the first is done.
fn second(method: &str, path: &str, body: &str, when: &str) -> Value {
    json!({ "method": method, "path": path, "request_body": body, "skip": 1, "hang": when })
}

fn orphans(terraform: &Workspace) -> crate::support::Output {
    terraform.steady(&["orphans", "--cloud", "sandbox", "terraform.tfstate"])
}

#[test]
fn a_roll_that_is_killed_at_any_step_goes_on_or_back_and_loses_nothing() {
    let steps = [
        second("DELETE", "os-volume_attachments", "", "after"),
        second("POST", "/servers$", "", "after"),
        second("PUT", "/floatingips/", "port_id", "after"),
        second("DELETE", "/servers/[0-9a-f-]*$", "", "before"),
        second("DELETE", "/servers/[0-9a-f-]*$", "", "after"),
    ];
    for (step, is_reverted) in steps.iter().flat_map(|step| [(step, false), (step, true)]) {
        let cloud = Cloud::stock();
        let killed = cloud.terraform();
        let [old, new] = ["old!", "new!"].map(|text| fleet(3, &format!("{PARTS}; user_data = {text:?}")));
        killed.config(&old).apply();
        let (first, ips, volumes) = (each(&killed, "id"), each(&killed, "public_ip"), attached(&cloud, &killed));
        signal_at(&cloud, killed.config(&new), "KILL", step.clone());
        cloud.advance_clock(5);

        let next = killed.elsewhere();
        orphans(&next).succeeded();
        next.config(if is_reverted { &old } else { &new }).apply();
        assert_whole(&cloud, &next, 3);
        assert_eq!((each(&next, "public_ip"), attached(&cloud, &next)), (ips, volumes));
        assert_eq!(cloud.made(Kind::Volume).len(), 3);
        if is_reverted {
            assert_eq!(each(&next, "id")[2], first[2]);
            assert!(cloud.made(Kind::Server).iter().all(|server| server["sandbox"]["user_data"] != "bmV3IQ=="));
        } else {
            assert!(each(&next, "id").iter().all(|id| !first.contains(id)));
            assert_eq!(cloud.requests(SERVER_CREATES).len(), 3, "what the killed run built is used");
        }
        next.assert_no_changes();
    }
}

#[test]
fn what_a_killed_growth_has_made_is_used_by_the_next_apply_and_deleted_by_a_destroy() {
    for (when, command) in [("before", "apply"), ("after", "apply"), ("before", "destroy"), ("after", "destroy")] {
        let cloud = Cloud::stock();
        let killed = cloud.terraform();
        let parts = format!("{PARTS}; boot_volume = {{ size = 1 }}");
        killed.config(&fleet(1, &parts)).apply();
        let hold = json!({ "method": "POST", "path": "/servers$", "times": 0, "hang": when });
        signal_at(&cloud, killed.config(&fleet(3, &parts)), "KILL", hold);

        let next = killed.elsewhere();
        next.run(&[command, "-auto-approve"]).succeeded();
        if command == "apply" {
            assert_whole(&cloud, &next, 3);
            assert_eq!(cloud.made(Kind::Volume).len(), 6);
            next.assert_no_changes();
        } else {
            cloud.assert_nothing_is_left();
        }
    }
}

#[test]
fn a_first_create_that_is_killed_while_one_member_lags_is_taken_over_whole() {
    let cloud = Cloud::stock();
    let killed = cloud.terraform();
    cloud.fault(json!({ "method": "POST", "request_body": "web-2\"", "hang": "before" }));
    let run = killed.config(&fleet(3, PUBLIC)).spawn(&["apply", "-auto-approve"]);
    let attached = || cloud.made(Kind::Address).iter().filter(|address| address["port_id"].is_string()).count();
    eventually("the others are ready", || attached() == 2);
    sleep(Duration::from_secs(1));
    run.signal("KILL");
    run.wait();
    let (servers, addresses) = (ids(&cloud, Kind::Server), ids(&cloud, Kind::Address));
    cloud.advance_clock(200);

    let next = killed.elsewhere();
    next.apply();
    assert_whole(&cloud, &next, 3);
    assert!(servers.is_subset(&ids(&cloud, Kind::Server)) && addresses == ids(&cloud, Kind::Address));
    for server in cloud.made(Kind::Server) {
        let fleets = list(&server["tags"]).into_iter().filter(|tag| text(tag).starts_with("steady:fleet:"));
        assert_eq!(Vec::from_iter(fleets), [json!(format!("steady:fleet:{}", next.id(FLEET)))]);
    }
    next.write("terraform.tfstate", "");
    assert_eq!(orphans(&next).says(&["Orphans: 6."]).code, Some(2));
}

#[test]
fn a_member_gets_its_address_back_from_a_killed_runs_successor_even_if_the_next_one_fails() {
    let cloud = Cloud::stock();
    let killed = cloud.terraform();
    killed.config(&fleet(1, PUBLIC)).apply();
    let first = each(&killed, "id");
    killed.config(&fleet(1, &format!("{PUBLIC}; user_data = \"new!\"")));
    signal_at(&cloud, &killed, "KILL", json!({ "method": "PUT", "path": "/floatingips/", "hang": "after" }));
    let next = killed.elsewhere();
    next.config(&fleet(1, &format!("{PUBLIC}; user_data = \"third!\"; metadata = {{ fail_build = \"no\" }}")));
    next.apply_fails().says(&["The old server stays"]);
    assert_whole(&cloud, &next, 1);
    assert_eq!(each(&next, "id"), first);
}

#[test]
fn addresses_that_a_killed_update_has_reserved_are_used() {
    let cloud = Cloud::stock();
    let killed = cloud.terraform();
    killed.config(&fleet(2, "")).apply();
    signal_at(&cloud, killed.config(&fleet(2, PUBLIC)), "KILL", second("POST", "/floatingips$", "", "after"));
    let (reserved, next) = (ids(&cloud, Kind::Address), killed.elsewhere());
    next.apply();
    assert_whole(&cloud, &next, 2);
    assert_eq!(ids(&cloud, Kind::Address), reserved);
}

#[test]
fn a_late_copy_of_a_members_volume_is_left_alone() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&fleet(0, PARTS)).apply();
    terraform.config(&fleet(1, PARTS)).apply();
    cloud.advance_clock(3000);
    let restored = json!({ "volume": { "size": 1, "metadata": cloud.made(Kind::Volume)[0]["metadata"] } });
    let restored = text(&cloud.api.post(Service::Volume, "/volumes", restored)["volume"]["id"]);
    terraform.config(&fleet(1, &format!("{PARTS}; user_data = \"new!\""))).apply();
    terraform.assert_no_changes();
    terraform.destroy();
    assert_eq!(ids(&cloud, Kind::Volume), [restored].into());
}
