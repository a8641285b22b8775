//! Nothing leaves the state without the service's own word.

use super::*;

#[test]
fn neither_a_proxys_404_nor_a_403_nor_another_kinds_404_removes_a_resource() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&(server("") + ADDRESS)).apply();
    let before = terraform.instances();
    for answer in [
        json!({ "status": 404, "body": "<html><h1>404 Not Found</h1>itemNotFound FloatingIPNotFound</html>" }),
        json!({ "status": 404, "code": "no_route", "message": "no Route matched" }),
        json!({ "status": 403 }),
    ] {
        cloud.on("GET /(servers|floatingips)/", json!({ "times": 2, "reply": answer }));
        assert_eq!(terraform.run(&["refresh", "-json"]).failed().diagnostics("error").len(), 2);
        assert_eq!(terraform.instances(), before);
    }
}

#[test]
fn a_proxys_404_or_page_does_not_count_as_a_deletion() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&(server("") + ADDRESS)).apply();
    for status in [404, 200] {
        cloud.on("DELETE .", json!({ "times": 2, "reply": { "status": status, "body": "<html>Gateway</html>" } }));
        terraform.run(&["destroy", "-auto-approve"]).failed();
        assert_eq!(terraform.instances().len(), 2);
    }
}

#[test]
fn a_failed_listing_or_a_gap_in_one_removes_nothing() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&ADDRESS.replace("{}", "{ count = 12 }")).apply();
    for (fault, status) in [(reply(500), 500), (json!({ "edit": { "set": { "/floatingips": [] } } }), 200)] {
        cloud.forget_requests();
        cloud.on(r"GET /floatingips\?", fault);
        terraform.refresh();
        assert_eq!((cloud.statuses(r"GET .*/floatingips\?"), terraform.instances().len()), (vec![status], 12));
    }
}

#[test]
fn under_another_project_or_region_a_read_fails_and_says_so() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    cloud.on("POST /floatingips$", json!({ "reply": { "status": 503, "when": "after" } }));
    terraform.config(&(server("") + ADDRESS)).apply_fails();
    let before = terraform.instances();
    terraform.provider(r#"cloud = "sandbox-other""#);
    for command in [&["refresh"][..], &["destroy", "-auto-approve", "-refresh=false"]] {
        terraform.run(command).failed().says(&["but the provider is signed in to project", "OS_CLOUD"]);
        assert_eq!(terraform.instances(), before);
    }
    terraform.provider("cloud = \"sandbox\"\nregion = \"RegionTwo\"");
    terraform.run(&["refresh"]).failed().says(&["but the provider's region is", "OS_CLOUD"]);
    assert_eq!(terraform.instances(), before);
}

#[test]
fn a_cell_that_is_down_keeps_a_server_and_a_pending_record_as_they_were() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    cloud.on("POST /servers$", json!({ "reply": { "status": 503, "when": "after" } }));
    terraform.config(&server("count = 2")).apply_fails();
    let before = terraform.instances();

    cloud.set(json!({ "cell_down": true }));
    cloud.advance_clock(3600);
    assert_eq!(
        terraform
            .refresh()
            .says(&["cell"])
            .diagnostics("warning")
            .iter()
            .filter(|warning| text(&warning["detail"]).contains("cell"))
            .count(),
        2
    );
    assert_eq!(terraform.instances(), before);
    terraform.apply_fails().says(&["cell"]);
    terraform.steady(&["orphans", "--cloud", "sandbox", "terraform.tfstate"]).failed().says(&["cell"]);
    cloud.terraform().config(r#"data "steady_servers" "all" {}"#).plan_fails().says(&["cell"]);

    cloud.set(json!({ "cell_down": false }));
    terraform.apply();
    assert_eq!(cloud.made(Kind::Server).len(), 2);
}
