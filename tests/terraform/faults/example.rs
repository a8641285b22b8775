//! examples/refresh-after-503.

use std::process::Command;

use regex::Regex;

use crate::support::{PROVIDER, Running};

#[test]
fn the_503_example_runs_by_its_one_command() {
    let mut example = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/refresh-after-503/run"));
    let mut output = Running::start(example.env("STEADY_PROVIDER", PROVIDER)).wait();
    output.stdout = Regex::new(r"\x1b\[\d+m").unwrap().replace_all(&output.stdout, "").into();
    output.succeeded().says(&[
        "The cloud answered 503",
        "operation could not be serialised",
        "is in the state",
        "1 added, 0 changed, 1 destroyed",
        r#"project = { "addresses" = 1 "servers" = 1 }"#,
        "Destroy complete!",
    ]);
}
