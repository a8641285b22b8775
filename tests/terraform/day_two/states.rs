//! Servers that are neither running nor stopped.

use serde_json::json;

use super::{WEB, instant, server, web};

#[test]
fn a_change_that_a_state_rules_out_is_refused_at_once_with_that_state() {
    let cloud = instant();
    let terraform = cloud.terraform();
    let all = |change: &str| {
        let asleep = format!("{change}\npower_state = \"stopped\"");
        server("shelve", &asleep) + &server("rescue", change) + &server("lock", change)
    };
    terraform.config(&all("")).apply();
    for action in ["shelve", "rescue", "lock"] {
        cloud.act_on(&terraform.server_id(action), json!({ action: null }));
    }
    let plan = terraform.run(&["plan", "-json"]).succeeded();
    assert_eq!((plan.events("resource_drift").len(), plan.events("planned_change").len()), (2, 0));
    let refused = terraform.config(&all("flavor = local.bigger_flavor")).apply_fails();
    refused.says(&["status is SHELVED_OFFLOADED", "status is RESCUE", "locked", "openstack server unlock"]);
}

#[test]
fn a_server_in_error_is_read_takes_a_change_that_needs_no_cloud_and_is_destroyed() {
    let cloud = instant();
    let terraform = cloud.terraform();
    let two = "networks = [{ network = local.network }, { network = local.network }]";
    let private = json!({ "uuid": cloud.network_id("private") });
    let id = cloud.add_server("web", json!({ "networks": [private, private] }));
    cloud.await_status(&id, "ACTIVE");
    cloud.act_on(&id, json!({ "rescue": null }));
    cloud.fault(json!({ "method": "GET", "path": "/servers/[^/]*$", "times": 0, "edit": { "set": { "/server/status": "ERROR" } } }));
    terraform.config(&web(two)).import(WEB, &id);
    terraform.apply_in_place(&web(&format!("{two}\nforce_delete = true")));
    assert_eq!(terraform.attributes(WEB)["status"], "ERROR");
    cloud.calm();
    terraform.destroy();
    cloud.assert_nothing_is_left();
}

mod any_cloud {
    use serde_json::json;

    use super::{WEB, server, web};
    use crate::support::{Cloud, Kind};

    const STATES: [(&str, &str); 4] =
        [("pause", "PAUSED"), ("suspend", "SUSPENDED"), ("shelve", "SHELVED_OFFLOADED"), ("rescue", "RESCUE")];

    #[test]
    fn sleeping_servers_are_woken_and_a_server_in_any_state_is_destroyed() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        let servers = String::from_iter(STATES.map(|(action, _)| server(action, "")));
        terraform.config(&servers).apply();
        let put_into = |states: &[(&str, &str)]| {
            states.iter().for_each(|(action, _)| cloud.act_on(&terraform.server_id(action), json!({ *action: null })));
            states.iter().for_each(|(action, status)| cloud.await_status(&terraform.server_id(action), status));
        };
        put_into(&STATES);
        let renamed = |label: &str, more: &str| server(label, &format!("name = \"${{local.prefix}}-new\"\n{more}"));
        let (stopped, labels) = ("power_state = \"stopped\"", "tags = [\"a\"]\nmetadata = { a = \"b\" }");
        let two = "networks = [{ network = local.network }, { network = local.network }]";
        let asleep = renamed("pause", &[stopped, labels, two].join("\n"))
            + &renamed("suspend", &[stopped, labels].join("\n"))
            + &renamed("shelve", stopped)
            + &renamed("rescue", "");
        terraform.apply_in_place(&asleep);
        terraform.apply_in_place(&servers);
        let statuses = STATES.map(|(action, _)| cloud.shown(&terraform.server_id(action))["status"].take());
        assert_eq!(statuses, ["ACTIVE", "ACTIVE", "ACTIVE", "RESCUE"]);

        put_into(&STATES[..3]);
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }

    #[test]
    fn a_locked_server_is_not_destroyed_and_keeps_its_address() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(&web("public_address = true\npublic_network = local.public_network")).apply();
        let id = terraform.id(WEB);
        cloud.act_on(&id, json!({ "lock": null }));
        let refused = terraform.run(&["destroy", "-auto-approve", "-json"]);
        cloud.act_on(&id, json!({ "unlock": null }));
        refused.failed().says(&["locked", &format!("openstack server unlock {id}")]);
        assert_eq!(cloud.made(Kind::Address)[0]["id"], terraform.attributes(WEB)["public_address_id"]);
    }
}
