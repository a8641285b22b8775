//! A cloud's reply is input too.

use super::*;

#[test]
fn a_reply_that_makes_no_sense_is_a_clear_error_and_the_state_keeps_what_it_had() {
    let a_year = json!({ "status": 429, "headers": { "Retry-After": "31536000" } });
    let cases = [
        (json!({ "reply": { "status": 502, "body": "<html><h1>Bad Gateway</h1></html>" } }), "502: Bad Gateway"),
        (json!({ "reply": { "status": 200, "body": "<html>Sign in</html>" } }), "it is an HTML page"),
        (json!({ "reply": { "status": 200, "body": "" } }), "it is empty"),
        (json!({ "reply": { "status": 200, "body": "[".repeat(100_000) } }), "is not what the API defines"),
        (json!({ "edit": { "remove": ["/floatingip/port_id"] } }), "missing field `port_id`"),
        (json!({ "edit": { "set": { "/floatingip/floating_ip_address": null } } }), "invalid type: null"),
        (json!({ "edit": { "set": { "/floatingip": null } } }), "invalid type: null"),
        (json!({ "edit": { "set": { "/floatingip/id": "other" } } }), "it shows address other"),
        (json!({ "body": "endless" }), "larger than 32 MiB"),
        (json!({ "reply": a_year }), "asks for a wait of 8760h"),
    ];
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&ADDRESS.replace("{}", &format!("{{ count = {} }}", cases.len()))).apply();
    let before = terraform.instances();

    // Without a listing, each address is read by itself and meets its own fault.
    cloud.on(r"GET /floatingips\?", json!({ "times": 0, "reply": { "status": 500 } }));
    for (index, (fault, _)) in cases.iter().enumerate() {
        cloud.on(&format!("GET {}", terraform.id(&format!("{SPARE}[{index}]"))), fault.clone());
    }
    let errors = terraform.run(&["refresh", "-json"]).failed().diagnostics("error");
    for (index, (_, words)) in cases.iter().enumerate() {
        let error = errors.iter().find(|error| error["address"] == format!("{SPARE}[{index}]"));
        let detail = text(&error.unwrap()["detail"]).split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(detail.contains(words), "{detail}");
    }
    assert_eq!(terraform.instances(), before);
}

#[test]
fn a_reply_that_is_always_cut_off_or_never_comes_ends_at_the_deadline() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&ADDRESS.replace("{}", "{\ncount = 2\ntimeouts { read = \"2s\" }\n}")).apply();
    let before = terraform.instances();
    cloud.on(&format!("GET {}", terraform.id(&format!("{SPARE}[0]"))), json!({ "times": 0, "body": "cut" }));
    cloud.on("GET /floatingips/", json!({ "hang": "before" }));
    terraform.run(&["refresh", "-json"]).failed().says(&["cut off", "had no answer yet", "timeouts { read"]);
    assert_eq!(terraform.instances(), before);
}

#[test]
fn an_unknown_status_fails_a_build_at_once_and_the_server_is_in_the_state() {
    let cloud = Cloud::stock();
    cloud.on("GET /servers/[0-9a-f-]+$", json!({ "edit": { "set": { "/server/status": "MELTING" } } }));
    let terraform = cloud.terraform();
    terraform.config(&server("")).apply_fails().says(&["its status is MELTING", "terraform untaint"]);
    assert_eq!(cloud.ids(Kind::Server), [terraform.id(WEB)]);
}

fn next_link(href: &str) -> Value {
    json!({ "edit": { "set": { "/floatingips_links": [{ "rel": "next", "href": href }] } } })
}

fn reserve_address(cloud: &Cloud) -> String {
    let network = cloud.api.get(Service::Network, "/networks?name=public")["networks"][0]["id"].take();
    let request = json!({ "floatingip": { "floating_network_id": network } });
    text(&cloud.api.post(Service::Network, "/floatingips", request)["floatingip"]["id"])
}

#[test]
fn a_paging_loop_is_an_error() {
    let cloud = Cloud::stock();
    let first = [reserve_address(&cloud), reserve_address(&cloud)].into_iter().min().unwrap();
    let mut fault = next_link(&format!("/floatingips?marker={first}"));
    fault["times"] = 0.into();
    fault["edit"]["set"]["/floatingips"] = cloud.made(Kind::Address).into();
    cloud.on(r"GET /floatingips\?", fault);
    cloud.terraform().config(LISTING).plan_fails().says(&["its pages go round in a loop"]);
}

#[test]
fn the_token_follows_no_next_link_to_another_host() {
    let (cloud, other) = (Cloud::stock(), Cloud::stock());
    let marker = reserve_address(&cloud);
    cloud.on(r"GET /floatingips\?", next_link(&format!("{}/network/v2.0/floatingips?marker={marker}", other.url())));
    cloud.terraform().config(LISTING).plan();
    assert_eq!((cloud.statuses("marker="), other.statuses("")), (vec![200], vec![]));
}

#[test]
fn neither_the_token_nor_the_password_follows_a_redirect() {
    let (cloud, other) = (Cloud::stock(), Cloud::stock());
    let terraform = cloud.terraform();
    terraform.config(&[LISTING, ADDRESS].join("\n"));
    for (request, status) in [("POST /auth/tokens", 307), (r"GET /floatingips\?", 302), ("POST /floatingips$", 308)] {
        cloud.on(request, json!({ "reply": { "status": status, "headers": { "Location": other.url() } } }));
        terraform.apply_fails().says(&[&format!("a redirect to {}, which Steady does not follow", other.url())]);
    }
    assert_eq!(other.requests(""), Vec::<Value>::new());
}
