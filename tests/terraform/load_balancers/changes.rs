//! A load balancer from apply to destroy, with next week's edits and other people's.

use super::*;

const SPARE: &str = "steady_lb_pool.spare";

fn redirect_to_spare(protocol: &str) -> String {
    let pool = block(SPARE, &format!("load_balancer_id = steady_load_balancer.it.id; protocol = {protocol:?}"));
    let action = "\"REDIRECT_TO_POOL\"\nredirect_pool_id = steady_lb_pool.spare.id";
    everything().replace("\"REJECT\"", action) + &pool
}

fn policies(positions: &[usize]) -> String {
    let arguments = format!(
        r#"count = {}; listener_id = steady_lb_listener.it.id; action = "REJECT"; position = {positions:?}[count.index]"#,
        positions.len()
    );
    up_to(LISTENER, &[]) + &block(POLICY, &arguments)
}

#[test]
fn another_spelling_of_a_constant_an_ip_or_a_network_changes_nothing_in_the_cloud() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    let usual = up_to(RULE, &[(LISTENER, r#"allowed_cidrs = ["192.0.2.7/32", "198.51.100.0/24"]"#)]);
    let usual = usual.replace("192.0.2.10", "2001:db8::a");
    let respellings = [
        ("\"HTTP\"", "\"http\""),
        ("REJECT", "reject"),
        ("PATH", "Path"),
        ("= 80", "= \"80\""),
        ("2001:db8::a", "2001:DB8:0::A"),
        ("7/32", "7"),
        ("100.0/24", "100.9/24"),
    ];
    terraform.config(&respellings.iter().fold(usual.clone(), |hcl, (from, to)| hcl.replace(from, to))).apply();
    terraform.assert_no_changes();
    cloud.forget_requests();
    terraform.config(&usual).apply();
    terraform.assert_no_changes();
    assert_eq!(cloud.writes(), Vec::<Value>::new());
}

#[test]
fn policies_end_in_the_positions_that_they_name_whichever_is_written_first() {
    let cloud = Cloud::stock();
    cloud.set(json!({ "build_seconds": 0 }));
    let terraform = cloud.terraform();
    for positions in [&[5, 3, 1, 4, 2][..], &[1, 2, 3, 4, 5], &[5, 4, 3, 2, 1], &[2, 3, 1]] {
        terraform.config(&policies(positions)).apply();
        let shown = (0..positions.len()).map(|index| cloud.octavia(&path(&terraform, &format!("{POLICY}[{index}]"))));
        assert_eq!(Value::from_iter(shown.map(|policy| policy["position"].clone())), json!(positions));
        terraform.assert_no_changes();
    }
}

#[test]
fn new_policies_go_before_one_that_stays_last() {
    let cloud = Cloud::stock();
    cloud.set(json!({ "build_seconds": 0 }));
    let terraform = cloud.terraform();
    let policy = |(name, position)| {
        let arguments = format!(r#"listener_id = steady_lb_listener.it.id; action = "REJECT"; position = {position}"#);
        block(&format!("steady_lb_policy.{name}"), &arguments)
    };
    for policies in [[("a", 1), ("b", 2), ("last", 3)], [("y", 1), ("x", 2), ("last", 3)]] {
        terraform.config(&(up_to(LISTENER, &[]) + &policies.map(policy).concat()));
        terraform.run(&["apply", "-auto-approve", "-parallelism=1"]).succeeded();
        terraform.assert_no_changes();
    }
}

#[test]
fn a_pool_that_a_policy_redirects_to_can_be_replaced() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&redirect_to_spare("HTTP")).apply();
    terraform.config(&redirect_to_spare("PROXY")).apply();
    assert_eq!(cloud.octavia(&path(&terraform, POLICY))["redirect_pool_id"], terraform.id(SPARE));
    cloud.assert_balancers_match(&terraform);
}

#[test]
fn a_pool_that_only_a_policy_uses_has_no_listener() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&redirect_to_spare("HTTP")).apply();
    terraform.refresh();
    assert_eq!(terraform.attributes(SPARE)["listener_id"], Value::Null);
}

#[test]
fn a_listener_on_a_new_port_and_a_member_under_a_new_name_each_take_one_apply() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&everything()).apply();
    let moved = everything().replacen("port = 80", "port = 8080", 1);
    for config in [moved.clone(), moved.replace("\"steady_lb_member\" \"it\"", "\"steady_lb_member\" \"renamed\"")] {
        terraform.config(&config).apply();
        cloud.assert_balancers_match(&terraform);
        terraform.assert_no_changes();
    }
}

