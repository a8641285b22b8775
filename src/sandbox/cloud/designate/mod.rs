//! Designate.

use serde_json::{Value, json};

use super::call::Call;
use super::refusal::{Refusal, Result};
use super::region::Region;
use crate::sandbox::http::{Reply, Request};

#[derive(Default)]
pub struct Designate {}

impl Designate {
    pub fn inventory(&self) -> Vec<(&'static str, Vec<Value>)> {
        Vec::new()
    }
}

pub fn handle(_region: &mut Region, _call: &Call, _path: &[&str]) -> Result<Reply> {
    Err(Refusal::no_such_path())
}

pub fn error_body(status: u16, title: &str, code: Option<&str>, message: &str, request: &Request) -> Value {
    let code = code.map_or_else(|| title.to_lowercase().replace(' ', "_"), String::from);
    json!({"code": status, "type": code, "message": message, "request_id": request.id})
}
