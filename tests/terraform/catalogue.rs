//! What a cloud offers, as data sources and the `check` command report it.

use serde_json::{Value, json};

use crate::support::Cloud;

#[test]
fn check_names_what_a_cloud_lacks_and_writes_nothing() {
    let cloud = Cloud::stock();
    cloud.set(json!({ "nova_max_version": "2.60", "extensions_off": ["router"] }));
    let checked = cloud.terraform().steady(&["check", "--cloud", "sandbox"]).succeeded();
    checked.says(&["Neutron lacks `router`", "microversion 2.85", "m1.diskless: 1 vCPU, 2048 MiB of memory, no disk"]);
    assert_eq!(cloud.writes(), Vec::<Value>::new());
}

#[test]
fn check_exits_with_1_when_no_server_can_be_made() {
    for (settings, reason) in [
        (json!({ "server_quota": 0 }), "the quota of servers is used up"),
        (json!({ "nova_max_version": "2.40" }), "needs Nova's microversion 2.52"),
        (json!({ "password": "another" }), "401"),
    ] {
        let cloud = Cloud::stock();
        let workspace = cloud.terraform();
        cloud.set(settings);
        assert_eq!(workspace.steady(&["check", "--cloud", "sandbox"]).says(&[reason]).code, Some(1));
    }
}

