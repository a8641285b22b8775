//! A plan is held against the project's quotas.

use serde_json::json;

use crate::day_two::{instant, server, web};
use crate::support::{Cloud, Kind, Output, Workspace, text};

const ASKED: &str = "GET .*/(limits|quotas/.*)$";

/// The details of the plan's warnings about quota.
fn warnings(terraform: &Workspace, hcl: &str) -> Vec<String> {
    quota_warnings(&terraform.config(hcl).run(&["plan", "-json"]).succeeded())
}

fn quota_warnings(output: &Output) -> Vec<String> {
    let all = output.diagnostics("warning").into_iter().filter(|warning| text(&warning["summary"]).contains("quota"));
    all.map(|warning| text(&warning["detail"])).collect()
}

#[test]
fn a_plan_warns_once_with_the_limit_the_use_and_the_need_after_one_request_for_each_service() {
    let cloud = instant();
    let terraform = cloud.terraform();
    let standing = server("standing", "");
    terraform.config(&standing).apply();
    cloud.set(json!({ "server_quota": 3, "address_quota": 4, "quotas": { "cores": 100, "gigabytes": 10 } }));
    cloud.forget_requests();
    let found =
        warnings(&terraform, &(standing.clone() + &web("count = 5\npublic_address = true\nvolumes = [{ size = 3 }]")));
    let [warning] = &found[..] else { panic!("{found:?}") };
    for line in [
        "servers: the limit is 3, the project uses 1, and the plan needs at least 5 more",
        "addresses: the limit is 4, the project uses 0, and the plan needs at least 5 more",
        "gigabytes: the limit is 10, the project uses 0, and the plan needs at least 15 more",
    ] {
        assert!(warning.contains(line), "{warning}");
    }
    assert!(!warning.contains("cores"), "{warning}");
    assert_eq!(cloud.requests(ASKED).len(), 3);

    cloud.forget_requests();
    terraform.config(&standing).assert_no_changes();
    assert_eq!(cloud.requests(ASKED).len(), 0);
}

#[test]
fn what_the_plan_destroys_makes_room_and_an_apply_that_fills_the_quota_is_not_warned_of() {
    let cloud = instant();
    cloud.set(json!({ "server_quota": 12, "address_quota": 1 }));
    let terraform = cloud.terraform();
    let address = "resource \"steady_address\" \"spare\" {}\n";
    assert_eq!(quota_warnings(&terraform.config(&(web("count = 12") + address)).apply()), [""; 0]);
    assert_eq!(warnings(&terraform, &(server("other", "count = 12") + address)), [""; 0]);
    assert_eq!(warnings(&terraform, &(web("count = 12\nuser_data = \"new\"") + address)), [""; 0]);
    terraform.run(&["taint", "steady_address.spare"]).succeeded();
    assert_eq!(warnings(&terraform, &(web("count = 12") + address)), [""; 0]);
    assert_eq!(warnings(&terraform, &(server("other", "count = 13") + address)).len(), 1);
}

#[test]
fn a_replacement_that_cannot_fit_is_refused_while_the_old_server_stands() {
    let cloud = instant();
    let terraform = cloud.terraform();
    let kept = "boot_volume = { size = 4, delete_on_termination = false }";
    terraform.config(&(web(kept) + &server("spare", ""))).apply();
    cloud.set(json!({ "quotas": { "cores": 2 } }));
    let bigger = web(&format!("{kept}\nflavor = \"m1.medium\"\nuser_data = \"new\""));
    let refused = terraform.config(&(bigger.clone() + &server("spare", ""))).apply_fails();
    refused.says(&[
        "even after the old object has gone",
        "cores: the limit is 2, the project uses 2, and the plan needs at least 1 more",
    ]);
    assert_eq!(cloud.made(Kind::Server).len(), 2);
    assert_eq!(warnings(&terraform, &bigger), [""; 0]);
    terraform.run(&["plan", "-refresh=false"]).succeeded();

    // The old boot volume stays, so it frees nothing.
    cloud.set(json!({ "quotas": { "gigabytes": 7 } }));
    terraform.plan_fails().says(&["gigabytes: the limit is 7, the project uses 4"]);
}

