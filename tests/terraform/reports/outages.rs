//! A passing fault is no verdict, and a broken listing holds up no direct read.

use super::*;

fn fleet(count: usize, more: &str) -> String {
    web(&format!(
        "count = {count}\nname = \"${{local.prefix}}-${{count.index}}\"\ntimeouts {{ create = {DEADLINE} }}\n{more}"
    ))
}

#[track_caller]
fn assert_all_have_status(cloud: &Cloud, kind: Kind, count: usize, status: &str) {
    assert_eq!(Vec::from_iter(cloud.made(kind).iter().map(|object| text(&object["status"]))), vec![status; count]);
}

#[test]
fn a_server_listing_that_hangs_holds_up_neither_builds_nor_a_plan() {
    let cloud = Cloud::stock();
    cloud.set(json!({ "build_seconds": 2 }));
    cloud.on("GET /servers/detail", json!({ "times": 0, "hang": "before" }));
    let terraform = cloud.terraform();
    promptly(|| terraform.config(&fleet(10, "")).apply());
    assert_all_have_status(&cloud, Kind::Server, 10, "ACTIVE");
    promptly(|| terraform.assert_no_changes());
}

mod any_cloud {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    use std::sync::{Arc, OnceLock};

    use super::*;

    /// Passes ten creates, and answers the reads of their collection with 502 for two seconds from the next one.
    fn outage_after_ten_creates(
        cloud: &Cloud,
        service: Service,
        collection: &'static str,
    ) -> (Proxy, Arc<OnceLock<Instant>>) {
        let (creates, start) = (AtomicUsize::new(0), Arc::new(OnceLock::new()));
        let began = start.clone();
        let proxy = Proxy::judging(cloud, service, move |request| {
            if request.starts_with("POST ") && request.ends_with(collection) {
                creates.fetch_add(1, SeqCst);
            }
            let is_poll = request.starts_with("GET ") && request.contains(collection) && creates.load(SeqCst) >= 10;
            let is_down = is_poll && start.get_or_init(Instant::now).elapsed() < Duration::from_secs(2);
            if is_down { PlannedAction::Answer(502, "Bad Gateway") } else { PlannedAction::Pass }
        });
        (proxy, began)
    }

    #[test]
    fn two_seconds_of_502_on_polls_fail_none_of_ten_builds() {
        let cloud = Cloud::any();
        let (proxy, outage) = outage_after_ten_creates(&cloud, Service::Compute, "/servers");
        behind(&cloud, "compute", &proxy).config(&fleet(10, "metadata = { build_seconds = \"2\" }")).apply();
        assert!(outage.get().is_some());
        assert_all_have_status(&cloud, Kind::Server, 10, "ACTIVE");
    }

    #[test]
    fn two_seconds_of_502_on_polls_fail_none_of_ten_volumes() {
        let cloud = Cloud::any();
        let (proxy, outage) = outage_after_ten_creates(&cloud, Service::Volume, "/volumes");
        behind(&cloud, "block-storage", &proxy).config(&resource("volume", "disk", "count = 10\nsize = 1")).apply();
        assert!(outage.get().is_some());
        assert_all_have_status(&cloud, Kind::Volume, 10, "available");
    }

    /// Every write of this kind does its work and is answered with 502. Gives their count too.
    fn failing_after(
        cloud: &Cloud,
        service: Service,
        method: &'static str,
        path: &'static str,
    ) -> (Proxy, Arc<AtomicUsize>) {
        let count = Arc::new(AtomicUsize::new(0));
        let writes = count.clone();
        let proxy = Proxy::judging(cloud, service, move |request| {
            if !(request.starts_with(method) && request.contains(path)) {
                return PlannedAction::Pass;
            }
            writes.fetch_add(1, SeqCst);
            PlannedAction::FailAfter(502)
        });
        (proxy, count)
    }

    #[test]
    fn a_502_on_an_address_attach_that_took_effect_is_read_back() {
        let cloud = Cloud::any();
        let (proxy, writes) = failing_after(&cloud, Service::Network, "PUT", "/floatingips/");
        let terraform = behind(&cloud, "network", &proxy);
        terraform.config(&web(PUBLIC_ADDRESS)).apply();
        assert!(writes.load(SeqCst) > 0);
        assert_eq!(only(&cloud, Kind::Address)["port_id"], cloud.server_ports(&terraform.id(WEB))[0]["id"]);
        terraform.assert_no_changes();
    }

    #[test]
    fn a_502_on_a_rename_that_took_effect_is_read_back_and_not_repeated() {
        let cloud = Cloud::any();
        let (proxy, writes) = failing_after(&cloud, Service::Network, "PUT", "/networks/");
        let (terraform, hcl) = (behind(&cloud, "network", &proxy), resource("network", "net", ""));
        terraform.config(&hcl).apply();
        terraform.config(&hcl.replace("-net", "-new")).apply();
        assert_eq!((text(&only(&cloud, Kind::Network)["name"]), writes.load(SeqCst)), (cloud.name("new"), 1));
    }

    fn without_listing(cloud: &Cloud, service: Service, listing: &'static str) -> Proxy {
        Proxy::judging(cloud, service, move |request| {
            let is_listing = request.starts_with("GET ") && request.split('?').next().unwrap().ends_with(listing);
            if is_listing { PlannedAction::Answer(503, "Service Unavailable") } else { PlannedAction::Pass }
        })
    }

    #[test]
    fn a_server_listing_that_answers_503_holds_up_neither_builds_nor_a_plan() {
        let cloud = Cloud::any();
        let proxy = without_listing(&cloud, Service::Compute, "/servers/detail");
        let terraform = behind(&cloud, "compute", &proxy);
        promptly(|| terraform.config(&fleet(8, "metadata = { build_seconds = \"2\" }")).apply());
        assert_all_have_status(&cloud, Kind::Server, 8, "ACTIVE");
        promptly(|| terraform.assert_no_changes());
    }

    #[test]
    fn a_network_listing_that_answers_503_holds_up_neither_a_plan_nor_a_destroy() {
        let cloud = Cloud::any();
        let proxy = without_listing(&cloud, Service::Network, "/networks");
        let terraform = behind(&cloud, "network", &proxy);
        terraform.config(&resource("network", "net", &format!("count = 12\ntimeouts {{ read = {DEADLINE} }}"))).apply();
        promptly(|| terraform.assert_no_changes());
        promptly(|| terraform.destroy());
        cloud.assert_nothing_is_left();
    }
}
