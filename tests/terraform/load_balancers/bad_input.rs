//! People's mistakes get an error that names the argument, before anything is billed.

use super::*;

/// A part, the arguments that replace or join its usual ones, and the words that its error has.
const MISTAKES: [(&str, &str, &str); 27] = [
    (BALANCER, "network_id = null", "`subnet_id`"),
    (BALANCER, r#"network_id = "private""#, "not a name"),
    (BALANCER, r#"private_ip = "10.0.0.300""#, "`private_ip`"),
    (BALANCER, r#"tags = ["web", "Web"]"#, "letter case"),
    (BALANCER, r#"tags = ["steady:unfinished"]"#, "`tags`"),
    (BALANCER, r#"name = format("%256s", "a")"#, "255"),
    (LISTENER, "port = 65536", "`port`"),
    (LISTENER, "port = 80.5", "`port`"),
    (LISTENER, r#"protocol = "FTP""#, "TERMINATED_HTTPS"),
    (LISTENER, r#"protocol = "TERMINATED_HTTPS""#, "`default_tls_container_ref`"),
    (LISTENER, r#"protocol = "TCP"; insert_headers = { X-Forwarded-For = "true" }"#, "`insert_headers`"),
    (LISTENER, r#"allowed_cidrs = ["10.0.0.0/33"]"#, "`allowed_cidrs`"),
    (POOL, "listener_id = null", "`load_balancer_id`"),
    (POOL, r#"algorithm = "RANDOM""#, "ROUND_ROBIN"),
    (POOL, r#"session_persistence = "APP_COOKIE""#, "`cookie_name`"),
    (MEMBER, r#"address = "web.example.com""#, "`address`"),
    (MEMBER, r#"address = "192.0.2.1/32""#, "`address`"),
    (MEMBER, r#"pool_id = "../loadbalancers""#, "`pool_id`"),
    (MEMBER, "weight = 257", "256"),
    (MONITOR, r#"type = "TCP"; url_path = "/""#, "`url_path`"),
    (MONITOR, r#"url_path = "health""#, "slash"),
    (MONITOR, r#"expected_codes = "2xx""#, "200-204"),
    (MONITOR, r#"domain_name = "example.com""#, "http_version"),
    (POLICY, r#"action = "REDIRECT_TO_URL""#, "`redirect_url`"),
    (POLICY, r#"redirect_url = "https://example.com""#, "REDIRECT_TO_URL"),
    (RULE, r#"type = "HEADER""#, "`key`"),
    (RULE, r#"value = """#, "`value`"),
];

#[test]
fn a_mistake_in_any_part_is_refused_by_validate() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    let name = |argument: &str| argument.split(' ').next().unwrap().to_owned();
    for (index, (address, wrong, _)) in MISTAKES.into_iter().enumerate() {
        let usual = PARTS.iter().find(|part| part.0 == address).unwrap().1.split("; ");
        let kept = usual.filter(|argument| wrong.split("; ").all(|other| name(other) != name(argument)));
        let arguments = Vec::from_iter(kept.chain([wrong])).join("; ");
        terraform.write(&format!("{index}.tf"), &block(&format!("{address}{index}"), &arguments));
    }
    let report = terraform.config(&everything()).run(&["validate", "-json"]).failed().json();
    for (index, (address, wrong, words)) in MISTAKES.into_iter().enumerate() {
        let mut own = list(&report["diagnostics"]);
        own.retain(|error| error["range"]["filename"] == format!("{index}.tf"));
        assert!(own.iter().any(|error| text(&error["detail"]).contains(words)), "{address} with {wrong} gave {own:#?}");
    }
}

#[test]
fn a_cloud_without_octavia_is_found_out_by_the_plan() {
    let cloud = Cloud::stock();
    cloud.set(json!({ "services_off": ["load-balancer"] }));
    let terraform = cloud.terraform();
    terraform.config(&everything()).plan_fails().says(&["Octavia"]);
    terraform.write("empty", "").steady(&["orphans", "--cloud", "sandbox", "empty"]).succeeded();
}

#[test]
fn a_parent_that_does_not_exist_is_named_and_leaves_no_pending_record() {
    let cloud = Cloud::stock();
    let (terraform, missing) = (cloud.terraform(), uuid::Uuid::new_v4().to_string());
    let parent = regex::Regex::new(r"steady_\w+\.it\.id").unwrap();
    let parts =
        PARTS[1..].iter().map(|(address, usual)| block(address, &parent.replace(usual, format!("{missing:?}"))));
    let errors = terraform.config(&String::from_iter(parts)).apply_fails().diagnostics("error");
    assert_eq!(errors.iter().filter(|error| text(&error["detail"]).contains(&missing)).count(), 6, "{errors:#?}");
    assert!(terraform.instances().is_empty());
}

#[test]
fn what_only_octavia_can_refuse_fails_with_its_words_and_leaves_nothing() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    let unknown = up_to(BALANCER, &[(BALANCER, r#"provider_name = "amphora"; public_address = true"#)]);
    terraform.config(&unknown).apply_fails().says(&["Provider 'amphora' is not enabled."]);
    cloud.assert_nothing_is_left();

    let pool = block(POOL, r#"listener_id = steady_lb_listener.it.id; protocol = "UDP""#);
    terraform.config(&(up_to(LISTENER, &[]) + &pool)).apply_fails().says(&["The pool protocol 'UDP' is invalid"]);
    cloud.assert_balancers_match(&terraform);
}
