//! Every example works, and every resource and data source has one.

use std::fs;

use crate::support::{Cloud, example_path};

#[test]
fn each_example_folder_applies_on_the_sandbox_as_it_is() {
    let inside = |folder| fs::read_dir(example_path(folder)).unwrap().map(|entry| entry.unwrap().path());
    for folder in ["resources", "ephemeral-resources", "data-sources"]
        .into_iter()
        .flat_map(inside)
        .chain(["provider", "web-cluster"].map(example_path))
    {
        let cloud = Cloud::sandbox();
        let terraform = cloud.terraform();
        terraform.write("versions.tf", "").write("provider.tf", "");
        for file in fs::read_dir(&folder).unwrap().map(Result::unwrap) {
            if file.path().extension().is_some_and(|extension| extension == "tf" || extension == "img") {
                terraform.write(file.file_name().to_str().unwrap(), &fs::read_to_string(file.path()).unwrap());
            }
        }
        println!("{}", folder.display());
        terraform.apply();
    }
}

#[test]
fn each_data_source_that_belongs_to_no_resource_has_an_example() {
    let cloud = Cloud::sandbox();
    let resources = cloud.terraform().types("resource_schemas");
    for name in cloud.terraform().types("data_source_schemas").into_iter().filter(|name| !resources.contains(name)) {
        let hcl = fs::read_to_string(example_path(&format!("data-sources/{name}/data-source.tf"))).unwrap_or_default();
        assert!(hcl.contains(&format!("data {name:?} \"example\"")), "{name} has no example");
    }
}

mod any_cloud {
    use std::fs;

    use serde_json::{Value, json};

    use crate::support::{Cli, Cloud, Kind, Service, Workspace, eventually, example_path, list, text};

    fn delete_outside_terraform(cloud: &Cloud, resource: &str, state: &Value) {
        let id = text(&state["id"]);
        let kind = match resource {
            "steady_server" => Kind::Server,
            "steady_fleet" => return cloud.remove(Kind::Server, &text(&state["members"][0]["id"])),
            "steady_address" => Kind::Address,
            "steady_application_credential" => Kind::Credential,
            "steady_key_pair" => Kind::KeyPair,
            "steady_security_group" => Kind::SecurityGroup,
            "steady_network" => Kind::Network,
            "steady_subnet" => Kind::Subnet,
            "steady_router" => Kind::Router,
            "steady_port" => Kind::Port,
            "steady_volume" => Kind::Volume,
            "steady_volume_snapshot" => Kind::Snapshot,
            "steady_image" => Kind::Image,
            "steady_server_group" => Kind::ServerGroup,
            "steady_dns_zone" => Kind::Zone,
            "steady_dns_record_set" => return cloud.api.delete(Service::Dns, &crate::dns::record_set_path(&id)),
            "steady_load_balancer" => Kind::LoadBalancer,
            part if part.starts_with("steady_lb_") => {
                let path = crate::load_balancers::path_of(part, state);
                return drop(cloud.change_octavia(reqwest::Method::DELETE, &path, Value::Null));
            }
            "steady_security_group_rule" => {
                return cloud.api.delete(Service::Network, &format!("/security-group-rules/{id}"));
            }
            "steady_router_interface" => {
                let path = format!("/routers/{}/remove_router_interface", text(&state["router_id"]));
                return drop(cloud.api.put(Service::Network, &path, json!({ "port_id": id })));
            }
            "steady_address_association" => {
                let detached = json!({ "floatingip": { "port_id": null } });
                return drop(cloud.api.put(Service::Network, &format!("/floatingips/{id}"), detached));
            }
            "steady_port_forwarding" => {
                let path = format!("/floatingips/{}/port_forwardings", text(&state["address_id"]));
                let id = text(&cloud.api.get(Service::Network, &path)["port_forwardings"][0]["id"]);
                return cloud.api.delete(Service::Network, &format!("{path}/{id}"));
            }
            "steady_router_route" => {
                let path = format!("/routers/{}", text(&state["router_id"]));
                return drop(cloud.api.put(Service::Network, &path, json!({ "router": { "routes": [] } })));
            }
            "steady_subnet_route" => {
                let path = format!("/subnets/{}", text(&state["subnet_id"]));
                return drop(cloud.api.put(Service::Network, &path, json!({ "subnet": { "host_routes": [] } })));
            }
            "steady_volume_attachment" => {
                let server = text(&state["server_id"]);
                cloud.api.delete(Service::Compute, &format!("/servers/{server}/os-volume_attachments/{id}"));
                return eventually("the volume is free", || {
                    cloud.find(Kind::Server, &server).unwrap()["os-extended-volumes:volumes_attached"] == json!([])
                });
            }
            _ => panic!("this test does not know how to delete a {resource}"),
        };
        cloud.remove(kind, &id);
    }

