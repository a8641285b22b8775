//! Octavia.

use serde_json::{Value, json};

use super::call::Call;
use super::refusal::{Refusal, Result};
use super::region::Region;
use crate::sandbox::http::Reply;

#[derive(Default)]
pub struct Octavia {}

impl Octavia {
    pub fn inventory(&self) -> Vec<(&'static str, Vec<Value>)> {
        Vec::new()
    }
}

pub fn handle(_region: &mut Region, _call: &Call, _path: &[&str]) -> Result<Reply> {
    Err(Refusal::no_such_path())
}

pub fn error_body(status: u16, title: &str, message: &str, unrouted: bool) -> Value {
    if unrouted {
        return json!({"code": status, "title": title, "description": ""});
    }
    json!({"faultcode": if status < 500 { "Client" } else { "Server" }, "faultstring": message, "debuginfo": null})
}
