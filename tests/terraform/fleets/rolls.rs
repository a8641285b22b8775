//! Replacing and restarting members, a few at a time.

use super::*;

const NEW: &str = "user_data = \"new!\"";

#[test]
fn a_roll_keeps_within_its_limits() {
    for (rollout, fewest, most) in
        [("max_surge = \"50%\"", 6, 9), ("max_surge = 0; max_unavailable = 2", 4, 6), ("max_unavailable = 2", 4, 7)]
    {
        let cloud = Cloud::sandbox_with(|options| options.build_seconds = 1.0);
        let terraform = cloud.terraform();
        terraform.config(&fleet(6, PUBLIC)).apply();
        let (before, ips) = (ids(&cloud, Kind::Server), each(&terraform, "public_ip"));
        terraform.config(&fleet(6, &format!("{PUBLIC}; {NEW}; rollout {{; {rollout}; }}")));
        assert_eq!(extremes(&cloud, || drop(terraform.apply())), (fewest, most), "{rollout}");
        assert_whole(&cloud, &terraform, 6);
        assert!(before.is_disjoint(&ids(&cloud, Kind::Server)));
        assert_eq!(each(&terraform, "public_ip"), ips);
    }
}

#[test]
fn a_roll_that_fails_midway_goes_on_from_there_or_back() {
    for is_reverted in [false, true] {
        let cloud = Cloud::stock();
        let terraform = cloud.terraform();
        terraform.config(&fleet(4, PUBLIC)).apply();
        let (before, ips) = (each(&terraform, "id"), each(&terraform, "public_ip"));
        cloud.fault(json!({ "method": "POST", "path": "/servers$", "skip": 2, "server": "fail_build" }));
        let failed = terraform.config(&fleet(4, &format!("{PUBLIC}; {NEW}"))).apply_fails();
        failed.says(&[
            &cloud.name("web-2"),
            "No valid host",
            "The old server stays",
            "not touched",
            &cloud.name("web-3"),
        ]);
        assert_whole(&cloud, &terraform, 4);
        assert!(!terraform.is_tainted(FLEET));
        assert_eq!(each(&terraform, "id")[2..], before[2..]);

        let (rolls, mut expected) = ("id private_ip status", [""; 4]);
        if is_reverted {
            terraform.config(&fleet(4, PUBLIC));
        }
        expected[if is_reverted { 0..2 } else { 2..4 }].fill(rolls);
        assert_eq!(unknown_in_plan(&terraform), expected);
        terraform.apply();
        assert_whole(&cloud, &terraform, 4);
        assert_eq!(each(&terraform, "public_ip"), ips);
        terraform.assert_no_changes();
    }
}

#[test]
fn the_time_limit_is_for_each_member_and_one_that_passes_it_costs_no_server() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&fleet(6, "")).apply();
    cloud.set(json!({ "build_seconds": 2, "delete_seconds": 0 }));
    let timeouts = "timeouts {; create = \"9s\"; update = \"9s\"; }";
    terraform.config(&fleet(6, &format!("{NEW}; {timeouts}"))).apply();

    let before = each(&terraform, "id");
    cloud.set(json!({ "build_seconds": 600 }));
    terraform.config(&fleet(6, "timeouts { create = \"1s\" }")).apply_fails().says(&["timeouts { create"]);
    assert_whole(&cloud, &terraform, 6);
    assert_eq!(each(&terraform, "id"), before);
}

mod any_cloud {
    use super::*;

    #[test]
    fn a_new_flavor_replaces_members_unless_one_may_be_down_for_a_resize() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(&fleet(2, "")).apply();
        let first = each(&terraform, "id");
        terraform.config(&fleet(2, "flavor = local.bigger_flavor; rollout { max_unavailable = 1 }"));
        assert!(extremes(&cloud, || drop(terraform.apply())).0 >= 1);
        assert_eq!(each(&terraform, "id"), first);
        assert!(first.iter().all(|id| server(&cloud, id)["flavor"]["original_name"] == cloud.bigger_flavor));

        terraform.config(&fleet(2, ""));
        assert_eq!(extremes(&cloud, || drop(terraform.apply())), (2, 3));
        assert!(each(&terraform, "id").iter().all(|id| server(&cloud, id)["flavor"]["original_name"] == cloud.flavor));
        terraform.assert_no_changes();
    }
}
