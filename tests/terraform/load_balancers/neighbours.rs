//! What others put in a load balancer is named, and never deleted.

use super::*;
use crate::support::Message;

#[test]
fn a_member_whose_create_locks_out_the_delete_of_its_pool_is_not_deleted_by_the_repeat() {
    let cloud = Cloud::stock();
    let (terraform, proxy) = (cloud.terraform(), Proxy::passing(&cloud, Service::LoadBalancer));
    terraform.config(&up_to(POOL, &[])).apply();
    let members = path(&terraform, POOL) + "/members";
    proxy.hold(Message::Request, "^DELETE ");
    terraform.endpoint_overrides(&through(&proxy));
    let apply = terraform.config(&up_to(LISTENER, &[])).spawn(&["apply", "-auto-approve"]);
    eventually("it deletes the pool", || proxy.held() > 0);

    cloud.set(json!({ "load_balancer_change_seconds": 60 }));
    let member = json!({ "member": { "address": "192.0.2.99", "protocol_port": 80 } });
    let foreign = text(&cloud.api.post(Service::LoadBalancer, &members, member)["member"]["id"]);
    cloud.set(json!({ "load_balancer_change_seconds": 0 }));
    proxy.release();
    eventually("the delete is refused", || proxy.answered("^DELETE ") > 0);
    cloud.advance_clock(60);
    apply.wait().failed().says(&[&foreign]);
    assert!(cloud.balancers_and_parts().contains(&foreign));
}

#[test]
fn a_broken_balancer_is_not_deleted_over_a_listener_that_no_state_holds() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&up_to(MEMBER, &[])).apply();
    let foreign = cloud.add_foreign_listener(&terraform, 443);
    cloud.break_balancer(&terraform);
    try_destroy(&terraform).failed().says(&[&foreign]);
    assert!(cloud.balancers_and_parts().contains(&foreign));
}

#[test]
fn a_broken_balancer_is_not_deleted_over_a_listener_of_another_workspace() {
    let cloud = Cloud::stock();
    let (terraform, other) = (cloud.terraform(), cloud.terraform());
    terraform.config(&up_to(LISTENER, &[])).apply();
    let arguments = format!(r#"load_balancer_id = {:?}; protocol = "TCP"; port = 22"#, terraform.id(BALANCER));
    other.config(&block(LISTENER, &arguments)).apply();
    cloud.break_balancer(&terraform);
    try_destroy(&terraform).failed().says(&[&other.id(LISTENER)]);
    assert!(cloud.balancers_and_parts().contains(&other.id(LISTENER)));
}

#[test]
fn a_balancer_of_another_project_is_refused_and_not_waited_for() {
    let cloud = Cloud::stock();
    let (terraform, other) = (cloud.terraform(), cloud.terraform());
    terraform.config(&up_to(BALANCER, &[])).apply();
    let arguments = format!(r#"load_balancer_id = {:?}; protocol = "TCP"; port = 22"#, terraform.id(BALANCER));
    other.provider(r#"cloud = "sandbox-other""#).config(&block(LISTENER, &arguments)).apply_fails().says(&["403"]);
    assert!(other.instances().is_empty());
}

mod any_cloud {
    use super::*;

    #[test]
    fn a_destroy_stops_at_each_part_that_holds_something_foreign_and_names_it() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(&up_to(RULE, &[(BALANCER, "public_address = true; public_network = local.public_network")]));
        terraform.apply();
        let add =
            |collection: &str, body| format!("{collection}/{}", cloud.change_octavia(Method::POST, collection, body));
        let rule = json!({ "rule": { "type": "PATH", "compare_type": "EQUAL_TO", "value": "/kube" } });
        let policy = json!({ "l7policy": { "listener_id": terraform.id(LISTENER), "action": "REJECT" } });
        let rounds = [
            vec![cloud.add_foreign_member(&terraform, "192.0.2.99"), add(&(path(&terraform, POLICY) + "/rules"), rule)],
            vec![add("/l7policies", policy)],
            vec![format!("/listeners/{}", cloud.add_foreign_listener(&terraform, 443))],
        ];
        for foreign in rounds {
            let ids = Vec::from_iter(foreign.iter().map(|path| path.rsplit('/').next().unwrap()));
            try_destroy(&terraform).failed().says(&ids);
            // The foreign listener still has its public address.
            assert_eq!(cloud.made(Kind::Address)[0]["port_id"], terraform.attributes(BALANCER)["port_id"]);
            foreign.iter().for_each(|path| drop(cloud.change_octavia(Method::DELETE, path, Value::Null)));
        }
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }
}
