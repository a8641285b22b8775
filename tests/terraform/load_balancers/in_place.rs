//! Every argument that changes in place reaches Octavia, and can be taken back.

use super::*;

/// An argument, the JSON pointer to its field if that has another name, and its values in rounds 0 and 1.
type Argument = (&'static str, Option<&'static str>, [Value; 2]);

/// The test checks the first three in Neutron. Only an admin may make a QoS policy.
const OF_THE_PORT: [&str; 4] = ["public_address", "public_network", "security_group_ids", "qos_policy_id"];

fn set(argument: &'static str, value: impl Into<Value>) -> Argument {
    (argument, None, [Value::Null, value.into()])
}

fn swap(argument: &'static str, old: impl Into<Value>, new: impl Into<Value>) -> Argument {
    (argument, None, [old.into(), new.into()])
}

fn labels(names: &[&'static str]) -> Vec<Argument> {
    let texts = names.iter().map(|name| set(name, "new \"é\" & 100%"));
    texts.chain([set("tags", ["a b", "New"]), swap("admin_state_up", true, false)]).collect()
}

fn id_of(address: &str) -> String {
    format!("${{{address}.id}}")
}

/// Each resource, with the arguments that stay and those that change.
fn resources(cloud_checks_certificates: bool) -> Vec<(&'static str, Value, Vec<Argument>)> {
    let described = || labels(&["name", "description"]);
    let secret = |name: &str| format!("https://keys.example/v1/secrets/{name}");
    let tls = vec![
        swap("tls_ciphers", "TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384"),
        swap("tls_versions", ["TLSv1.3"], ["TLSv1.2", "TLSv1.3"]),
        swap("alpn_protocols", ["h2", "http/1.1"], ["http/1.1", "h2"]),
    ];
    let listener = vec![
        swap("connection_limit", -1, 100),
        set("allowed_cidrs", ["192.0.2.0/24"]),
        set("insert_headers", json!({ "X-Forwarded-For": "true" })),
        swap("timeout_client_data", 1000, 0),
        swap("timeout_member_connect", 1000, 2000),
        swap("timeout_member_data", 1000, 3000),
        swap("timeout_tcp_inspect", 0, 4000),
        swap("default_pool_id", id_of(POOL), id_of("steady_lb_pool.tls")),
    ];
    let terminating = vec![
        swap("default_tls_container_ref", secret("old"), secret("new")),
        set("sni_container_refs", [secret("more")]),
        swap("client_authentication", "NONE", "MANDATORY"),
        set("client_ca_tls_container_ref", secret("ca")),
        set("client_crl_container_ref", secret("crl")),
        set("hsts_max_age", 0),
        swap("hsts_include_subdomains", false, true),
        swap("hsts_preload", false, true),
    ];
    let pool = vec![
        ("algorithm", Some("/lb_algorithm"), [json!("ROUND_ROBIN"), json!("SOURCE_IP")]),
        ("session_persistence", Some("/session_persistence/type"), [Value::Null, json!("APP_COOKIE")]),
        ("cookie_name", Some("/session_persistence/cookie_name"), [Value::Null, json!("session")]),
        swap("tls_enabled", false, true),
    ];
    let certificates =
        ["tls_container_ref", "ca_tls_container_ref", "crl_container_ref"].map(|name| set(name, secret(name)));
    let member = vec![
        swap("weight", 1, 0),
        swap("backup", false, true),
        set("monitor_address", "192.0.2.11"),
        set("monitor_port", 81),
    ];
    let monitor = vec![
        swap("delay", 5, 9),
        swap("timeout", 3, 4),
        swap("max_retries", 3, 5),
        swap("max_retries_down", 3, 6),
        swap("url_path", "/", "/health?deep=1"),
        swap("http_method", "GET", "HEAD"),
        swap("expected_codes", "200", "200-204"),
        set("http_version", 1.1),
        set("domain_name", "example.com"),
    ];
    let policy = vec![
        swap("action", "REDIRECT_TO_POOL", "REDIRECT_TO_URL"),
        swap("redirect_pool_id", id_of(POOL), Value::Null),
        set("redirect_url", "https://example.com/new"),
        set("redirect_http_code", 301),
        swap("position", 1, 2),
    ];
    let prefix = vec![swap("redirect_prefix", "https://old.example", "https://new.example"), swap("position", 2, 1)];
    let rule = vec![
        swap("type", "PATH", "HEADER"),
        swap("compare_type", "EQUAL_TO", "REGEX"),
        set("key", "X-Stage"),
        swap("value", "/old", "^new$"),
        swap("invert", false, true),
    ];
    let in_balancer = |protocol: &str| json!({ "load_balancer_id": id_of(BALANCER), "protocol": protocol });
    let on_port = |protocol, port: u16| {
        let mut arguments = in_balancer(protocol);
        arguments["port"] = port.into();
        arguments
    };
    let redirect = json!({ "listener_id": id_of(LISTENER), "action": "REDIRECT_PREFIX", "redirect_http_code": 308 });
    let mut all = vec![
        (BALANCER, json!({ "network_id": id_of("data.steady_network.it") }), described()),
        (LISTENER, on_port("HTTP", 80), [described(), listener].concat()),
        (POOL, in_balancer("HTTP"), [described(), pool].concat()),
        ("steady_lb_pool.tls", in_balancer("HTTP"), tls.clone()),
        (
            MEMBER,
            json!({ "pool_id": id_of(POOL), "address": "192.0.2.10", "port": 80 }),
            [labels(&["name"]), member].concat(),
        ),
        (MONITOR, json!({ "pool_id": id_of(POOL), "type": "HTTP" }), [labels(&["name"]), monitor].concat()),
        (POLICY, json!({ "listener_id": id_of(LISTENER) }), [described(), policy].concat()),
        ("steady_lb_policy.prefix", redirect, prefix),
        (RULE, json!({ "policy_id": id_of(POLICY) }), [labels(&[]), rule].concat()),
    ];
    if !cloud_checks_certificates {
        all.push(("steady_lb_listener.tls", on_port("TERMINATED_HTTPS", 443), [terminating, tls].concat()));
        all.push(("steady_lb_pool.certified", in_balancer("HTTP"), certificates.into()));
    }
    all
}

/// Such as `lb_pool.algorithm`, for the test that compares them with the schema.
pub fn covered() -> impl Iterator<Item = String> {
    let of_one = |(address, _, arguments): (&'static str, Value, Vec<Argument>)| {
        let kind = address.trim_start_matches("steady_").split('.').next().unwrap();
        arguments.into_iter().map(move |(name, ..)| format!("{kind}.{name}"))
    };
    resources(false).into_iter().flat_map(of_one).chain(OF_THE_PORT.map(|name| format!("load_balancer.{name}")))
}

fn configuration(cloud: &Cloud, round: usize) -> String {
    let mut all =
        json!({ "steady_security_group": { "it": { "count": 2, "name": "${local.prefix}-${count.index}" } } });
    for (address, mut body, arguments) in resources(cloud.is_real()) {
        for (name, _, values) in arguments {
            body[name] = values[round].clone();
        }
        let (kind, label) = address.split_once('.').unwrap();
        all[kind][label] = body;
    }
    let balancer = &mut all["steady_load_balancer"]["it"];
    balancer["security_group_ids"] = json!([id_of(&format!("steady_security_group.it[{round}]"))]);
    balancer["public_address"] = (round == 1).into();
    balancer["public_network"] = json!((round == 1).then_some(&cloud.public_network));
    json!({ "resource": all, "data": { "steady_network": { "it": { "name": cloud.network } } } }).to_string()
}

/// Without Steady's words, and null if it is empty.
fn plain(shown: Option<&Value>) -> Value {
    let mut shown = shown.cloned().unwrap_or_default();
    if let Value::Array(items) = &mut shown {
        items.retain(|item| !text(item).starts_with("steady:"));
    }
    if [json!(""), json!([]), json!({})].contains(&shown) { Value::Null } else { shown }
}

#[track_caller]
fn assert_cloud_shows(cloud: &Cloud, terraform: &Workspace, round: usize) {
    for (address, _, arguments) in resources(cloud.is_real()) {
        let object = cloud.octavia(&path(terraform, address));
        assert!(object["tags"].to_string().contains("steady:"), "{address} has lost its stamp");
        for (name, pointer, values) in arguments {
            let reference = values[round].as_str().and_then(|text| text.strip_prefix("${")?.strip_suffix(".id}"));
            let wanted = reference.map_or(values[round].clone(), |other| terraform.id(other).into());
            let shown = plain(object.pointer(pointer.unwrap_or(&format!("/{name}"))));
            assert_eq!(shown, wanted, "{address}.{name} in round {round}");
        }
    }
    let port = cloud.find(Kind::Port, &text(&terraform.attributes(BALANCER)["port_id"])).unwrap();
    assert_eq!(port["security_groups"], json!([terraform.id(&format!("steady_security_group.it[{round}]"))]));
    let addresses = Vec::from_iter(cloud.made(Kind::Address).iter().map(|address| address["port_id"].clone()));
    assert_eq!(addresses, vec![port["id"].clone(); round]);
}

mod any_cloud {
    use super::*;

    #[test]
    fn every_in_place_argument_changes_in_octavia_and_changes_back() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        let mut ids = BTreeSet::new();
        for round in [0, 1, 0] {
            terraform.write("main.tf.json", &configuration(&cloud, round)).apply();
            assert_cloud_shows(&cloud, &terraform, round);
            terraform.assert_no_changes();
            ids.insert(cloud.balancers_and_parts());
        }
        assert_eq!(ids.len(), 1, "something was replaced");
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }
}
