//! An error, and the body that each service gives it.

use axum::http::StatusCode;
use serde_json::json;

use super::service::{Route, Service};
use super::{designate, octavia};
use crate::sandbox::http::{Content, Reply, Request};

pub type Result<T> = std::result::Result<T, Refusal>;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub status: u16,
    /// Neutron's and Designate's `type`; no other service shows one.
    code: Option<String>,
    message: String,
    /// From the web framework, which knows no service's format.
    unrouted: bool,
}

impl Refusal {
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        Self { status, code: None, message: message.into(), unrouted: false }
    }

    pub fn typed(status: u16, code: &str, message: impl Into<String>) -> Self {
        Self { code: Some(code.into()), ..Self::new(status, message) }
    }

    pub fn no_such_path() -> Self {
        Self { unrouted: true, ..Self::new(404, "The resource could not be found.") }
    }

    pub fn unauthorized() -> Self {
        Self::new(401, "The request you have made requires authentication.")
    }

    /// A missing object that the body named is the request's fault, unlike one that the URL named.
    pub fn into_bad_request(self) -> Self {
        Self { status: 400, ..self }
    }

    pub fn reply_to(self, request: &Request) -> Reply {
        let Self { status, code, message, unrouted } = self;
        let title = StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason()).unwrap_or("Error");
        let body = match Route::of(request).map(|route| route.service) {
            service if status == 401 || service == Some(Service::Identity) => {
                json!({"error": {"code": status, "title": title, "message": message}})
            }
            Some(Service::Image) if !request.header("accept").is_some_and(|types| types.contains("json")) => {
                return Reply::new(status, Content::Html(format!("<html><h1>{status} {title}</h1></html>")));
            }
            Some(Service::Network) => {
                let code = code.unwrap_or_else(|| format!("HTTP{}", title.replace(' ', "")));
                json!({"NeutronError": {"type": code, "message": message, "detail": ""}})
            }
            Some(Service::LoadBalancer) => octavia::error_body(status, title, &message, unrouted),
            Some(Service::Dns) => designate::error_body(status, title, code.as_deref(), &message, request),
            Some(Service::Compute | Service::Volume) if !unrouted => {
                json!({fault_name(status): {"code": status, "message": message}})
            }
            _ => {
                let message = format!("{message}<br /><br />\n\n\n");
                json!({"code": format!("{status} {title}"), "title": title, "message": message})
            }
        };
        Reply::json(status, body)
    }
}

fn fault_name(status: u16) -> &'static str {
    match status {
        400 => "badRequest",
        403 => "forbidden",
        404 => "itemNotFound",
        405 => "badMethod",
        409 => "conflictingRequest",
        413 | 429 => "overLimit",
        501 => "notImplemented",
        503 => "serviceUnavailable",
        _ => "computeFault",
    }
}

/// Returns a refusal: `refuse!(400, "...")`, or with Neutron's type, `refuse!(409, SubnetInUse, "...")`.
macro_rules! refuse {
    ($status:literal, $code:ident, $($message:tt)+) => {
        return Err($crate::sandbox::cloud::Refusal::typed($status, stringify!($code), format!($($message)+)))
    };
    ($status:literal, $($message:tt)+) => {
        return Err($crate::sandbox::cloud::Refusal::new($status, format!($($message)+)))
    };
}
pub(super) use refuse;
