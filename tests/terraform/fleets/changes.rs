//! Growing, shrinking, repairs and changes in place.

use super::*;

#[test]
fn all_members_build_at_once_and_share_their_polls_and_lookups() {
    let cloud = Cloud::sandbox_with(|options| options.build_seconds = 600.0);
    let terraform = cloud.terraform();
    let run = terraform.config(&fleet(40, "")).spawn(&["apply", "-auto-approve"]);
    eventually("all are building", || cloud.made(Kind::Server).len() == 40);
    cloud.advance_clock(601);
    run.wait().succeeded();
    assert_whole(&cloud, &terraform, 40);
    assert!(cloud.requests("GET .*/(flavors|images)").len() < 10);

    cloud.forget_requests();
    terraform.assert_no_changes();
    assert!(cloud.requests(".").len() < 25, "{:?}", cloud.requests("."));
}

#[test]
fn the_plan_warns_of_a_quota_that_the_members_or_the_surge_would_pass() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    cloud.set(json!({ "server_quota": 3 }));
    let plan = |config: String| terraform.config(&config).run(&["plan", "-json"]).succeeded();
    plan(fleet(5, "")).says(&["does not fit", "at least 5 more"]);
    terraform.config(&fleet(3, "")).apply().never_says(&["does not fit"]);
    plan(fleet(3, "user_data = \"new!\"")).says(&["does not fit", "at least 1 more"]);
    plan(fleet(2, "user_data = \"new!\"")).never_says(&["does not fit"]);

    let no_surge = fleet(3, "user_data = \"new!\"; rollout {; max_surge = 0; max_unavailable = 1; }");
    terraform.config(&no_surge).apply().never_says(&["does not fit"]);
    assert_whole(&cloud, &terraform, 3);
}

#[test]
fn every_argument_that_replaces_a_server_reaches_the_successor() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    let around = "resource \"steady_key_pair\" \"it\" {\nname = \"it\"\ngenerate = true\n}\n\
                  resource \"steady_server_group\" \"it\" {\nname = \"it\"\npolicy = \"soft-anti-affinity\"\n}\n";
    terraform.write("around.tf", around).config(&fleet(1, "")).apply();
    let mut lines = Vec::new();
    for (line, shown) in [
        ("key_pair = steady_key_pair.it.name", "\"key_name\":\"it\""),
        ("server_group = steady_server_group.it.id", "scheduler_hints"),
        ("config_drive = true", "\"config_drive\":true"),
        ("user_data_wo = \"secret!\"; user_data_wo_version = 1", "user_data"),
        ("boot_volume = { size = 1 }", "\"source_type\":\"volume\""),
    ] {
        let before = each(&terraform, "id");
        lines.push(line);
        // The sandbox refuses a create that lacks it.
        cloud.fault(json!([
            { "method": "POST", "path": "/servers$", "request_body": shown, "delay": { "ms": 0 } },
            { "method": "POST", "path": "/servers$", "reply": { "status": 400 } },
        ]));
        terraform.config(&fleet(1, &lines.join("; "))).apply();
        cloud.calm();
        assert_ne!(each(&terraform, "id"), before, "{line}");
    }
    assert!(!terraform.read("terraform.tfstate").contains("secret!"));
    terraform.assert_no_changes();
    terraform.destroy();
    cloud.assert_nothing_is_left();
}

#[test]
fn members_take_the_zones_in_turn() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    let zones = fleet(3, "availability_zones = [\"nova\", \"nowhere\"]");
    terraform.config(&zones).plan_fails().says(&["nowhere"]);
    terraform.config(&zones.replace("size = 3", "size = 1")).apply();
    assert_eq!(server(&cloud, &each(&terraform, "id")[0])["OS-EXT-AZ:availability_zone"], "nova");
    terraform.assert_no_changes();
}

