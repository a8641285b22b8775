//! Application credentials, kept in the state or ephemeral.

use serde_json::json;

use crate::support::{Cli, Cloud, Kind, Workspace, eventually, text};

const IT: &str = "steady_application_credential.it";
const SECRET: &str = "correct-horse-battery-staple";

fn credential(block: &str, arguments: &str) -> String {
    format!("{block} \"steady_application_credential\" \"it\" {{\nname = \"${{local.prefix}}-it\"\n{arguments}\n}}\n")
}

/// A second provider block that signs in with the credential at `address`, and a data source that uses it.
fn used(cloud: &Cloud, address: &str) -> String {
    format!(
        "provider \"steady\" {{\nalias = \"app\"\ncloud = {:?}\napplication_credential_id = {address}.id\n\
         application_credential_secret = {address}.secret\n}}\ndata \"steady_project\" \"app\" {{ provider = steady.app }}\n",
        cloud.entry
    )
}

#[test]
fn the_secret_outlasts_a_lost_reply_and_an_error_does_not_echo_it() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    cloud.on(
        "POST /application_credentials$",
        json!({ "reply": { "status": 400, "message": format!("bad: {SECRET}") } }),
    );
    terraform.write("secret", SECRET).config(&credential("resource", "secret = file(\"secret\")"));
    terraform.apply_fails().says(&["bad: (hidden)"]).never_says(&[SECRET]);

    cloud.on("POST /application_credentials$", json!({ "drop": "after" }));
    terraform.config(&credential("resource", "")).apply();
    terraform.config(&(credential("resource", "") + &used(&cloud, IT))).apply();
    assert_eq!(cloud.made(Kind::Credential).len(), 1);
}

#[test]
fn a_colleague_keeps_it_in_the_state_and_cannot_replace_it() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&credential("resource", "")).apply();
    terraform.provider("cloud = \"sandbox-colleague\"").apply().says(&["belongs to user", "0 added"]);
    terraform.config(&credential("resource", "unrestricted = true")).plan_fails().says(&["belongs to user"]);
}

#[test]
fn a_replacement_that_keystone_would_refuse_is_refused_at_plan_time() {
    let cloud = Cloud::stock();
    let terraform = cloud.terraform();
    terraform.config(&credential("resource", "")).apply();
    for (argument, value, complaint) in [
        ("roles", "[\"admin\"]", "no role \"admin\""),
        ("expires_at", "\"2020-01-01T00:00:00Z\"", "has passed"),
        ("expires_at", "\"2099-01-01\"", "a time with a zone"),
    ] {
        terraform.config(&credential("resource", &format!("{argument} = {value}")));
        terraform.plan_fails().points_at(argument).says(&[complaint]);
    }
}

#[test]
fn an_ephemeral_one_whose_create_is_in_doubt_is_not_left_behind() {
    let cloud = Cloud::stock();
    cloud.on("POST /application_credentials$", json!({ "reply": { "status": 500, "when": "after" } }));
    let terraform = cloud.terraform();
    terraform.config(&(credential("ephemeral", "") + &used(&cloud, &format!("ephemeral.{IT}")))).run(&["plan"]);
    assert_eq!(cloud.requests("DELETE .*/application_credentials/").len(), 1);
    cloud.assert_nothing_is_left();
}

#[test]
fn an_ephemeral_one_is_deleted_after_ctrl_c_and_after_a_plan_that_fails() {
    let cloud = Cloud::stock();
    cloud.on("GET /flavors", json!({ "hang": "before" }));
    let terraform = cloud.terraform();
    let slow = "data \"steady_flavor\" \"it\" {\nprovider = steady.app\nname = local.flavor\n}";
    terraform.config(&(credential("ephemeral", "") + &used(&cloud, &format!("ephemeral.{IT}")) + slow));
    let mut run = terraform.spawn(&["plan"]);
    eventually("the lookup hangs", || !cloud.requests("GET .*/flavors").is_empty());
    run.signal("INT");
    eventually("the run has ended", || run.has_ended());
    cloud.assert_nothing_is_left();

    terraform.config(&terraform.read("main.tf").replace("local.flavor", "\"nope\"")).plan_fails().says(&["nope"]);
    cloud.assert_nothing_is_left();
}

mod any_cloud {
    use super::*;

    #[test]
    fn a_credential_signs_in_with_its_roles_and_its_secret_shows_in_no_log() {
        let cloud = Cloud::any();
        let mut terraform = cloud.terraform();
        let hcl = |expiry: &str| credential("resource", &format!("roles = [\"Reader\"]\nexpires_at = {expiry:?}"));
        let made = terraform.env("TF_LOG", "trace").config(&hcl("2099-01-01T02:00:00+02:00")).apply();
        let secret = text(&terraform.attributes(IT)["secret"]);
        made.says(&["application_credentials"]).never_says(&[&secret]);
        assert!(text(&cloud.made(Kind::Credential)[0]["expires_at"]).starts_with("2099-01-01T00:00:00"));

        let in_use = hcl("2099-01-01T00:00:00Z") + &used(&cloud, IT);
        terraform.config(&in_use).apply().says(&["0 added, 1 changed"]).never_says(&[&secret]);
        assert_eq!(terraform.attributes("data.steady_project.app")["id"], cloud.api.project_id());
        terraform.assert_no_changes();
        terraform.config("").apply().never_says(&[&secret]);
        cloud.assert_nothing_is_left();
    }

    #[test]
    fn an_ephemeral_one_signs_in_and_is_in_no_log_plan_or_state_and_gone_afterwards() {
        let cloud = Cloud::any();
        for cli in Cli::BOTH {
            let mut workspace = Workspace::new(&cloud, cli);
            workspace.env("TF_LOG", "trace").write("secret", SECRET);
            let hcl = credential("ephemeral", "secret = file(\"secret\")") + &used(&cloud, &format!("ephemeral.{IT}"));
            workspace.config(&hcl).run(&["plan", "-out=saved"]).succeeded().never_says(&[SECRET]);
            workspace.run(&["show", "-json", "saved"]).succeeded().never_says(&[SECRET]);
            workspace.run(&["apply", "saved"]).succeeded().never_says(&[SECRET]);
            assert_eq!(workspace.attributes("data.steady_project.app")["id"], cloud.api.project_id());
            assert!(!workspace.read("terraform.tfstate").contains(SECRET));
            cloud.assert_nothing_is_left();
        }
    }
}
