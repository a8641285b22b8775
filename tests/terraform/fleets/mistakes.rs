//! Bad input is refused before anything is made.

use super::*;

#[test]
fn each_mistake_is_named_at_plan_time() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    for (config, complaint) in [
        (fleet(5001, ""), "`size` must be from 0 to 5000"),
        (fleet(1, "rollout { max_surge = 0 }"), "no roll could begin"),
        (fleet(1, "rollout { max_surge = \"half\" }"), "`max_surge` must be a whole number"),
        (fleet(1, "availability_zone = \"a\"; availability_zones = [\"a\"]"), "not be set together"),
        (fleet(1, "").replace("local.network", "local.network, fixed_ip = \"10.0.0.5\""), "has no key `fixed_ip`"),
        (fleet(1, "volumes = [{ id = \"a\" }]"), "has no key `id`"),
        (fleet(1, "boot_volume = {}"), "`size` is required"),
        (fleet(1, "tags = [for n in range(45) : \"t${n}\"]"), "at most 44"),
        (fleet(900, "image = \"missing\""), "No image has the name or id \"missing\""),
    ] {
        terraform.config(&config).plan_fails().says(&[complaint]);
    }
    assert_eq!(cloud.writes(), Vec::<Value>::new());
}

#[test]
fn damaged_records_stop_a_run_and_drop_no_member() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&fleet(1, "")).apply();
    terraform.write("terraform.tfstate", &terraform.read("terraform.tfstate").replace("slots", "slits"));
    terraform.apply_fails().says(&["`records` are damaged"]);
    assert_eq!(ids(&cloud, Kind::Server), each(&terraform, "id").into_iter().collect());
}
