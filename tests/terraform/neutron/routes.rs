//! A router's static routes, and a subnet's host routes.

mod any_cloud {
    use serde_json::json;

    use crate::neutron::{ROUTER, resource, route};
    use crate::support::{Cloud, Kind, Service, list, text};

    #[test]
    fn routes_come_and_go_side_by_side_and_leave_the_routes_of_others_alone() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        let routes = String::from_iter((1..=4).map(|index| route(&format!("r{index}"), &format!("10.{index}.0.0/16"))));
        terraform.config(&(ROUTER.to_owned() + &routes)).apply();
        let router = terraform.id("steady_router.it");
        let destinations = || {
            let routes = list(&cloud.find(Kind::Router, &router).unwrap()["routes"]);
            let mut all = Vec::from_iter(routes.iter().map(|route| text(&route["destination"])));
            all.sort();
            all
        };
        assert_eq!(destinations().len(), 4);

        let foreign = json!({ "router": { "routes": [{ "destination": "10.9.0.0/16", "nexthop": "10.40.0.254" }] } });
        cloud.api.put(Service::Network, &format!("/routers/{router}/add_extraroutes"), foreign);
        let fewer = ROUTER.to_owned() + &route("r1", "10.1.0.7/16") + &route("renamed", "10.2.0.0/16");
        terraform.config(&fewer).apply().says(&["1 added, 1 changed, 3 destroyed"]);
        assert_eq!(destinations(), ["10.1.0.0/16", "10.2.0.0/16", "10.9.0.0/16"]);
        terraform.assert_no_changes();

        let import = format!("Import it as {router}/10.9.0.0/16/10.40.0.254");
        terraform.config(&(fewer + &route("foreign", "10.9.0.0/16"))).apply_fails().says(&[&import]);
    }

    #[test]
    fn host_routes_come_and_go_side_by_side_and_leave_the_routes_of_others_alone() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        let config = |count: usize| {
            let subnet = "network_id = steady_network.it.id; cidr = \"10.40.0.0/24\"; lifecycle { ignore_changes = [host_routes] }";
            let route = "subnet_id = steady_subnet.it.id; destination_cidr = \"10.${count.index}.0.0/16\"; next_hop = \"10.40.0.254\"";
            resource("network", "it", "name = \"${local.prefix}-it\"")
                + &resource("subnet", "it", subnet)
                + &resource("subnet_route", "it", &format!("count = {count}; {route}"))
        };
        terraform.config(&config(4)).apply();
        let path = format!("/subnets/{}", terraform.id("steady_subnet.it"));
        let held = || list(&cloud.api.get(Service::Network, &path)["subnet"]["host_routes"]);
        assert_eq!(held().len(), 4);

        let foreign = json!({ "destination": "10.9.0.0/16", "nexthop": "10.40.0.254" });
        let all = [held(), vec![foreign]].concat();
        cloud.api.put(Service::Network, &path, json!({ "subnet": { "host_routes": all } }));
        let renamed = config(1).replace("cidr = \"10.40.0.0/24\"", "cidr = \"10.40.0.0/24\"\ndescription = \"new\"");
        terraform.config(&renamed).apply().says(&["0 added, 1 changed, 3 destroyed"]);
        let mut left = Vec::from_iter(held().iter().map(|route| text(&route["destination"])));
        left.sort();
        assert_eq!(left, ["10.0.0.0/16", "10.9.0.0/16"]);
        terraform.assert_no_changes();
    }
}
