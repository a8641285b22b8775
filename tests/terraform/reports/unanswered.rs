//! Creates whose outcome is unknown: nothing is doubled in silence, and nothing is taken on a likeness.

use super::*;

/// The first reply is lost on a cloud that keeps no stamp. Whatever outlives the destroy must have been named.
#[track_caller]
fn assert_no_twin_goes_unnamed(settings: Value, collection: &str, kind: Kind, hcl: &str) {
    let cloud = Cloud::stock();
    cloud.set(settings);
    cloud.on(&format!("POST /{collection}$"), json!({ "drop": "after" }));
    let terraform = cloud.terraform();
    let first = promptly(|| terraform.config(hcl).try_apply());
    cloud.advance_clock(121);
    let second = terraform.apply();
    let made = cloud.ids(kind);
    let said = [first, second, terraform.destroy()]
        .map(|run| json!([run.diagnostics("warning"), run.diagnostics("error")]).to_string());
    let left = cloud.ids(kind);
    assert_eq!(left.len() + 1, made.len());
    for id in left {
        assert!(said.concat().contains(&id), "{id} is left, and no run named it: {said:#?}");
    }
}

#[test]
fn on_a_cloud_that_drops_descriptions_a_twin_address_is_named() {
    let settings = json!({ "dropped_on_create": ["description"] });
    assert_no_twin_goes_unnamed(settings, "floatingips", Kind::Address, &resource("address", "www", ""));
}

#[test]
fn on_a_cloud_that_drops_tags_a_twin_server_is_named() {
    assert_no_twin_goes_unnamed(json!({ "dropped_on_create": ["tags"] }), "servers", Kind::Server, &web(""));
}

#[test]
fn on_a_cloud_that_refuses_descriptions_a_twin_network_is_named() {
    let settings = json!({ "extensions_off": ["standard-attr-description"] });
    assert_no_twin_goes_unnamed(settings, "networks", Kind::Network, &resource("network", "net", ""));
}

#[test]
fn a_cloud_that_keeps_no_stamp_can_be_used_from_apply_to_destroy() {
    for settings in [
        json!({ "dropped_on_create": ["description", "tags", "metadata"] }),
        json!({ "extensions_off": ["standard-attr-description"] }),
    ] {
        let cloud = Cloud::stock();
        cloud.set(settings);
        let terraform = cloud.terraform();
        let hcl = web(&format!("{PUBLIC_ADDRESS}\nboot_volume = {{ size = 1 }}\ntags = [\"mine\"]")) + &network();
        promptly(|| terraform.config(&hcl).apply());
        let server = only(&cloud, Kind::Server);
        assert!(list(&server["tags"]).contains(&json!("mine")), "{server}");
        assert_eq!(only(&cloud, Kind::Address)["port_details"]["device_id"], server["id"]);
        terraform.assert_no_changes();
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }
}

mod any_cloud {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

    use super::*;

    #[test]
    fn a_server_group_that_another_workspace_made_under_the_same_name_is_never_adopted() {
        let cloud = Cloud::any();
        let [is_held, may_go] = [(); 2].map(|()| Arc::new(AtomicBool::new(false)));
        let proxy = Proxy::judging(&cloud, Service::Compute, {
            let (is_held, may_go) = (is_held.clone(), may_go.clone());
            move |request| {
                if !request.starts_with("POST ") || is_held.swap(true, SeqCst) {
                    return PlannedAction::Pass;
                }
                eventually("the other workspace has its group", || may_go.load(SeqCst));
                PlannedAction::DropRequest
            }
        });
        let (ours, theirs) = (behind(&cloud, "compute", &proxy), cloud.terraform());
        let hcl = resource("server_group", "apart", "policy = \"anti-affinity\"");
        let apply = ours.config(&hcl).spawn(&["apply", "-auto-approve", "-json"]);
        eventually("the create is on its way", || is_held.load(SeqCst));
        theirs.config(&hcl).apply();
        let their_groups = cloud.ids(Kind::ServerGroup);
        may_go.store(true, SeqCst);

        apply.wait().succeeded();
        assert_eq!(cloud.made(Kind::ServerGroup).len(), 2);
        ours.destroy();
        assert_eq!(cloud.ids(Kind::ServerGroup), their_groups);
    }

    #[track_caller]
    fn assert_one_after_a_503_and_a_lagging_listing(kind: Kind, hcl: &str) {
        let (service, name, collection, nothing) = match kind {
            Kind::Server => (Service::Compute, "compute", "/servers", r#"{"servers": []}"#),
            _ => (Service::Network, "network", "/floatingips", r#"{"floatingips": []}"#),
        };
        let cloud = Cloud::any();
        let (has_failed, lags) = (AtomicBool::new(false), Arc::new(AtomicBool::new(true)));
        let proxy = Proxy::judging(&cloud, service, {
            let lags = lags.clone();
            move |request| {
                let path = request.split('?').next().unwrap().trim_end_matches("/detail");
                match (path.ends_with(collection), request.starts_with("POST ")) {
                    (true, true) if !has_failed.swap(true, SeqCst) => PlannedAction::FailAfter(503),
                    (true, false) if lags.load(SeqCst) => PlannedAction::Answer(200, nothing),
                    _ => PlannedAction::Pass,
                }
            }
        });
        let terraform = behind(&cloud, name, &proxy);
        terraform.config(hcl).apply_fails().says(&["503"]);
        terraform.refresh();
        lags.store(false, SeqCst);
        terraform.apply();
        assert_eq!(cloud.made(kind).len(), 1);
        terraform.destroy();
        cloud.assert_nothing_is_left();
    }

    #[test]
    fn a_503_after_the_work_and_one_refresh_with_a_lagging_listing_leave_one_server() {
        assert_one_after_a_503_and_a_lagging_listing(Kind::Server, &web(""));
    }

    #[test]
    fn a_503_after_the_work_and_one_refresh_with_a_lagging_listing_leave_one_address() {
        let hcl = resource("address", "www", "network = local.public_network");
        assert_one_after_a_503_and_a_lagging_listing(Kind::Address, &hcl);
    }
}
