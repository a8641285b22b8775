//! A test makes a [`Cloud`], opens a [`Workspace`] on it, and drives Terraform there. Every call blocks, and panics
//! with what it saw when it fails.

mod api;
mod cli;
mod cloud;
mod control;
mod examples;
mod made;
mod operator;
mod output;
mod process;
mod proxy;
mod workspace;

use std::thread::sleep;
use std::time::{Duration, Instant};

pub use api::{Api, Service};
pub use cli::Cli;
pub use cloud::Cloud;
pub use examples::example_path;
pub use made::Kind;
pub use operator::Operator;
pub use output::Output;
pub use process::Running;
pub use proxy::{Message, PlannedAction, Proxy};
use serde_json::Value;
pub use workspace::Workspace;

pub const PROVIDER: &str = env!("CARGO_BIN_EXE_terraform-provider-steady");

/// Waits for something that the cloud or Terraform does in its own time.
#[track_caller]
pub fn eventually(what: &str, mut has_happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(180);
    while !has_happened() {
        assert!(Instant::now() < deadline, "waited in vain until {what}");
        sleep(Duration::from_millis(100));
    }
}

/// The string in a JSON value.
#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string")).to_owned()
}

/// The elements of a JSON list.
#[track_caller]
pub fn list(value: &Value) -> Vec<Value> {
    value.as_array().unwrap_or_else(|| panic!("{value} is not a list")).clone()
}