#[test]
fn a_balancer_with_a_chosen_ip_is_replaced_and_a_second_one_is_refused_before_octavia_breaks_on_it() {
    let cloud = Cloud::stock();
    let (terraform, rival) = (cloud.terraform(), cloud.terraform());
    let config = up_to(LISTENER, &[(BALANCER, r#"private_ip = "10.0.0.77""#)]);
    terraform.config(&config).apply();
    terraform.run(&["apply", "-auto-approve", "-replace", BALANCER]).succeeded();
    rival.config(&config).apply_fails().says(&["`private_ip` 10.0.0.77 is in use", &terraform.id(BALANCER)]);
    assert!(!rival.instances().contains_key(BALANCER));
    cloud.assert_balancers_match(&terraform);
}

mod any_cloud {
    use super::*;

    #[test]
    fn changes_that_octavia_checks_against_the_old_values_take_one_apply() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        let config = |monitor, rule| {
            let all = up_to(RULE, &[(MONITOR, monitor), (RULE, "KIND")]);
            all.replace(
                "type = \"PATH\"\ncompare_type = \"STARTS_WITH\"\nvalue = \"/admin\"\nKIND",
                &str::replace(rule, "; ", "\n"),
            )
        };
        let monitor = r#"http_version = 1.1; domain_name = "example.com"; tags = ["Web", "b"]"#;
        terraform.config(&config(monitor, r#"type = "HEADER"; key = "X-Stage"; value = "a""#)).apply();
        let monitor = r#"http_version = 1.0; tags = ["web", "b"]"#;
        terraform.config(&config(monitor, r#"type = "SSL_CONN_HAS_CERT"; value = "True""#)).apply();
        let [monitor, rule] = [MONITOR, RULE].map(|address| cloud.octavia(&path(&terraform, address)));
        assert_eq!([&monitor["http_version"], &rule["type"]], [&json!(1.0), &json!("SSL_CONN_HAS_CERT")]);
        assert!(monitor["domain_name"].is_null() && list(&monitor["tags"]).contains(&json!("web")));
        terraform.assert_no_changes();
    }
    use crate::support::Cli;

    #[test]
    fn a_balancer_applies_plans_empty_imports_and_is_destroyed_with_terraform_and_tofu() {
        for cli in Cli::BOTH {
            let cloud = Cloud::any();
            let (maker, importer) = (Workspace::new(&cloud, cli), Workspace::new(&cloud, cli));
            let config = up_to(RULE, &[(BALANCER, "public_address = true; public_network = local.public_network")]);
            maker.config(&config).apply();
            cloud.assert_balancers_match(&maker);
            let (state, shown) = (maker.attributes(BALANCER), cloud.octavia(&path(&maker, BALANCER)));
            let address = cloud.find(Kind::Address, &text(&state["public_address_id"])).unwrap();
            assert_eq!([&state["private_ip"], &address["fixed_ip_address"]], [&shown["vip_address"]; 2]);
            assert_eq!([&state["port_id"], &address["port_id"]], [&shown["vip_port_id"]; 2]);
            assert_eq!(state["public_ip"], address["floating_ip_address"]);
            maker.assert_no_changes();

            let imports =
                PARTS.map(|(address, _)| format!("import {{\nto = {address}\nid = {:?}\n}}\n", maker.id(address)));
            importer.config(&(config + &imports.concat())).apply().says(&["7 imported, 0 added", "0 destroyed"]);
            importer.assert_no_changes();
            importer.destroy();
            cloud.assert_nothing_is_left();
            assert_eq!(cloud.find(Kind::Port, &text(&state["port_id"])), None);
        }
    }

    #[test]
    fn what_others_change_or_delete_is_planned_and_put_right() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(&everything()).apply();
        let off = json!({ "admin_state_up": false });
        cloud.change_octavia(Method::PUT, &path(&terraform, BALANCER), json!({ "loadbalancer": off }));
        cloud.change_octavia(Method::PUT, &path(&terraform, RULE), json!({ "rule": off }));
        cloud.change_octavia(Method::DELETE, &path(&terraform, POOL), Value::Null);
        let plan = [("create", MEMBER), ("create", MONITOR), ("create", POOL), ("update", RULE), ("update", BALANCER)];
        assert_eq!(terraform.plan(), plan.map(|(action, address)| format!("{action} {address}")));
        terraform.apply();
        cloud.assert_balancers_match(&terraform);
        terraform.assert_no_changes();

        cloud.remove(Kind::LoadBalancer, &terraform.id(BALANCER));
        assert_eq!(terraform.plan().iter().filter(|change| change.starts_with("create")).count(), PARTS.len());
        terraform.run(&["destroy", "-auto-approve", "-refresh=false"]).succeeded();
    }

    #[test]
    fn a_port_that_was_given_to_a_balancer_outlives_it() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        let port = block(
            "steady_port.vip",
            &format!("name = local.prefix; network_id = {:?}", cloud.network_id(&cloud.network)),
        );
        terraform
            .config(&(port.clone() + &block(BALANCER, "name = local.prefix; port_id = steady_port.vip.id")))
            .apply();
        assert_eq!(
            terraform.attributes(BALANCER)["private_ip"],
            terraform.attributes("steady_port.vip")["all_fixed_ips"][0]
        );
        terraform.assert_no_changes();
        terraform.config(&port).apply();
        assert_eq!((cloud.made(Kind::LoadBalancer).len(), cloud.made(Kind::Port).len()), (0, 1));
        terraform.destroy();
    }
}
