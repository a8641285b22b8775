//! Members that wait together share one lock, and harm neither each other nor anyone else's.

use super::*;

/// A pool with members at these last octets, each with more arguments.
fn pool_with(hosts: impl IntoIterator<Item = u8>, more: &str) -> String {
    let hosts = json!(Vec::from_iter(hosts.into_iter().map(|host| host.to_string())));
    let arguments = r#"pool_id = steady_lb_pool.it.id; address = "192.0.2.${each.key}"; port = 80"#;
    up_to(POOL, &[]) + &block(MEMBER, &format!("for_each = toset({hosts}); {arguments}; {more}"))
}

fn member(host: u8) -> String {
    format!("{MEMBER}[\"{host}\"]")
}

fn member_writes(cloud: &Cloud) -> Vec<Value> {
    let mut writes = cloud.requests("^(POST|PUT|DELETE) .*/members");
    writes.retain(|write| write["status"] != 409);
    writes
}

#[test]
fn ten_members_are_added_under_a_few_locks() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&pool_with([], "")).apply();
    cloud.set(json!({ "load_balancer_change_seconds": 1 }));
    terraform.config(&pool_with(1..=10, "weight = each.key")).apply();
    assert!(member_writes(&cloud).len() <= 5, "{:#?}", member_writes(&cloud));
    cloud.assert_balancers_match(&terraform);
    for host in 1..=10 {
        let shown = cloud.octavia(&path(&terraform, &member(host)));
        assert_eq!((&shown["address"], &shown["weight"]), (&json!(format!("192.0.2.{host}")), &json!(host)));
    }
}

#[test]
fn a_batch_whose_reply_is_lost_or_is_a_503_doubles_and_loses_nothing() {
    for fault in [
        json!({ "drop": "before" }),
        json!({ "drop": "after" }),
        json!({ "reply": { "status": 503, "when": "after" } }),
    ] {
        let cloud = Cloud::stock();
        cloud.on(r"PUT /members\?", fault.clone());
        let terraform = cloud.terraform();
        let first = terraform.config(&pool_with(1..=6, "")).try_apply();
        assert!(first.code == Some(0) || fault["reply"].is_object(), "{first}");
        assert!(member_writes(&cloud).iter().any(|write| write["fault"].is_string()));
        terraform.apply();
        cloud.assert_balancers_match(&terraform);
    }
}

#[test]
fn members_past_the_quota_fail_and_the_others_are_made() {
    let cloud = Cloud::stock();
    cloud.set(json!({ "load_balancer_quotas": { "member": 3 } }));
    let terraform = cloud.terraform();
    let failure = terraform.config(&pool_with(1..=5, "")).apply_fails().says(&["Quota has been met"]);
    assert_eq!(errors(&failure).len(), 2);
    cloud.assert_balancers_match(&terraform);
}

#[test]
fn a_plan_of_many_members_reads_them_from_a_few_pages() {
    let cloud = Cloud::stock();
    cloud.set(json!({ "build_seconds": 0, "page_size": 25 }));
    let terraform = cloud.terraform();
    terraform.config(&pool_with(1..=60, "")).apply();
    cloud.change_octavia(Method::PUT, &path(&terraform, &member(7)), json!({ "member": { "weight": 9 } }));
    cloud.change_octavia(Method::DELETE, &path(&terraform, &member(8)), Value::Null);
    cloud.forget_requests();
    assert_eq!(terraform.plan(), [format!("update {}", member(7)), format!("create {}", member(8))]);
    assert!(cloud.requests("/members").len() <= 20, "{:#?}", cloud.requests("/members"));
}

#[test]
fn a_member_on_a_subnet_that_the_balancer_has_yet_to_reach_is_in_no_batch() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&up_to(MEMBER, &[])).apply();
    let far = r#"count = 3; pool_id = steady_lb_pool.it.id; subnet_id = steady_subnet.far.id; address = "10.9.0.${count.index + 5}"; port = 80"#;
    let subnet = block("steady_network.far", r#"name = "far""#)
        + &block("steady_subnet.far", r#"network_id = steady_network.far.id; cidr = "10.9.0.0/24""#);
    cloud.forget_requests();
    terraform.config(&(up_to(MEMBER, &[]) + &subnet + &block("steady_lb_member.far", far))).apply();
    assert_eq!(cloud.requests("^(POST|PUT) .*/members")[0]["method"], "POST");
    cloud.assert_balancers_match(&terraform);
}

mod any_cloud {
    use super::*;

    #[test]
    fn members_come_change_and_go_beside_one_that_is_not_steadys_and_never_touch_it() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(&pool_with([], "")).apply();
        let foreign = cloud.add_foreign_member(&terraform, "192.0.2.3");
        let before = cloud.octavia(&foreign);

        // A batch would overwrite the member that has the same address and port.
        let failure = terraform.config(&pool_with(1..=5, "")).apply_fails().says(&["192.0.2.3"]);
        assert_eq!(errors(&failure), BTreeSet::from([member(3)]));
        terraform.config(&pool_with([1, 2, 4, 5], "weight = 2")).apply();
        terraform.config(&pool_with([], "")).apply();
        assert_eq!(cloud.octavia(&(path(&terraform, POOL) + "/members")), json!([before]));
    }

    #[test]
    fn a_member_that_is_refused_or_fails_to_build_or_repeats_another_fails_alone() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        let mistakes = format!(
            r#"subnet_id = each.key == "2" ? "{}" : null; name = each.key == "4" ? "fail_build" : null"#,
            uuid::Uuid::new_v4()
        );
        let twins = r#"count = 2; pool_id = steady_lb_pool.it.id; address = "192.0.2.50"; port = 80"#;
        let failure =
            terraform.config(&(pool_with(1..=6, &mistakes) + &block("steady_lb_member.twin", twins))).apply_fails();
        let (twins, others): (Vec<_>, Vec<_>) = errors(&failure).into_iter().partition(|error| error.contains("twin"));
        assert_eq!((twins.len(), others), (1, vec![member(2), member(4)]), "{failure}");
        assert!(terraform.is_tainted(&member(4)) && !terraform.instances().contains_key(&member(2)));

        terraform.config(&pool_with(1..=6, "")).apply();
        cloud.assert_balancers_match(&terraform);
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }
}