#[test]
fn a_server_that_shrinks_in_place_makes_room_for_a_replacement() {
    let cloud = instant();
    let (terraform, medium) = (cloud.terraform(), "flavor = \"m1.medium\"");
    terraform.config(&(web("") + &server("other", medium))).apply();
    cloud.set(json!({ "quotas": { "cores": 3 } }));
    assert_eq!(warnings(&terraform, &(web(&format!("{medium}\nuser_data = \"new\"")) + &server("other", ""))), [""; 0]);
}

#[test]
fn a_replacement_that_takes_the_room_of_a_new_server_is_warned_of() {
    let cloud = instant();
    let terraform = cloud.terraform();
    terraform.config(&web("")).apply();
    cloud.set(json!({ "quotas": { "cores": 2 } }));
    let bigger = web("flavor = \"m1.medium\"\nuser_data = \"new\"\ndepends_on = [steady_server.other]");
    assert_eq!(warnings(&terraform, &(bigger + &server("other", ""))).len(), 1);
}

#[test]
fn growth_in_place_and_neutrons_objects_count_too() {
    let cloud = instant();
    let terraform = cloud.terraform();
    terraform.config(&web("")).apply();
    cloud.set(json!({ "quotas": { "ram": 1024, "security_group": 1, "security_group_rule": 5 } }));
    let group = "resource \"steady_security_group\" \"it\" { name = \"it\" }";
    let found = warnings(&terraform, &(web("flavor = \"m1.small\"") + group)).concat();
    for line in ["ram: the limit is 1024 MiB", "at least 1536 MiB more", "security_groups: ", "security_group_rules: "]
    {
        assert!(found.contains(line), "{found}");
    }
}

#[test]
fn quotas_that_are_hidden_or_out_of_order_change_nothing() {
    let cloud = instant();
    cloud.set(json!({ "server_quota": 0, "forbidden_to_members": ["quotas"] }));
    assert_eq!(warnings(&cloud.terraform(), &web("")), [""; 0]);
    cloud.set(json!({ "forbidden_to_members": [] }));
    cloud.fault(json!({ "path": "/limits", "times": 0, "reply": { "status": 503 } }));
    cloud.forget_requests();
    assert_eq!(warnings(&cloud.terraform(), &web("")), [""; 0]);
    assert_eq!(cloud.requests("GET .*/limits").len(), 1);
}

mod any_cloud {
    use super::*;
    use crate::support::{Operator, Service};

    #[test]
    fn a_plan_over_the_clouds_own_quota_says_so_before_anything_is_made() {
        let cloud = Cloud::any();
        if !cloud.is_real() {
            cloud.set(json!({ "quotas": { "gigabytes": 100 } }));
        }
        let limit = cloud.api.get(Service::Volume, "/limits")["limits"]["absolute"]["maxTotalVolumeGigabytes"].take();
        let hcl = format!("resource \"steady_volume\" \"big\" {{\ncount = 2\nname = local.prefix\nsize = {limit}\n}}");
        let found = warnings(&cloud.terraform(), &hcl);
        assert!(found.len() == 1 && found[0].contains(&format!("gigabytes: the limit is {limit},")), "{found:?}");
        cloud.assert_nothing_is_left();
    }

    /// It lowers the project's quota, so it must run alone: add `--ignored` to its name.
    #[test]
    #[ignore = "changes the project's quota"]
    fn a_replacement_is_refused_after_the_quota_was_lowered() {
        let (operator, cloud) = Operator::with_any_cloud();
        let terraform = cloud.terraform();
        terraform.config(&web("")).apply();
        operator.with_server_quota(&cloud, 0, || {
            terraform.config(&web("user_data = \"new\"")).apply_fails().says(&["servers: the limit is 0"]);
        });
        assert_eq!(cloud.made(Kind::Server).len(), 1);
    }
}
