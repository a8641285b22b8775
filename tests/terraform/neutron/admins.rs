//! What Neutron's default policy keeps from a member, and what needs a cloud with network zones.

use serde_json::json;

use super::resource;
use crate::support::{Api, Cloud, Kind, Service};

#[test]
fn zone_hints_reach_the_cloud_and_others_replace() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    let all = |zone: &str| {
        let hints = format!("availability_zone_hints = [{zone:?}]");
        resource("network", "it", &hints) + &resource("router", "it", &hints)
    };
    terraform.config(&all("nova")).apply();
    for kind in [Kind::Network, Kind::Router] {
        assert_eq!(cloud.made(kind)[0]["availability_zone_hints"], json!(["nova"]));
    }
    terraform.assert_no_changes();
    assert_eq!(
        terraform.config(&all("other")).plan(),
        ["network", "router"].map(|kind| format!("replace steady_{kind}.it"))
    );
}

#[test]
fn an_admin_chooses_the_segment_of_a_network() {
    // Each real cloud has its own types and ranges.
    let cloud = Cloud::stock();
    let (terraform, api) = (cloud.terraform(), Api::sandbox(cloud.url(), "admin", "demo", "RegionOne"));
    terraform.provider("cloud = \"sandbox-admin\"");
    let network = |id| resource("network", "it", &format!("network_type = \"vxlan\"; segmentation_id = {id}"));
    terraform.config(&network(977)).apply();
    let shown = api.get(Service::Network, &format!("/networks/{}", terraform.id("steady_network.it")));
    assert_eq!(shown["network"]["provider:segmentation_id"], 977);
    terraform.assert_no_changes();
    assert_eq!(terraform.config(&network(978)).plan(), ["replace steady_network.it"]);
    terraform.destroy();
}

mod any_cloud {
    use std::env;

    use serde_json::json;

    use super::resource;
    use crate::support::{Api, Cloud, Operator, Service, Workspace, text};

    fn as_admin(cloud: &Cloud) -> (Workspace<'_>, Api) {
        let (entry, api) = match env::var("STEADY_TEST_ADMIN") {
            Ok(entry) if cloud.is_real() => (entry.clone(), Api::entry(&entry)),
            _ => ("sandbox-admin".to_owned(), Api::sandbox(cloud.url(), "admin", "demo", "RegionOne")),
        };
        let terraform = cloud.terraform();
        terraform.provider(&format!("cloud = {entry:?}"));
        (terraform, api)
    }

    #[test]
    fn an_admin_changes_a_binding_profile_in_place() {
        let (_, cloud) = Operator::with_any_cloud();
        let (terraform, api) = as_admin(&cloud);
        for slot in [1, 2] {
            let port = format!("network_id = steady_network.it.id; binding_profile = \"{{ \\\"slot\\\": {slot} }}\"");
            let all = resource("network", "it", "name = local.prefix") + &resource("port", "it", &port);
            terraform.config(&all).apply().says(&["0 destroyed"]);
            let shown = api.get(Service::Network, &format!("/ports/{}", terraform.id("steady_port.it")));
            assert_eq!(shown["port"]["binding:profile"], json!({ "slot": slot }));
            terraform.assert_no_changes();
        }
        terraform.destroy();
    }

    #[test]
    fn an_admin_chooses_the_ips_of_an_address_and_a_gateway_and_switches_snat_in_place() {
        let (_, cloud) = Operator::with_any_cloud();
        let (terraform, api) = as_admin(&cloud);
        let read = |kind: &str, address: &str| {
            api.get(Service::Network, &format!("/{kind}s/{}", terraform.id(address)))[kind].take()
        };

        // The cloud says which IPs are free by handing them out once.
        terraform.config(&resource("address", "free", "count = 3; network = local.public_network")).apply();
        let ips = [0, 1, 2].map(|index| text(&terraform.attributes(&format!("steady_address.free[{index}]"))["ip"]));
        terraform.destroy();

        let change = |ip: &str, snat: &str, is_on: bool| {
            let gateway =
                format!("external_network = local.public_network; external_fixed_ips = [{{ ip_address = {ip:?} }}]");
            let address = resource("address", "it", &format!("network = local.public_network; ip = {:?}", ips[2]));
            terraform
                .config(&(resource("router", "it", &format!("{gateway}; {snat}")) + &address))
                .apply()
                .says(&["0 destroyed"]);
            let gateway = read("router", "steady_router.it")["external_gateway_info"].take();
            assert_eq!(
                [&gateway["external_fixed_ips"][0]["ip_address"], &gateway["enable_snat"]],
                [&json!(ip), &json!(is_on)]
            );
            terraform.assert_no_changes();
        };
        change(&ips[0], "enable_snat = false", false);
        change(&ips[1], "", false);
        change(&ips[1], "enable_snat = true", true);
        assert_eq!(read("floatingip", "steady_address.it")["floating_ip_address"], ips[2]);
        terraform.destroy();
    }
}
