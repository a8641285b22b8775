//! A request and its reply.

use std::{fmt, sync::Arc};

use reqwest::{Method, StatusCode, header::HeaderMap};
use secrecy::SecretString;
use serde::Deserialize;
use url::Url;
use uuid::Uuid;

use super::payload::Payload;
use crate::error::{Error, Result};

const HTML_PAGE: &str = "it is an HTML page, perhaps from a proxy";

pub type Token = Arc<SecretString>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    Read,
    /// A read in the middle of a change, whose failure would cost the work done so far.
    Poll,
    /// A read that only saves others, which can take its place at once.
    Shortcut,
    /// A read at an address that has never answered, and may simply be wrong.
    FirstContact,
    Write,
}

/// Takes the typed code, if any, and the message from a service's error body.
pub type ErrorReader = fn(&serde_json::Value) -> Option<(Option<&str>, &str)>;

pub struct Request {
    /// Each service may publish a rate limit of its own.
    pub service: &'static str,
    pub access: Access,
    pub method: Method,
    pub url: Url,
    pub headers: Vec<(&'static str, String)>,
    pub body: Option<serde_json::Value>,
    /// An encoded form, in place of a JSON `body`.
    pub form: Option<String>,
    /// A stream of bytes, in place of either.
    pub payload: Option<Arc<dyn Payload>>,
    /// False for an identity provider, whose clock and rate limit are not the cloud's.
    pub is_to_cloud: bool,
    /// Whether it carries a token that has been issued to us.
    pub signed: bool,
    pub key: Option<Uuid>,
    /// The typed codes by which this call is told that a dependency is not ready yet.
    pub not_ready: &'static [&'static str],
    /// The status by which a service without typed codes may mean "busy".
    pub busy_status: Option<u16>,
    pub read_error: ErrorReader,
    /// Parts of the body that an error message must not echo.
    pub secrets: Vec<SecretString>,
}

impl Request {
    pub fn new(service: &'static str, method: Method, url: Url) -> Self {
        Self {
            service,
            access: if method == Method::GET { Access::Read } else { Access::Write },
            method,
            url,
            headers: Vec::new(),
            body: None,
            form: None,
            payload: None,
            is_to_cloud: true,
            signed: false,
            key: None,
            not_ready: &[],
            busy_status: None,
            read_error: |_| None,
            secrets: Vec::new(),
        }
    }
}

impl fmt::Display for Request {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Leaves out a user and password in the URL.
        let (origin, rest) = (self.url.origin().ascii_serialization(), &self.url[url::Position::BeforePath..]);
        write!(formatter, "{} {origin}{rest}", self.method)
    }
}

pub struct Reply {
    /// The method and URL that it answers.
    pub request: String,
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// Or the reason why the body could not be had.
    pub body: Result<Vec<u8>, String>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn request_id(&self) -> Option<&str> {
        self.header("x-openstack-request-id").or(self.header("x-compute-request-id"))
    }

    /// No service answers 200 with a page, so whatever sent one has not done the work.
    pub fn refuse_page(&self) -> Result<()> {
        let is_page = self.body.as_ref().is_ok_and(|body| body.trim_ascii_start().starts_with(b"<"));
        if is_page && self.status == StatusCode::OK { Err(self.malformed(HTML_PAGE)) } else { Ok(()) }
    }

    pub fn json<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        match self.body.as_ref().map_err(|reason| self.malformed(reason))?.trim_ascii_start() {
            [] => Err(self.malformed("it is empty")),
            [b'<', ..] => Err(self.malformed(HTML_PAGE)),
            body => serde_json::from_slice(body).map_err(|reason| self.malformed(reason)),
        }
    }

    pub fn malformed(&self, reason: impl fmt::Display) -> Error {
        Error::malformed(format!("The reply to {} is not what the API defines: {reason}.", self.request))
    }
}
