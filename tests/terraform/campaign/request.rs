//! An entry of the sandbox's request log.

use std::fmt;

use serde::Deserialize;

use crate::support::Cloud;

#[derive(Clone, Deserialize)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub status: Option<u16>,
    pub fault: Option<String>,
    pub when: Option<String>,
    pub hidden_status: Option<u16>,
    pub time_ms: u64,
}

impl Request {
    pub fn logged_after(cloud: &Cloud, skip: usize) -> Vec<Self> {
        serde_json::from_value(cloud.requests_after(skip)).unwrap()
    }

    /// A sign-in counts as a read.
    pub fn is_write(&self) -> bool {
        self.method != "GET" && !self.is_sign_in()
    }

    pub fn is_sign_in(&self) -> bool {
        ["/identity/v3/auth/", "/identity/v3/OS-FEDERATION/", "/sso/"].iter().any(|start| self.path.starts_with(start))
    }

    pub fn met(&self, fault: &str) -> bool {
        self.fault.as_deref() == Some(fault)
    }

    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status < 300)
    }

    /// A 5xx that the sandbox was told to give.
    pub fn met_server_error(&self) -> bool {
        self.fault.is_some() && self.status.is_some_and(|status| status >= 500)
    }

    /// The listing that all waits on servers share.
    pub fn is_shared_poll(&self) -> bool {
        self.path.contains("/servers/detail?changes-since=")
    }

    /// Its work may come to light only after the run that sent it has ended.
    pub fn may_surface_later(&self) -> bool {
        self.met("late_commit") || self.met("listing_lag") && self.status.is_none()
    }

    /// The same for a request and its repeats.
    pub fn line(&self) -> String {
        format!("{} {}", self.method, self.path.split("changes-since=").next().unwrap())
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = self.status.map_or("no reply".into(), |status| status.to_string());
        write!(f, "{} {status}", self.line())?;
        let hidden = self.hidden_status.map(|status| status.to_string());
        let fault = Vec::from_iter([&self.fault, &self.when, &hidden].into_iter().flatten().cloned());
        if fault.is_empty() { Ok(()) } else { write!(f, " [{}]", fault.join(" ")) }
    }
}
