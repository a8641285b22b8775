//! The sandbox's control API. docs/guides/sandbox.md gives the shape of each body.

use std::sync::LazyLock;

use regex::Regex;
use reqwest::Method;
use reqwest::blocking::Client;
use serde_json::{Value, json};

use super::api::local_client;
use super::{Cloud, list, text};

impl Cloud {
    /// Adds one fault rule, or a list of them.
    #[track_caller]
    pub fn fault(&self, rules: Value) {
        self.control(Method::POST, "faults", if rules.is_array() { rules } else { json!([rules]) });
    }

    #[track_caller]
    pub fn chaos(&self, chaos: Value) {
        self.control(Method::POST, "chaos", chaos);
    }

    /// Ends faults and chaos.
    pub fn calm(&self) {
        self.control(Method::DELETE, "faults", Value::Null);
        self.control(Method::DELETE, "chaos", Value::Null);
    }

    #[track_caller]
    pub fn set(&self, settings: Value) {
        self.control(Method::PATCH, "settings", settings);
    }

    pub fn advance_clock(&self, seconds: u64) {
        self.control(Method::POST, "clock", json!({ "advance_seconds": seconds }));
    }

    pub fn inventory(&self) -> Value {
        self.control(Method::GET, "inventory", Value::Null)
    }

    /// The logged requests whose `METHOD /path?query` matches a regular expression, such as `POST .*/servers$`.
    pub fn requests(&self, pattern: &str) -> Vec<Value> {
        let pattern = Regex::new(pattern).unwrap();
        let mut requests = list(&self.control(Method::GET, "requests", Value::Null));
        requests
            .retain(|request| pattern.is_match(&format!("{} {}", text(&request["method"]), text(&request["path"]))));
        requests
    }

    /// The logged requests but the first `skip`.
    pub fn requests_after(&self, skip: usize) -> Value {
        self.control(Method::GET, &format!("requests?skip={skip}"), Value::Null)
    }

    /// The logged requests that could change something: all but reads and sign-ins.
    pub fn writes(&self) -> Vec<Value> {
        let mut writes = self.requests("^(POST|PUT|PATCH|DELETE) ");
        writes.retain(|request| {
            !["/identity/v3/auth/", "/identity/v3/OS-FEDERATION/", "/sso/"]
                .iter()
                .any(|start| text(&request["path"]).starts_with(start))
        });
        writes
    }

    pub fn forget_requests(&self) {
        self.control(Method::DELETE, "requests", Value::Null);
    }

    #[track_caller]
    fn control(&self, method: Method, path: &str, body: Value) -> Value {
        static CLIENT: LazyLock<Client> = LazyLock::new(local_client);
        let request = CLIENT.request(method, format!("{}/_sandbox/{path}", self.url()));
        // A kept connection could outlive its sandbox, whose port the next one may take.
        let request = request.header("Connection", "close");
        let response = if body.is_null() { request } else { request.json(&body) }.send().unwrap();
        let (status, reply) = (response.status(), response.text().unwrap());
        assert!(status.is_success(), "the sandbox refused {body}: {reply}");
        serde_json::from_str(&reply).unwrap_or_default()
    }
}
