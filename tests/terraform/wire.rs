//! Corners of the plugin protocol.

use std::fs;

use serde_json::json;

use crate::support::{Cli, Cloud, Workspace};

#[test]
fn the_plugin_starts_whatever_tmpdir_is() {
    let cloud = Cloud::stock();
    let mut terraform = cloud.terraform();
    terraform.config(r#"resource "steady_address" "spare" {}"#);
    for name in ["long".repeat(40), "a|b".to_owned()] {
        let folder = terraform.path(&name);
        fs::create_dir(&folder).unwrap();
        terraform.env("TMPDIR", folder).run(&["validate"]).succeeded();
    }
}

#[test]
fn a_number_that_no_float_holds_exactly_is_checked_like_any_other() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(r#"resource "steady_volume" "data" { size = 1.1 }"#).plan_fails().says(&["whole number; got 1.1"]);
    terraform.config(r#"resource "steady_address" "spare" {}"#).provider("requests_per_second = 0.01");
    terraform.plan_fails().says(&["got 0.01"]);
}

#[test]
fn a_message_holds_no_backtrace_whatever_the_environment_says() {
    let cloud = Cloud::stock();
    let mut terraform = cloud.terraform();
    terraform.env("RUST_BACKTRACE", "1").config(r#"resource "steady_volume" "data" { size = 0 }"#);
    terraform.plan_fails().says(&["got 0"]).never_says(&["steady::"]);
}

const ADDRESS: &str = r#"resource "steady_address" "spare" {}"#;

fn refuse(cloud: &Cloud, method: &str) {
    cloud.calm();
    let reply = json!({ "status": 400, "message": format!("no {method} today") });
    cloud.fault(json!({ "method": method, "path": "/floatingips", "times": 0, "reply": reply }));
}

#[test]
fn terraform_and_tofu_show_a_diagnostic_from_every_call_about_a_provider_resource_or_data_source() {
    for cli in Cli::BOTH {
        let cloud = Cloud::stock();
        let terraform = Workspace::new(&cloud, cli);
        let validate = || terraform.run(&["validate"]).failed();
        terraform.config(ADDRESS).provider("requests_per_second = -5");
        validate().says(&["got -5"]);
        terraform.provider(r#"cloud = "sandpit""#).plan_fails().says(&["sandpit"]);
        terraform.provider(r#"cloud = "sandbox""#).config(r#"resource "steady_volume" "v" { size = null }"#);
        validate().says(&["`size` is required"]);
        terraform.config(r#"data "steady_address" "a" { project_id = "x" }"#);
        validate().says(&["`project_id` is read-only"]);
        terraform.config(r#"data "steady_image" "i" { name = "no-image" }"#).plan_fails().says(&["no-image"]);
        terraform
            .config("resource \"steady_server\" \"s\" {\nname = \"s\"\nflavor = \"no-flavor\"\nimage = local.image\n}");
        terraform.plan_fails().says(&["no-flavor"]);

        refuse(&cloud, "POST");
        terraform.config(ADDRESS).apply_fails().says(&["no POST today"]);
        cloud.calm();
        terraform.apply();
        refuse(&cloud, "GET");
        terraform.plan_fails().says(&["no GET today"]);

        let mut state = terraform.state();
        let id = terraform.id("steady_address.spare");
        state["resources"][0]["instances"] = json!([{ "schema_version": 0, "attributes_flat": { "id": id } }]);
        terraform.write("terraform.tfstate", &state.to_string()).plan_fails().says(&["The state is damaged"]);
        terraform.write("terraform.tfstate", "");
        terraform.run(&["import", "steady_address.spare", &id]).failed().says(&["no GET today"]);

        terraform.config(r#"resource "terraform_data" "old" {}"#).apply();
        terraform.config(&format!("{ADDRESS}\nmoved {{\nfrom = terraform_data.old\nto = steady_address.spare\n}}"));
        terraform.plan_fails().says(&["can move to steady_address"]);
    }
}

#[test]
fn terraform_shows_a_diagnostic_from_every_call_about_a_list_or_an_action() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    let query = |kind: &str, filter: &str| {
        terraform.write(
            "all.tfquery.hcl",
            &format!("list {kind:?} \"all\" {{\nprovider = steady\nconfig {{ {filter} }}\n}}"),
        )
    };
    query("steady_server", "tags = [null]").run(&["validate", "-query"]).failed().says(&["no null element"]);
    refuse(&cloud, "GET");
    query("steady_address", "").run(&["query"]).failed().says(&["no GET today"]);

    let invoke = |command: &str, timeout: &str| {
        let config = format!("config {{\nserver_id = \"no-server\"\ntimeout = {timeout}\n}}");
        terraform.config(&format!(
            "variable \"late\" {{ default = \"soon\" }}\naction \"steady_server_stop\" \"a\" {{\n{config}\n}}"
        ));
        terraform.run(&command.split(' ').collect::<Vec<_>>()).failed()
    };
    invoke("validate", "\"soon\"").says(&["must be a duration"]);
    invoke("plan -invoke=action.steady_server_stop.a", "var.late").says(&["must be a duration"]);
    invoke("apply -auto-approve -invoke=action.steady_server_stop.a", "null").says(&["no-server"]);
}
