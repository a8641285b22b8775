//! `region` on a block.

use serde_json::json;

use crate::day_two::{instant, web};
use crate::key_pairs::PUBLIC_KEYS;
use crate::support::{Cloud, Kind, list, text};

const EVERYWHERE: &str = r#"
locals {
  regions = toset(["RegionOne", "RegionTwo"])
}
data "steady_network" "private" {
  for_each = local.regions
  region   = each.key
  name     = "private"
}
resource "steady_key_pair" "admin" {
  for_each = local.regions
  region   = each.key
  name     = "admin"
  generate = true
}
resource "steady_server" "web" {
  for_each       = local.regions
  region         = each.key
  name           = "web"
  flavor         = local.flavor
  image          = local.image
  key_pair       = steady_key_pair.admin[each.key].name
  networks       = [{ network = data.steady_network.private[each.key].id }]
  public_address = true
  volumes        = [{ size = 1 }]
}
data "steady_quota" "two" {
  region     = "RegionTwo"
  depends_on = [steady_server.web]
}
"#;

fn regions(cloud: &Cloud, kind: Kind) -> Vec<String> {
    let mut regions = Vec::from_iter(cloud.made(kind).iter().map(|row| text(&row["sandbox"]["region"])));
    regions.sort();
    regions
}

#[test]
fn one_provider_block_and_one_sign_in_serve_a_for_each_over_regions() {
    let cloud = instant();
    for workspace in [cloud.terraform(), cloud.tofu()] {
        workspace.config(EVERYWHERE).apply();
        for kind in [Kind::Server, Kind::Address, Kind::Volume, Kind::KeyPair] {
            assert_eq!(regions(&cloud, kind), ["RegionOne", "RegionTwo"], "{kind:?}");
        }
        assert_eq!(workspace.attributes("data.steady_quota.two")["used"]["servers"], 1);
        cloud.forget_requests();
        workspace.assert_no_changes();
        assert_eq!(cloud.requests("POST .*/auth/tokens").len(), 1);
        workspace.destroy();
        cloud.assert_nothing_is_left();
    }
}

