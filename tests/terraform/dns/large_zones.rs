//! Zones with more record sets than fit on a page.

use serde_json::json;

use super::{set_in, zone};
use crate::support::Cloud;

fn many(zone: &str, count: usize) -> String {
    set_in(zone, "n", "A", &["192.0.2.1"], &format!("count = {count}")).replace("\"n.", "\"n${count.index}.")
}

#[test]
fn a_plan_reads_a_zone_whole_and_with_a_tenth_of_a_request_for_each_record_set() {
    const COUNT: usize = 120;
    let cloud = Cloud::sandbox_with(|options| options.build_seconds = 0.0);
    let zone = cloud.add_zone(&cloud.domain());
    let terraform = cloud.terraform();
    terraform.provider("cloud = \"sandbox\"\nrequests_per_second = 1000").config(&many(&zone, COUNT)).apply();
    let reads_of_zone = cloud.requests(&format!("GET .*/zones/{zone}$")).len();
    assert_eq!(reads_of_zone, 2, "one for the plan and one for the apply");

    cloud.set(json!({ "page_size": 50 }));
    cloud.forget_requests();
    terraform.assert_no_changes();
    let requests = cloud.requests(" /dns/");
    assert!(requests.len() <= COUNT / 10, "{requests:#?}");
}

mod any_cloud {
    use super::*;

    #[test]
    fn a_query_and_a_destroy_see_the_record_sets_beyond_the_first_page() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(&zone("")).apply();
        let id = terraform.id("steady_dns_zone.it");
        for index in 0..23 {
            cloud.add_set(&id, &format!("n{index}.{}", cloud.domain()), "A", &["192.0.2.1"]);
        }
        if !cloud.is_real() {
            cloud.set(json!({ "page_size": 5 }));
        }
        let query =
            format!("list \"steady_dns_record_set\" \"all\" {{\nprovider = steady\nconfig {{ zone_id = {id:?} }}\n}}");
        let listed = terraform.write("all.tfquery.hcl", &query).run(&["query", "-json"]).succeeded();
        assert_eq!(listed.events("list_resource_found").len(), 23);
        terraform.run(&["destroy", "-auto-approve"]).failed().says(&["and 3 more"]);
    }
}
