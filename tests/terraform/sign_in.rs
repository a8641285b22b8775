//! Each way to sign in, from each place that can hold it.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::single_sign_on::access_token;
use crate::support::{Api, Cloud, Kind, Service, Workspace, text};

const ADDRESS: &str = r#"resource "steady_address" "spare" {}"#;

/// The settings of each way, under the names that the block, the variables and `clouds.yaml` share.
fn ways(cloud: &Cloud) -> [Vec<(&'static str, String)>; 7] {
    let entries: Value = serde_saphyr::from_str(&cloud.clouds_yaml()).unwrap();
    let credential = |key| (key, text(&entries["clouds"]["sandbox-app"]["auth"][key]));
    let password = ("password", "sandbox".to_owned());
    let federated = |auth_type: &str, keys: &[&'static str]| {
        let auth = &entries["clouds"]["sandbox-oidc-password"]["auth"];
        let keys = ["identity_provider", "protocol", "project_id"].iter().chain(keys);
        Vec::from_iter(keys.map(|key| (*key, text(&auth[key]))).chain([("auth_type", auth_type.to_owned())]))
    };
    [
        vec![("username", "demo".to_owned()), password.clone(), ("project_name", "demo".to_owned())],
        vec![("user_id", cloud.api.user_id()), password, ("project_id", cloud.api.project_id())],
        vec![credential("application_credential_id"), credential("application_credential_secret")],
        vec![("token", cloud.api.token()), ("project_name", "demo".to_owned())],
        [federated("v3oidcaccesstoken", &[]), vec![("access_token", access_token(cloud))]].concat(),
        federated("v3oidcclientcredentials", &["discovery_endpoint", "client_id", "client_secret"]),
        federated("v3oidcpassword", &["discovery_endpoint", "client_id", "client_secret", "username", "password"]),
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
    assert_eq!(cloud.made(Kind::Address).len(), 7);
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
            .partition(|(name, _)| ["password", "secret", "token"].iter().any(|end| name.ends_with(end)));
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
fn a_token_of_one_project_is_traded_when_another_is_named() {
    let cloud = Cloud::sandbox();
    let terraform = cloud.terraform();
    terraform.provider(&format!("cloud = \"sandbox\"\nproject_name = \"other\"\ntoken = {:?}", cloud.api.token()));
    terraform.config(ADDRESS).apply();
    let other = Api::sandbox(cloud.url(), "demo", "other", "RegionOne");
    assert_eq!(terraform.attributes("steady_address.spare")["project_id"], other.project_id());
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

#[test]
fn a_service_with_an_interface_of_its_own_is_looked_up_under_it() {
    let cloud = Cloud::sandbox();
    let mut terraform = cloud.terraform();
    let endpoint = json!({ "interface": "admin", "region_id": "RegionOne", "region": "RegionOne", "url": format!("{}/network", cloud.url()) });
    let catalog = json!([{ "type": "network", "endpoints": [endpoint] }]);
    cloud.fault(json!({ "path": "/auth/tokens", "times": 0, "edit": { "set": { "/token/catalog": catalog } } }));
    terraform.config(ADDRESS).apply_fails().says(&["no public endpoint"]);
    terraform.env("OS_NETWORK_INTERFACE", "admin").apply();
}

#[test]
fn a_resource_lives_in_the_region_of_its_service_and_is_not_lost_when_that_changes() {
    let cloud = Cloud::sandbox();
    let mut terraform = cloud.terraform();
    let volume = "resource \"steady_volume\" \"data\" { size = 1 }";
    terraform.env("OS_NETWORK_REGION_NAME", "RegionTwo").config(&format!("{ADDRESS}\n{volume}")).apply();
    assert_eq!(cloud.requests("POST /two/network/.*/floatingips").len(), 1);
    assert_eq!(cloud.requests("POST /volume/.*/volumes").len(), 1);
    assert_eq!(terraform.attributes("steady_address.spare")["region"], "RegionTwo");
    assert_eq!(terraform.attributes("steady_volume.data")["region"], "RegionOne");
    terraform.assert_no_changes();

    terraform.env("OS_NETWORK_REGION_NAME", "RegionNine").plan_fails().says(&["RegionNine"]);
    terraform.env("OS_NETWORK_REGION_NAME", "").plan_fails().says(&["RegionTwo", "RegionOne"]);
}

#[test]
fn a_profile_that_is_a_url_is_not_fetched() {
    let cloud = Cloud::sandbox();
    let terraform = cloud.terraform();
    let entry = json!({ "profile": cloud.url(), "auth": { "username": "demo", "password": "sandbox" } });
    terraform.write("clouds.yaml", &json!({ "clouds": { "sandbox": entry } }).to_string()).config(ADDRESS);
    terraform.apply_fails().points_at("cloud").says(&["does not download profiles", "Add the auth_url"]);
    assert_eq!(cloud.requests(""), [Value::Null; 0]);
}

mod any_cloud {
    use reqwest::blocking::{Client, ClientBuilder};
    use serde_json::{Value, json};
    use steady::settings::{Arguments, resolve};

    use crate::support::{Cloud, text};

    /// Signs in with the token alone, and with the token and its own project, as an openrc file would have it.
    fn signs_in_with(cloud: &Cloud, identity_url: &str, token: &str) {
        let mut terraform = cloud.terraform();
        terraform.env("OS_CLOUD", "").env("OS_AUTH_URL", identity_url).env("OS_TOKEN", token).provider("");
        terraform.config(r#"data "steady_network" "own" { name = local.network }"#).apply();
        terraform.env("OS_PROJECT_ID", cloud.api.project_id()).apply();
    }

    fn keystone(cloud: &Cloud) -> (Client, String) {
        if !cloud.is_real() {
            return (Client::builder().no_proxy().build().unwrap(), format!("{}/identity/v3", cloud.url()));
        }
        let settings = resolve(&Arguments { cloud: Some(cloud.entry.clone()), ..Default::default() }).unwrap();
        (ClientBuilder::from(settings.tls.client_builder().unwrap()).build().unwrap(), settings.identity_url.into())
    }

    #[test]
    fn a_scoped_token_needs_no_project() {
        let cloud = Cloud::any();
        signs_in_with(&cloud, &keystone(&cloud).1, &cloud.api.token());
    }

    #[test]
    fn a_token_from_an_application_credential_is_used_as_it_is() {
        let cloud = Cloud::any();
        let (client, url) = keystone(&cloud);
        let credentials = format!("{url}/users/{}/application_credentials", cloud.api.user_id());
        let (id, secret) = if cloud.is_real() {
            let expires_at = format!("{:.0}", jiff::Timestamp::now() + jiff::SignedDuration::from_mins(10));
            let body = json!({ "application_credential": { "name": cloud.name("token"), "expires_at": expires_at } });
            let made = client.post(&credentials).header("x-auth-token", cloud.api.token()).json(&body).send();
            let made = &made.unwrap().json::<Value>().unwrap()["application_credential"];
            (text(&made["id"]), text(&made["secret"]))
        } else {
            let entries: Value = serde_saphyr::from_str(&cloud.clouds_yaml()).unwrap();
            let auth = &entries["clouds"]["sandbox-app"]["auth"];
            (text(&auth["application_credential_id"]), text(&auth["application_credential_secret"]))
        };
        let sign_in =
            |auth: Value| client.post(format!("{url}/auth/tokens")).json(&json!({ "auth": auth })).send().unwrap();
        let proof = json!({ "id": id, "secret": secret });
        let issued =
            sign_in(json!({ "identity": { "methods": ["application_credential"], "application_credential": proof } }));
        let token = issued.headers()["x-subject-token"].to_str().unwrap();
        let scope = json!({ "project": { "id": cloud.api.project_id() } });
        let traded = sign_in(json!({ "identity": { "methods": ["token"], "token": { "id": token } }, "scope": scope }));

        signs_in_with(&cloud, &url, token);
        client.delete(format!("{credentials}/{id}")).header("x-auth-token", cloud.api.token()).send().unwrap();
        assert_eq!(traded.status(), 403, "Keystone trades no such token for another");
    }
}