#[test]
fn values_that_are_known_only_at_apply_replace_nothing_if_they_stay() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    let config = |round: u8| {
        let late = format!(
            "resource \"terraform_data\" \"late\" {{\ninput = {{ size = 2, text = \"a!\" }}\ntriggers_replace = {round}\n}}\n"
        );
        late + &fleet(
            2,
            "user_data = terraform_data.late.output.text; metadata = { a = terraform_data.late.output.text }",
        )
    };
    terraform.config(&config(1).replace("size = 2\n", "size = terraform_data.late.output.size\n")).apply();
    let before = each(&terraform, "id");
    terraform.config(&config(2)).apply();
    assert_eq!(each(&terraform, "id"), before);
    terraform.assert_no_changes();
}

#[test]
fn a_large_fleet_shares_the_reads_of_its_addresses() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&fleet(60, PUBLIC)).apply();
    // Each address is read at least four times.
    let reads = cloud.requests("GET .*/floatingips").len();
    assert!(reads < 3 * 60, "{reads} reads");
    assert_whole(&cloud, &terraform, 60);
}

mod any_cloud {
    use super::*;

    #[test]
    fn a_fleet_grows_shrinks_from_the_top_and_makes_a_deleted_member_again_with_its_ip() {
        let cloud = Cloud::any();
        let terraform = cloud.tofu();
        terraform.config(&fleet(2, PUBLIC)).apply();
        let first = each(&terraform, "id");

        terraform.config(&fleet(4, PUBLIC));
        let new = "id private_ip public_ip status";
        assert_eq!(unknown_in_plan(&terraform), ["", "", new, new]);
        terraform.apply();
        assert_whole(&cloud, &terraform, 4);
        let (grown, ips) = (each(&terraform, "id"), each(&terraform, "public_ip"));
        assert_eq!(grown[..2], first);

        cloud.remove(Kind::Server, &grown[1]);
        terraform.config(&fleet(3, PUBLIC));
        assert_eq!(unknown_in_plan(&terraform), ["", "id private_ip status", ""]);
        terraform.apply();
        assert_whole(&cloud, &terraform, 3);
        assert_eq!(each(&terraform, "public_ip"), ips[..3]);
        assert_eq!([0, 2].map(|index| each(&terraform, "id")[index] == grown[index]), [true; 2]);
        terraform.assert_no_changes();

        terraform.config(&fleet(0, PUBLIC)).apply();
        cloud.assert_nothing_is_left();
        terraform.assert_no_changes();
    }

    #[test]
    fn what_a_server_changes_in_place_every_member_does_and_drift_is_undone_on_one() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.write("group.tf", "resource \"steady_security_group\" \"it\" { name = local.prefix }");
        terraform.config(&fleet(2, "")).apply();
        let before = each(&terraform, "id");

        let changed = "name = \"${local.prefix}-new\"; description = \"new\"; metadata = { a = \"1\" }; tags = [\"new\"]; \
                       security_groups = [steady_security_group.it.id]; public_address = true";
        terraform.config(&fleet(2, changed)).apply();
        assert_whole(&cloud, &terraform, 2);
        assert_eq!(each(&terraform, "id"), before);
        for shown in before.iter().map(|id| server(&cloud, id)) {
            assert_eq!([&shown["description"], &shown["metadata"]], [&json!("new"), &json!({ "a": "1" })]);
            assert!(list(&shown["tags"]).contains(&json!("new")));
            assert_eq!(shown["security_groups"], json!([{ "name": cloud.prefix }]));
        }

        cloud.api.put(Service::Compute, &format!("/servers/{}/metadata", before[1]), json!({ "metadata": {} }));
        assert_eq!(unknown_in_plan(&terraform), ["", "status"]);
        terraform.apply().says(&["Members differ", &cloud.name("new-1"), "`metadata`"]);
        assert_eq!(server(&cloud, &before[1])["metadata"], json!({ "a": "1" }));

        terraform.config(&fleet(2, "power_state = \"stopped\"")).apply();
        assert!(before.iter().all(|id| server(&cloud, id)["status"] == "SHUTOFF"));
        assert!(cloud.made(Kind::Address).is_empty());
        terraform.assert_no_changes();
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }
}
