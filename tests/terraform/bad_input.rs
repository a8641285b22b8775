//! A mistake in the configuration is named, with its cause, before anything is made.

use std::collections::BTreeMap;

use serde_json::json;

use crate::support::{Cloud, Output, Service, text};

/// Applies a server that would be fine but for `mistake`.
#[track_caller]
fn refused(cloud: &Cloud, mistake: &str) -> Output {
    let lines =
        [r#"name = "web""#, r#"flavor = "m1.small""#, r#"image = "debian-12""#, "public_address = true", mistake];
    let by_attribute: BTreeMap<_, _> = lines.into_iter().map(|line| (line.split(' ').next(), line)).collect();
    let arguments = Vec::from_iter(by_attribute.into_values()).join("\n");
    let terraform = cloud.terraform();
    cloud.forget_requests();
    let output = terraform.config(&format!("resource \"steady_server\" \"web\" {{\n{arguments}\n}}")).apply_fails();
    assert_eq!(cloud.writes(), [json!(null); 0]);
    assert!(terraform.instances().is_empty());
    output
}

fn make_network(cloud: &Cloud, name: &str) -> String {
    text(&cloud.api.post(Service::Network, "/networks", json!({ "network": { "name": name } }))["network"]["id"])
}

#[test]
fn an_unknown_flavor_is_refused_with_the_candidates() {
    refused(&Cloud::sandbox(), r#"flavor = "m1.huge""#).points_at("flavor").says(&["m1.huge", "m1.tiny", "m1.medium"]);
}

#[test]
fn an_unknown_image_is_refused_with_the_candidates() {
    refused(&Cloud::sandbox(), r#"image = "debian-2""#).points_at("image").says(&["debian-2", "debian-12"]);
}

#[test]
fn an_unknown_network_is_refused_with_the_candidates() {
    let cloud = Cloud::sandbox();
    refused(&cloud, r#"networks = [{ network = "privat3" }]"#).points_at("networks").says(&["privat3", "private"]);
    refused(&cloud, r#"public_network = "outside""#).points_at("public_network").says(&["outside"]);
}

#[test]
fn an_ambiguous_name_is_refused_with_the_id_of_each_match() {
    let cloud = Cloud::sandbox();
    let ids = [make_network(&cloud, "twin"), make_network(&cloud, "twin")];
    refused(&cloud, r#"networks = [{ network = "twin" }]"#).points_at("networks").says(&["twin", &ids[0], &ids[1]]);
}

#[test]
fn leaving_out_the_network_is_refused_when_the_project_has_several() {
    let cloud = Cloud::sandbox();
    make_network(&cloud, "backstage");
    refused(&cloud, "").says(&["networks", "private", "backstage"]);
}

#[test]
fn a_bad_duration_is_refused_without_asking_the_cloud() {
    let cloud = Cloud::sandbox();
    for duration in ["soon", "20", "-5m"] {
        refused(&cloud, &format!("timeouts {{ create = \"{duration}\" }}")).points_at("create").says(&[duration]);
        assert_eq!(cloud.requests(""), [json!(null); 0]);
    }
}