#[test]
fn another_region_replaces_and_naming_the_same_one_does_not() {
    let cloud = instant();
    let terraform = cloud.terraform();
    terraform.config(&web("")).apply();
    terraform.config(&web(r#"region = "RegionOne""#)).assert_no_changes();
    terraform.config(&web(r#"region = "Region2""#)).plan_fails().points_at("region").says(&["RegionOne, RegionTwo"]);

    terraform.config(&web(r#"region = "RegionTwo""#)).apply().says(&["1 added, 0 changed, 1 destroyed"]);
    assert_eq!(regions(&cloud, Kind::Server), ["RegionTwo"]);
    terraform.config(&web("")).plan_fails().says(&["RegionTwo", "RegionOne", "give the resource a `region`"]);
    terraform.config("").apply();
    cloud.assert_nothing_is_left();
}

#[test]
fn a_forgotten_region_is_pointed_out_and_a_key_pair_does_not_move_onto_its_namesake() {
    let cloud = instant();
    let key = |region: &str| {
        format!("resource \"steady_key_pair\" \"it\" {{\nname = \"it\"\ngenerate = true\n{region}\n}}\n")
    };
    let (terraform, two) = (cloud.terraform(), r#"region = "RegionTwo""#);
    terraform
        .config(&(key("") + &web(&format!("{two}\nkey_pair = steady_key_pair.it.name"))))
        .plan_fails()
        .says(&["spans regions"]);
    terraform.config(&key("")).apply();
    cloud.terraform().config(&key(two)).apply();
    terraform.config(&key(two)).plan_fails().says(&["There is a key pair \"it\" already"]);
}

#[test]
fn a_region_that_is_known_only_at_apply_is_honoured() {
    let cloud = instant();
    let late = "resource \"terraform_data\" \"late\" { input = \"RegionTwo\" }\n";
    cloud.terraform().config(&(web("region = terraform_data.late.output") + late)).apply();
    assert_eq!(regions(&cloud, Kind::Server), ["RegionTwo"]);
}

#[test]
fn orphans_imports_lists_and_actions_reach_another_region() {
    let cloud = instant();
    let (maker, heir, hcl) = (cloud.terraform(), cloud.terraform(), web(r#"region = "RegionTwo""#));
    maker.config(&hcl).apply();
    let id = maker.id("steady_server.web");
    heir.write("empty.tfstate", "");
    heir.steady(&["orphans", "--cloud", "sandbox", "--region", "RegionTwo", "empty.tfstate"])
        .says(&[&format!("{id}@RegionTwo")]);

    heir.config(&hcl).run(&["import", "steady_server.web", &id]).failed().says(&["ID@REGION"]);
    heir.import("steady_server.web", &format!("{id}@RegionTwo"));
    let query = "list \"steady_server\" \"all\" {\nprovider = steady\nconfig { region = \"RegionTwo\" }\n}";
    heir.write("all.tfquery.hcl", query).run(&["query"]).succeeded().says(&[&id]);

    let stop = "action \"steady_server_stop\" \"it\" {\nconfig {\nserver_id = steady_server.web.id\nregion = steady_server.web.region\n}\n}";
    maker.config(&(hcl + stop)).run(&["apply", "-auto-approve", "-invoke=action.steady_server_stop.it"]).succeeded();
    assert_eq!(list(&cloud.inventory()["servers"])[0]["status"], json!("SHUTOFF"));
}

#[test]
fn an_import_that_finds_a_namesake_in_the_providers_region_does_not_go_on_to_replace_it() {
    let cloud = instant();
    let key = |region: &str| {
        let public_key = PUBLIC_KEYS[0];
        format!(
            "resource \"steady_key_pair\" \"it\" {{\nname = \"it\"\npublic_key = {public_key:?}\nregion = {region:?}\n}}\n"
        )
    };
    for region in ["RegionOne", "RegionTwo"] {
        cloud.terraform().config(&key(region)).apply();
    }
    let importing = |id: &str| key("RegionTwo") + &format!("import {{\nto = steady_key_pair.it\nid = {id:?}\n}}\n");
    for heir in [cloud.terraform(), cloud.tofu()] {
        heir.config(&importing("it")).apply_fails().points_at("region").says(&["\"it@RegionTwo\""]);
        heir.config(&importing("it@RegionTwo")).apply().says(&["1 imported, 0 added"]).never_says(&["@REGION"]);
    }
    assert_eq!(regions(&cloud, Kind::KeyPair), ["RegionOne", "RegionTwo"]);
    let by_command = cloud.terraform();
    by_command
        .config(&key("RegionTwo"))
        .import("steady_key_pair.it", "it")
        .says(&["from region \"RegionOne\"", "it@REGION"]);
}

mod any_cloud {
    use std::env;

    use super::*;
    use crate::support::{Api, Service};

    const IN_BOTH: &str = r#"
data "steady_project" "me" {}
locals {
  regions = { first = data.steady_project.me.region, second = "SECOND" }
}
data "steady_network" "private" {
  for_each = local.regions
  region   = each.value
  name     = local.network
}
resource "steady_key_pair" "admin" {
  for_each = local.regions
  region   = each.value
  name     = "${local.prefix}-${each.key}"
  generate = true
}
resource "steady_server" "web" {
  for_each       = local.regions
  region         = each.value
  name           = "${local.prefix}-${each.key}"
  flavor         = local.flavor
  image          = local.image
  key_pair       = steady_key_pair.admin[each.key].name
  networks       = [{ network = data.steady_network.private[each.key].id }]
  public_address = true
  volumes        = [{ size = 1 }]
}
"#;

    /// A real cloud serves only if `STEADY_TEST_SECOND_REGION` names a region with the same flavor, image and networks.
    #[test]
    fn blocks_in_two_regions_are_applied_imported_moved_and_destroyed() {
        let named = env::var("STEADY_TEST_SECOND_REGION").ok().filter(|name| !name.is_empty());
        let cloud = if named.is_some() { Cloud::any() } else { Cloud::stock() };
        let second = named.filter(|_| cloud.is_real()).unwrap_or("RegionTwo".into());
        let real_second = cloud.is_real().then(|| cloud.real_region(&second));
        let second_api = match cloud.is_real() {
            true => Api::entry(&cloud.entry).in_region(&second),
            false => Api::sandbox(cloud.url(), "demo", "demo", &second),
        };
        let network = |region: &str| {
            format!("resource \"steady_network\" \"it\" {{\nname = local.prefix\nregion = {region}\n}}\n")
        };
        let (terraform, both) = (cloud.terraform(), IN_BOTH.replace("SECOND", &second));
        terraform.config(&(both.clone() + &network("local.regions.first"))).apply();
        terraform.assert_no_changes();
        for (key, api) in [("first", &cloud.api), ("second", &second_api)] {
            let server = terraform.attributes(&format!("steady_server.web[{key:?}]"));
            assert_eq!(server["region"] == second, key == "second");
            let shown = api.get(Service::Compute, &format!("/servers/{}", text(&server["id"])))["server"].take();
            assert_eq!(shown["key_name"], cloud.name(key));
            assert_eq!(shown["os-extended-volumes:volumes_attached"][0]["id"], server["attached_volumes"][0]["id"]);
            let address = api.get(Service::Network, &format!("/floatingips/{}", text(&server["public_address_id"])));
            assert_eq!(address["floatingip"]["port_id"], server["interfaces"][0]["port_id"]);
        }

        let old = terraform.id("steady_network.it");
        terraform.config(&(both + &network("local.regions.second"))).apply().says(&["1 added, 0 changed, 1 destroyed"]);
        let new = terraform.id("steady_network.it");
        assert_eq!(cloud.find(Kind::Network, &old), None);
        assert_eq!(second_api.get(Service::Network, &format!("/networks/{new}"))["network"]["name"], cloud.prefix);

        let heir = cloud.terraform();
        heir.config(&network(&format!("{second:?}"))).import("steady_network.it", &format!("{new}@{second}"));
        heir.assert_no_changes();
        terraform.destroy();
        real_second.iter().chain([&cloud]).for_each(Cloud::assert_nothing_is_left);
    }

    #[test]
    fn a_block_may_name_the_providers_own_region() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        let hcl = r#"data "steady_project" "me" {}
            resource "steady_network" "it" {
              name   = "${local.prefix}-it"
              region = data.steady_project.me.region
            }"#;
        terraform.config(hcl).apply();
        terraform.assert_no_changes();
        assert_eq!(cloud.made(Kind::Network).len(), 1);
    }
}
