//! What a killed run was building is taken over, and `orphans` finds what a lost state held.

use super::*;
use crate::support::Message;

const CREATE: &str = r"^POST \S*/loadbalancers ";
const PUBLIC: &str = "public_address = true; public_network = local.public_network";

/// Kills an apply when a message is held, and gives the same workspace on another machine.
fn killed_at<'a>(cloud: &'a Cloud, config: &str, service: Service, message: Message, pattern: &str) -> Workspace<'a> {
    let (terraform, proxy) = (cloud.terraform(), Proxy::passing(cloud, service));
    let overrides =
        if matches!(service, Service::Network) { json!({ "network": proxy.url() }) } else { through(&proxy) };
    proxy.hold(message, pattern);
    let mut apply = terraform.endpoint_overrides(&overrides).config(config).spawn(&["apply", "-auto-approve"]);
    eventually("the message is held", || proxy.held() > 0 || apply.has_ended());
    assert!(proxy.held() > 0, "{}", apply.output());
    apply.signal("KILL");
    apply.wait();
    if !cloud.is_real() {
        // Long enough for a marked object to count as abandoned.
        cloud.advance_clock(30);
    }
    terraform.elsewhere()
}

#[track_caller]
fn assert_taken_over(cloud: &Cloud, next: &Workspace) {
    let left = [Kind::LoadBalancer, Kind::Address].map(|kind| cloud.ids(kind));
    assert_eq!(left[0].len(), 1);
    next.apply();
    assert_eq!([Kind::LoadBalancer, Kind::Address].map(|kind| cloud.ids(kind)), left);
    cloud.assert_balancers_match(next);
    let made = json!([cloud.made(Kind::LoadBalancer), cloud.made(Kind::Address)]);
    assert!(!made.to_string().contains("steady:unfinished"), "{made}");
    next.assert_no_changes();
    next.destroy();
    cloud.assert_nothing_is_left();
}

#[test]
fn a_balancer_that_was_built_and_not_finished_is_taken_over() {
    for (arguments, service) in [("", Service::LoadBalancer), (PUBLIC, Service::Network)] {
        let (cloud, config) = (Cloud::stock(), up_to(LISTENER, &[(BALANCER, arguments)]));
        assert_taken_over(&cloud, &killed_at(&cloud, &config, service, Message::Request, "^PUT "));
    }
}

#[test]
fn an_abandoned_balancer_that_failed_to_build_is_deleted_and_made_anew() {
    for arguments in ["", PUBLIC] {
        let (cloud, config) = (Cloud::stock(), up_to(BALANCER, &[(BALANCER, arguments)]));
        cloud.on("POST /loadbalancers$", json!({ "server": "fail_build" }));
        let next = killed_at(&cloud, &config, Service::LoadBalancer, Message::Reply, CREATE);
        let failed = cloud.ids(Kind::LoadBalancer);
        assert_eq!(failed.len(), 1);
        next.apply();
        assert_ne!(failed, [next.id(BALANCER)]);
        cloud.assert_balancers_match(&next);
        assert_eq!(cloud.made(Kind::Address).len(), usize::from(arguments == PUBLIC));
    }
}

#[test]
fn a_listener_that_a_killed_run_made_is_named_by_the_next_apply() {
    let (cloud, config) = (Cloud::stock(), up_to(LISTENER, &[]));
    let first = cloud.terraform();
    first.config(&up_to(BALANCER, &[])).apply();
    let state = first.read("terraform.tfstate");
    first.config(&config).apply();
    let lost = first.id(LISTENER);
    first.write("terraform.tfstate", &state).apply_fails().says(&[&lost, "import"]);
}

mod any_cloud {
    use super::*;

    #[test]
    fn a_balancer_whose_run_was_killed_before_the_reply_is_taken_over() {
        for arguments in ["", PUBLIC] {
            let (cloud, config) = (Cloud::any(), up_to(LISTENER, &[(BALANCER, arguments)]));
            assert_taken_over(&cloud, &killed_at(&cloud, &config, Service::LoadBalancer, Message::Reply, CREATE));
        }
    }

    #[test]
    fn orphans_finds_each_kind_once_and_its_import_blocks_plan_nothing() {
        let cloud = Cloud::any();
        let (lost, heir) = (cloud.terraform(), cloud.terraform());
        lost.provider(&format!("cloud = {:?}\nowner = local.prefix", cloud.entry));
        lost.config(&up_to(RULE, &[(BALANCER, PUBLIC)])).apply();
        let orphans = |state| {
            let state = lost.path(state);
            lost.steady(&["orphans", "--cloud", &cloud.entry, "--owner", &cloud.prefix, state.to_str().unwrap()])
        };
        assert_eq!(orphans("terraform.tfstate").succeeded().stdout, "");

        lost.write("empty", "");
        let found = orphans("empty");
        assert_eq!(found.code, Some(2), "{found}");
        heir.config(&found.stdout).run(&["plan", "-generate-config-out=found.tf"]).succeeded();
        heir.apply().says(&["7 imported, 0 added, 0 changed, 0 destroyed"]);
        cloud.assert_balancers_match(&heir);
        heir.assert_no_changes();
        lost.destroy();
        cloud.assert_nothing_is_left();
    }
}
