//! Rate limits, published or not.

use super::*;

fn throttled(cloud: &Cloud) -> usize {
    cloud.statuses("").into_iter().filter(|status| *status == 429).count()
}

#[test]
fn a_hundred_servers_under_a_published_limit_of_ten_a_second_meet_no_429() {
    let cloud = Cloud::sandbox_with(|options| options.rate_limit = Some(10));
    cloud.terraform().config(&server("count = 100")).run(&["apply", "-auto-approve", "-parallelism=100"]).succeeded();
    assert_eq!((cloud.made(Kind::Server).len(), throttled(&cloud)), (100, 0));
}

#[test]
fn a_refresh_of_fifty_servers_gets_past_429s_without_retry_after() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&server("count = 50")).run(&["apply", "-auto-approve", "-parallelism=50"]).succeeded();
    let before = terraform.instances();
    cloud.on("GET /servers/", json!({ "times": 6, "reply": { "status": 429 } }));
    terraform.refresh();
    assert_eq!((throttled(&cloud), terraform.instances()), (6, before));
}
