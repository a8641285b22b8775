//! A signed-in request, as a service's handler sees it.

use std::sync::Arc;

use serde_json::Value;

use super::refusal::{Refusal, Result};
use super::{Caller, Mishap};
use crate::sandbox::http::{Query, Request};
use crate::sandbox::settings::Settings;

pub struct Call<'a> {
    pub request: &'a Request,
    pub actor: Actor,
    /// The sandbox's URL.
    pub url: &'a str,
    /// The service's URL without its version.
    pub root: String,
    /// The minor part of the microversion.
    pub version: u32,
    pub mishap: Option<Mishap>,
}

/// For whom and under which settings work is done. Work that outlasts its request keeps a copy.
#[derive(Clone)]
pub struct Actor {
    pub caller: Caller,
    pub settings: Arc<Settings>,
}

impl Call<'_> {
    pub fn method(&self) -> &str {
        self.request.method.as_str()
    }

    pub fn query(&self) -> &Query {
        &self.request.query
    }

    pub fn caller(&self) -> Caller {
        self.actor.caller
    }

    pub fn settings(&self) -> &Settings {
        &self.actor.settings
    }

    pub fn json(&self) -> Result<Value> {
        json_body(self.request)
    }

    /// The object in a body of the form `{key: {...}}`.
    pub fn body(&self, key: &str) -> Result<Value> {
        let object = self.json()?.get_mut(key).map(Value::take).filter(Value::is_object);
        object.ok_or_else(|| Refusal::new(400, format!("Unable to find '{key}' in request body")))
    }

    /// The name and the argument in a body of the form `{action: argument}`.
    pub fn action(&self) -> Result<(String, Value)> {
        match self.json()? {
            Value::Object(body) if body.len() == 1 => body.into_iter().next(),
            _ => None,
        }
        .ok_or_else(|| Refusal::new(400, "Malformed request body"))
    }
}

pub fn json_body(request: &Request) -> Result<Value> {
    serde_json::from_slice(&request.body).map_err(|_| Refusal::new(400, "Malformed request body"))
}