#[test]
fn a_quota_that_the_cloud_hides_is_left_out() {
    let cloud = Cloud::stock();
    cloud.fault(json!({ "path": "/quotas/", "times": 0, "reply": { "status": 403 } }));
    let terraform = cloud.terraform();
    terraform.config(r#"data "steady_quota" "it" {}"#).apply();
    let limits = &terraform.attributes("data.steady_quota.it")["limits"];
    assert_eq!([&limits["servers"], &limits["addresses"]], [&json!(2000), &Value::Null]);
}

mod any_cloud {
    use std::{thread::sleep, time::Duration};

    use serde_json::{Value, json};

    use crate::support::{Cloud, Operator, Service, list, text};

    fn publish(cloud: &Cloud, suffix: &str, distribution: &str, has_data: bool) -> String {
        let image = json!({
            "name": cloud.name(suffix), "disk_format": "raw", "container_format": "bare", "tags": [cloud.prefix, suffix],
            "os_distro": distribution,
        });
        let id = text(&cloud.api.post(Service::Image, "/images", image)["id"]);
        if has_data {
            cloud.api.upload(&id, vec![0; 1024]);
        }
        // Glance tells the time in whole seconds.
        sleep(Duration::from_millis(1100));
        id
    }

    #[test]
    fn the_most_recent_image_is_the_newest_active_one_that_the_filters_pick() {
        let cloud = Cloud::any();
        let [old, new, _queued] = [("a", "debian", true), ("b", "rocky", true), ("c", "debian", false)]
            .map(|(suffix, distribution, has_data)| publish(&cloud, suffix, distribution, has_data));
        let lookups = r#"
data "steady_image" "by_pattern" {
  name_regex  = "^${local.prefix}-"
  most_recent = true
}
data "steady_image" "by_property" {
  tags        = [local.prefix]
  properties  = { os_distro = "debian" }
  owner       = data.steady_project.it.id
  visibility  = "shared"
  most_recent = true
}
data "steady_images" "all" { tags = [local.prefix] }
data "steady_project" "it" {}
"#;
        let terraform = cloud.terraform();
        terraform.config(lookups).apply();
        assert_eq!(
            [terraform.id("data.steady_image.by_pattern"), terraform.id("data.steady_image.by_property")],
            [new.clone(), old.clone()]
        );
        let all = list(&terraform.attributes("data.steady_images.all")["images"]);
        assert_eq!(
            Vec::from_iter(all.iter().map(|image| text(&image["name"]))),
            ["a", "b", "c"].map(|suffix| cloud.name(suffix))
        );
        terraform.assert_no_changes();

        terraform.config(r#"data "steady_image" "it" { tags = [local.prefix] }"#).plan_fails().says(&[
            "more than one image",
            &old,
            &new,
        ]);
        let private = "data \"steady_image\" \"it\" {\ntags = [local.prefix]\nvisibility = \"private\"\n}";
        terraform.config(private).plan_fails().says(&["There is no image"]);
        terraform.config(r#"data "steady_image" "it" { name_regex = "(" }"#).plan_fails().points_at("name_regex");
    }

    #[test]
    fn the_smallest_flavor_that_fits_is_chosen() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        terraform.config(r#"data "steady_flavor" "it" { min_ram = 1024 }"#).apply();
        let mut fitting = list(&cloud.api.get(Service::Compute, "/flavors/detail")["flavors"]);
        fitting.retain(|flavor| flavor["ram"].as_u64() >= Some(1024) && flavor["disk"] != 0);
        let size = |flavor: &&Value| ["vcpus", "ram", "disk"].map(|field| flavor[field].as_u64());
        assert_eq!(terraform.id("data.steady_flavor.it"), fitting.iter().min_by_key(size).unwrap()["id"]);
        terraform
            .config(r#"data "steady_flavor" "it" { min_vcpus = 9999 }"#)
            .plan_fails()
            .says(&["min_vcpus = 9999", "Candidates"]);
    }

    #[test]
    fn a_flavor_is_found_by_its_extra_specs() {
        let (mut operator, cloud) = Operator::with_any_cloud();
        let (mut name, mut specs) = ("m1.medium".to_owned(), json!({ "hw_rng:allowed": "True" }));
        if cloud.is_real() {
            (name, specs) = (cloud.name("special"), json!({ "steady:test": cloud.prefix }));
            let id =
                operator.make(Service::Compute, "flavor", json!({ "name": name, "vcpus": 8, "ram": 8192, "disk": 1 }));
            operator.api.post(
                Service::Compute,
                &format!("/flavors/{id}/os-extra_specs"),
                json!({ "extra_specs": specs }),
            );
        }
        let terraform = cloud.terraform();
        terraform.config(&format!("data \"steady_flavor\" \"it\" {{ extra_specs = {specs} }}")).apply();
        let found = terraform.attributes("data.steady_flavor.it");
        assert_eq!([&found["name"], &found["extra_specs"]], [&json!(name), &specs]);
    }

    #[test]
    fn the_project_its_quotas_and_its_zones_are_what_the_cloud_says() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        let all =
            ["project", "quota", "availability_zones"].map(|kind| format!("data \"steady_{kind}\" \"it\" {{}}\n"));
        terraform.config(&all.concat()).apply();
        let [project, quota, zones] = ["project", "quota", "availability_zones"]
            .map(|kind| terraform.attributes(&format!("data.steady_{kind}.it")));

        assert!(list(&project["roles"]).contains(&json!("member")) && project["endpoints"]["compute"].is_string());
        let limits = cloud.api.get(Service::Compute, "/limits");
        assert_eq!(quota["limits"]["servers"], limits["limits"]["absolute"]["maxTotalInstances"]);
        let details = cloud.api.get(Service::Network, &format!("/quotas/{}/details", text(&project["id"])));
        assert_eq!(quota["limits"]["addresses"], details["quota"]["floatingip"]["limit"]);
        assert!(quota["used"]["gigabytes"].is_number() && quota["used"]["cores"].is_number());
        let listed = cloud.api.get(Service::Compute, "/os-availability-zone");
        assert!(list(&zones["names"]).contains(&listed["availabilityZoneInfo"][0]["zoneName"]));
    }

    #[test]
    fn check_lists_what_a_first_configuration_needs() {
        let cloud = Cloud::any();
        let checked = cloud.terraform().steady(&["check", "--cloud", &cloud.entry]).succeeded();
        checked.says(&[&cloud.flavor, &cloud.image, "Networks", "Servers can be made."]);
    }
}
