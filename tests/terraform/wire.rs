//! Corners of the plugin protocol.

use std::fs;

use crate::support::Cloud;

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