    fn generated_configuration_plans_nothing(cloud: &Cloud, address: &str, id: &str) {
        let importer = cloud.terraform();
        importer.config(&format!("import {{\n  to = {address}\n  id = {id:?}\n}}"));
        importer.run(&["plan", "-generate-config-out=generated.tf"]).succeeded();
        importer.run(&["apply", "-auto-approve"]).succeeded().says(&["1 imported, 0 added, 0 changed, 0 destroyed"]);
        assert!(!importer.read("generated.tf").contains("steady:"), "the stamp shows in {address}");
        importer.assert_no_changes();
    }

    #[test]
    fn each_resource_has_an_example_that_applies_plans_empty_imports_notices_a_deletion_and_is_destroyed() {
        let cloud = Cloud::any();
        for resource in cloud.terraform().types("resource_schemas") {
            println!("{resource}");
            let (terraform, address) = (cloud.terraform(), format!("{resource}.example"));
            terraform.example(&format!("resources/{resource}/resource.tf")).apply();
            terraform.assert_no_changes();

            let script = fs::read_to_string(example_path(&format!("resources/{resource}/import.sh"))).unwrap();
            assert!(script.contains(&format!("terraform import {address} ")));
            let first = terraform.attributes(&address);
            generated_configuration_plans_nothing(&cloud, &address, &text(&first["id"]));

            delete_outside_terraform(&cloud, &resource, &first);
            let verb = match &*resource {
                "steady_fleet" => "update",
                _ if first["public_address"] == true => "replace",
                _ => "create",
            };
            assert_eq!(terraform.plan(), [format!("{verb} {address}")]);
            terraform.apply();
            terraform.destroy();
            cloud.assert_nothing_is_left();
        }
    }

    #[test]
    fn the_web_cluster_applies_plans_empty_changes_in_place_imports_and_is_destroyed_with_terraform_and_tofu() {
        for cli in Cli::BOTH {
            let cloud = Cloud::any();
            let workspace = Workspace::new(&cloud, cli);
            workspace.example("web-cluster/main.tf").apply();

            let group = cloud.find(Kind::ServerGroup, &workspace.id("steady_server_group.web")).unwrap();
            for index in 0..3 {
                let state = workspace.attributes(&format!("steady_server.web[{index}]"));
                assert!(list(&group["members"]).contains(&state["id"]));
                assert_eq!(cloud.find(Kind::Server, &text(&state["id"])).unwrap()["key_name"], cloud.name("web"));

                let address = cloud.find(Kind::Address, &text(&state["public_address_id"])).unwrap();
                assert_eq!(address["router_id"], workspace.id("steady_router.web"));
                let port = cloud.find(Kind::Port, &text(&address["port_id"])).unwrap();
                assert_eq!(port["security_groups"], json!([workspace.id("steady_security_group.web")]));

                let volume = cloud.find(Kind::Volume, &workspace.id(&format!("steady_volume.data[{index}]"))).unwrap();
                assert_eq!(
                    [&volume["status"], &volume["attachments"][0]["server_id"]],
                    [&json!("in-use"), &state["id"]]
                );
            }
            let pool = format!("/pools/{}", workspace.id("steady_lb_pool.web"));
            let members = cloud.octavia(&format!("{pool}/members"));
            for index in 0..3 {
                let ip = &workspace.attributes(&format!("steady_server.web[{index}]"))["private_ip"];
                assert!(list(&members).iter().any(|member| member["address"] == *ip));
            }
            let record_set = crate::dns::record_set_path(&workspace.id("steady_dns_record_set.www"));
            let balancer = cloud.find(Kind::LoadBalancer, &workspace.id("steady_load_balancer.web")).unwrap();
            let address = cloud.made(Kind::Address).into_iter().find(|each| each["port_id"] == balancer["vip_port_id"]);
            let records = json!([address.unwrap()["floating_ip_address"]]);
            assert_eq!(cloud.api.get(Service::Dns, &record_set)["records"], records);
            workspace.assert_no_changes();

            let changed = workspace.read("main.tf").replace("ROUND_ROBIN", "SOURCE_IP").replace("= 300", "= 60");
            workspace.config(&changed.replace("/health", "/ready")).apply().says(&["0 added, 3 changed, 0 destroyed"]);
            assert_eq!(cloud.octavia(&pool)["lb_algorithm"], "SOURCE_IP");
            assert_eq!(cloud.api.get(Service::Dns, &record_set)["ttl"], 60);
            workspace.assert_no_changes();

            let imports = workspace
                .instances()
                .into_keys()
                .map(|address| format!("import {{\n  to = {address}\n  id = {:?}\n}}\n", workspace.id(&address)));
            let importer = Workspace::new(&cloud, cli);
            importer.config(&(workspace.read("main.tf") + &String::from_iter(imports)));
            importer.apply().says(&["28 imported, 0 added", " 0 destroyed"]);
            importer.assert_no_changes();
            importer.destroy();
            cloud.assert_nothing_is_left();
        }
    }
}
