//! A first deployment, from `check` to destroy, under each way in which public clouds differ from stock OpenStack.

use serde_json::{Value, json};

use crate::day_two::web;
use crate::support::{Cloud, Kind, list};

const KEY: &str = "resource \"steady_key_pair\" \"me\" {\nname = \"me\"\ngenerate = true\n}\n";
const PUBLIC: &str = "public_address = true";
const ON_VOLUME: &str = "public_address = true\nboot_volume = { size = 1 }";

/// Gives the cloud, with nothing left in it.
fn lives_on(settings: Value, arguments: &str) -> Cloud {
    let cloud = Cloud::stock();
    cloud.set(settings);
    let terraform = cloud.terraform();
    terraform.steady(&["check", "--cloud", "sandbox"]).succeeded();
    let hcl = |more: &str| {
        let usual = "count = 2\nkey_pair = steady_key_pair.me.name\navailability_zone = \"nova\"\ntags = [\"web\"]";
        web(&format!("{usual}\nvolumes = [{{ size = 1, type = \"fast\" }}]\n{arguments}\n{more}")) + KEY
    };
    terraform.config(&hcl("")).apply();
    terraform.assert_settled();
    terraform.apply_in_place(&hcl(
        "flavor = \"m1.medium\"\ntags = [\"new\"]\nvolumes = [{ size = 2, type = \"fast\" }, { size = 1 }]",
    ));
    for server in cloud.made(Kind::Server) {
        assert_eq!([&server["status"], &server["flavor"]["original_name"]], ["ACTIVE", "m1.medium"]);
        assert!(list(&server["tags"]).contains(&json!("new")));
    }
    assert_eq!(cloud.made(Kind::Server).len(), 2);
    terraform.steady(&["orphans", "--cloud", "sandbox", "terraform.tfstate"]).succeeded();
    terraform.destroy();
    cloud.assert_nothing_is_left();
    drop(terraform);
    cloud
}

#[test]
fn a_shared_public_network_with_no_routers_or_floating_ips() {
    let cloud = lives_on(json!({ "shared_public_network": true, "extensions_off": ["router"] }), "networks = null");
    cloud.terraform().config(&web("networks = null\npublic_address = true")).plan_fails().points_at("public_address");
}

#[test]
fn flavors_with_no_disk() {
    let cloud = lives_on(json!({ "diskless_flavors": true }), ON_VOLUME);
    cloud.terraform().config(&web("")).apply_fails().says(&["takes it only for a server with a `boot_volume`"]);
}

#[test]
fn no_security_groups() {
    let cloud = lives_on(json!({ "extensions_off": ["security-group"] }), PUBLIC);
    let terraform = cloud.terraform();
    let group = "resource \"steady_security_group\" \"it\" { name = \"it\" }";
    for hcl in [group.to_owned(), web("security_groups = [\"web\"]")] {
        terraform.config(&hcl).plan_fails().says(&["`security-group` extension"]);
    }
}

#[test]
fn stamps_that_are_dropped() {
    lives_on(json!({ "dropped_on_create": ["tags", "description", "metadata"] }), ON_VOLUME);
}

#[test]
fn stamps_that_are_refused_by_a_cloud_with_an_old_nova_that_lists_no_extensions() {
    let settings = json!({
        "refused_on_create": ["tags", "description"], "forbidden_to_members": ["extensions"], "nova_max_version": "2.60",
    });
    lives_on(settings, ON_VOLUME);
}

#[test]
fn calls_that_are_forbidden_to_members() {
    let forbidden = ["quotas", "availability-zones", "volume-types", "server-history"];
    lives_on(json!({ "forbidden_to_members": forbidden }), ON_VOLUME);
}

#[test]
fn small_pages() {
    lives_on(json!({ "page_size": 1 }), ON_VOLUME);
}
