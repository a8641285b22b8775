//! Each way to sign in, from each place that can hold it.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::support::{Api, Cloud, Kind, Service, Workspace, text};

const ADDRESS: &str = r#"resource "steady_address" "spare" {}"#;

/// The settings of each way, under the names that the block, the variables and `clouds.yaml` share.
fn ways(cloud: &Cloud) -> [Vec<(&'static str, String)>; 4] {
    let entries: Value = serde_saphyr::from_str(&cloud.clouds_yaml()).unwrap();
    let credential = |key| (key, text(&entries["clouds"]["sandbox-app"]["auth"][key]));
    let password = ("password", "sandbox".to_owned());
    [
        vec![("username", "demo".to_owned()), password.clone(), ("project_name", "demo".to_owned())],
        vec![("user_id", cloud.api.user_id()), password, ("project_id", cloud.api.project_id())],
        vec![credential("application_credential_id"), credential("application_credential_secret")],
        vec![("token", cloud.api.token()), ("project_name", "demo".to_owned())],
    ]
    .map(|way| [way, vec![("auth_url", format!("{}/identity", cloud.url()))]].concat())
}

fn every_way_signs_in(put: impl Fn(&mut Workspace, Vec<(&str, String)>)) {
    let cloud = Cloud::sandbox();
    for way in ways(&cloud) {
        let mut terraform = cloud.terraform();
        terraform.write("clouds.yaml", "").provider("region = \"RegionOne\"");
        put(&mut terraform, way);
        terraform.config(ADDRESS).apply();
        assert_eq!(terraform.attributes("steady_address.spare")["project_id"], cloud.api.project_id());
    }
    assert_eq!(cloud.made(Kind::Address).len(), 4);
}

#[test]
fn every_way_works_from_the_provider_block() {
    every_way_signs_in(|terraform, way| {
        let lines = way.iter().map(|(name, value)| format!("{name} = {value:?}\n"));
        terraform.provider(&format!("{}region = \"RegionOne\"", String::from_iter(lines)));
    });
}

#[test]
fn every_way_works_from_the_variables_of_an_openrc_file() {
    every_way_signs_in(|terraform, way| {
        for (name, value) in way {
            terraform.env(&format!("OS_{}", name.to_uppercase()), value);
        }
    });
}

#[test]
fn every_way_works_from_clouds_yaml_and_secure_yaml_in_the_home_folder() {
    every_way_signs_in(|terraform, way| {
        let (secrets, rest): (Vec<_>, _) = way
            .into_iter()
            .partition(|(name, _)| ["password", "application_credential_secret", "token"].contains(name));
        let file = |auth: Vec<_>| json!({ "clouds": { "mine": { "auth": Value::from_iter(auth) } } }).to_string();
        std::fs::remove_file(terraform.path("clouds.yaml")).unwrap();
        terraform.write("home/.config/openstack/clouds.yaml", &file(rest));
        terraform.write("home/.config/openstack/secure.yaml", &file(secrets));
        terraform.env("OS_CLOUD", "mine");
    });
}

#[test]
fn an_alias_works_in_the_project_it_names_while_os_cloud_is_set() {
    let cloud = Cloud::sandbox();
    let mut terraform = cloud.terraform();
    terraform.env("OS_CLOUD", "sandbox").env("OS_PROJECT_ID", cloud.api.project_id()).provider("").config(
        r#"
provider "steady" {
  alias        = "other"
  project_name = "other"
}
resource "steady_address" "here" {}
resource "steady_address" "there" { provider = steady.other }
"#,
    );
    terraform.apply();

    let other = Api::sandbox(cloud.url(), "demo", "other", "RegionOne");
    for (api, address) in [(&cloud.api, "steady_address.here"), (&other, "steady_address.there")] {
        let shown = api.get(Service::Network, &format!("/floatingips/{}", terraform.id(address)));
        assert_eq!(shown["floatingip"]["project_id"], api.project_id());
    }
}

#[test]
fn wrong_credentials_are_tried_once_and_named_without_the_secret() {
    for (entry, attribute, who) in [
        ("sandbox", "password", "user \"demo\""),
        ("sandbox", "token", "a token"),
        ("sandbox-app", "application_credential_secret", "application credential"),
    ] {
        let cloud = Cloud::sandbox();
        let terraform = cloud.terraform();
        terraform.provider(&format!("cloud = {entry:?}\n{attribute} = \"wrong-secret\"")).config(ADDRESS);
        let output = terraform.apply_fails().says(&[attribute, who, "clouds.yaml"]);
        assert!(!output.text().contains("wrong-secret"), "{output}");
        assert_eq!(cloud.requests("POST .*/auth/tokens").len(), 1);
        assert_eq!(cloud.writes(), [Value::Null; 0]);
    }
}

#[test]
fn an_unknown_cloud_is_refused_with_the_entries_that_exist() {
    let cloud = Cloud::sandbox();
    let terraform = cloud.terraform();
    terraform.provider(r#"cloud = "sandpit""#).config(ADDRESS);
    terraform.apply_fails().points_at("cloud").says(&["sandpit", "sandbox-admin"]);
}

#[test]
fn an_unknown_region_is_refused_with_the_regions_that_exist() {
    let cloud = Cloud::sandbox();
    let terraform = cloud.terraform();
    terraform.provider("cloud = \"sandbox\"\nregion = \"RegionNine\"").config(ADDRESS);
    terraform.apply_fails().says(&["RegionNine", "RegionTwo"]);
}

#[test]
fn the_password_of_os_cloud_is_not_sent_to_the_blocks_auth_url() {
    let cloud = Cloud::sandbox();
    let elsewhere = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut terraform = cloud.terraform();
    let block = format!("auth_url = \"http://{}\"\nusername = \"demo\"", elsewhere.local_addr().unwrap());
    terraform.env("OS_CLOUD", "sandbox").provider(&block).config(ADDRESS);
    terraform.apply_fails().says(&["No password", "Nothing was taken from entry \"sandbox\""]);
    elsewhere.set_nonblocking(true).unwrap();
    assert!(elsewhere.accept().is_err());
}
