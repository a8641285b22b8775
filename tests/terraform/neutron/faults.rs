//! The new creates, when their replies go astray.

use serde_json::json;

use super::{ADDRESS, PEERS, ROUTER, SSH, group, resource, route};
use crate::support::{Cloud, Kind, list};

#[test]
fn a_lost_request_a_lost_reply_or_a_late_502_loses_and_doubles_nothing() {
    let association = "address = steady_address.it.id; port_id = steady_port.it[0].id";
    let forwarding =
        "address_id = steady_address.shared.id; port_id = steady_port.it[1].id; external_port = 1; internal_port = 1";
    let all = [ADDRESS, ROUTER].concat()
        + &resource("address", "shared", "")
        + &resource("address_association", "it", association)
        + &resource("port_forwarding", "it", forwarding)
        + &route("it", "10.1.0.0/16")
        + &group(&[SSH, PEERS]);
    let writes = [
        ("PUT", "/floatingips/"),
        ("POST", "/port_forwardings$"),
        ("PUT", "/add_extraroutes$"),
        ("POST", "/security-group-rules$"),
    ];
    for (effect, how) in
        [("drop", json!("before")), ("drop", json!("after")), ("reply", json!({ "status": 502, "when": "after" }))]
    {
        let cloud = Cloud::stock();
        cloud.fault(writes.map(|(method, path)| json!({ "method": method, "path": path, effect: how })).into());
        let terraform = cloud.terraform();
        terraform.config(&all);
        if effect == "reply" {
            // The route and the forwarding are left as pending records, as after any create that gets a 5xx.
            assert_eq!(terraform.apply_fails().says(&["pending record"]).diagnostics("error").len(), 2);
        }
        terraform.apply();
        terraform.assert_no_changes();
        assert_eq!(list(&cloud.made(Kind::Router)[0]["routes"]).len(), 1);
        assert_eq!(list(&cloud.made(Kind::SecurityGroup)[0]["security_group_rules"]).len(), 4);
        let addresses = cloud.made(Kind::Address);
        assert!(
            addresses
                .iter()
                .all(|it| usize::from(it["port_id"].is_string()) + list(&it["port_forwardings"]).len() == 1)
        );
        // A destroy would wait for the lost requests, which could still land.
        cloud.advance_clock(180);
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }
}

#[test]
fn an_association_finds_an_address_by_its_ip_while_listings_lag() {
    let cloud = Cloud::stock();
    cloud.on("POST /floatingips$", json!({ "listing_lag": { "ms": 4000 } }));
    let association =
        resource("address_association", "it", "address = steady_address.it.ip; port_id = steady_port.it[0].id");
    cloud.terraform().config(&(ADDRESS.to_owned() + &association)).apply();
    assert!(cloud.made(Kind::Address)[0]["port_id"].is_string());
}

#[test]
fn a_route_that_reads_back_late_is_waited_for() {
    let cloud = Cloud::stock();
    cloud.on("PUT /add_extraroutes$", json!({ "lag": { "ms": 2000 } }));
    cloud.terraform().config(&(ROUTER.to_owned() + &route("it", "10.1.0.0/16"))).apply();
    assert_eq!(list(&cloud.made(Kind::Router)[0]["routes"]).len(), 1);
}
