//! One HTTP exchange, with the library's own retries and redirects off.

use std::{error::Error as StdError, io, iter::successors, time::Duration};

use async_trait::async_trait;
use reqwest::header::HeaderValue;
use secrecy::ExposeSecret;

use super::{Access, Reply, Request, Token, payload::Flow, table::Cause};
use crate::{
    deadline::spoken,
    error::{Error, ErrorKind, Result},
};

const CONNECT_TIME: Duration = Duration::from_secs(10);
const ATTEMPT_TIME: Duration = Duration::from_secs(120);
/// A page of 1,000 servers takes about 3 MiB.
const LARGEST_BODY_MIB: usize = 32;

pub struct Failure {
    pub cause: Cause,
    pub error: Error,
}

#[async_trait]
pub trait Transport: Send + Sync {
    async fn exchange(&self, request: &Request, token: Option<&Token>) -> Result<Reply, Failure>;
}

pub struct Http(reqwest::Client);

pub(super) fn without_repeats(builder: reqwest::ClientBuilder) -> reqwest::ClientBuilder {
    builder
        .user_agent(concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(CONNECT_TIME)
}

impl Http {
    pub fn new(builder: reqwest::ClientBuilder) -> Result<Self> {
        let client = without_repeats(builder)
            // Below the five seconds after which Apache closes one: a write sent at that moment would be in doubt.
            .pool_idle_timeout(Duration::from_secs(4))
            .build();
        client.map(Self).map_err(|error| Error::invalid(format!("Cannot set up HTTPS: {}.", root_cause(&error))))
    }
}

#[async_trait]
impl Transport for Http {
    async fn exchange(&self, request: &Request, token: Option<&Token>) -> Result<Reply, Failure> {
        let mut builder =
            self.0.request(request.method.clone(), request.url.clone()).header("accept", "application/json");
        for (name, value) in &request.headers {
            builder = builder.header(*name, value);
        }
        if let Some(mut token) = token.and_then(|token| HeaderValue::from_str(token.expose_secret()).ok()) {
            token.set_sensitive(true);
            builder = builder.header("x-auth-token", token);
        }
        if let Some(key) = request.key {
            builder = builder.header("idempotency-key", key.to_string());
        }
        if let Some(body) = &request.body {
            builder = builder.json(body);
        }
        if let Some(form) = &request.form {
            builder = builder.header("content-type", "application/x-www-form-urlencoded").body(form.clone());
        }
        let Some(payload) = &request.payload else { return receive(request, builder.timeout(ATTEMPT_TIME)).await };
        // An upload takes as long as it takes, provided that it moves.
        let flow = Flow::start();
        let builder = builder.header("content-type", "application/octet-stream").body(flow.body(payload.open()));
        tokio::select! {
            outcome = receive(request, builder) => outcome,
            () = flow.stalled_for(ATTEMPT_TIME) => {
                let message = format!("{request} made no progress for {}.", spoken(ATTEMPT_TIME));
                Err(Failure { cause: Cause::Lost, error: Error::new(ErrorKind::Unreachable, message) })
            }
        }
    }
}

async fn receive(request: &Request, builder: reqwest::RequestBuilder) -> Result<Reply, Failure> {
    let mut response = builder.send().await.map_err(|error| failure(request, &error))?;

    let mut bytes = Vec::new();
    let body = loop {
        match response.chunk().await {
            Ok(None) => break Ok(bytes),
            Ok(Some(chunk)) if bytes.len() + chunk.len() <= LARGEST_BODY_MIB << 20 => bytes.extend_from_slice(&chunk),
            Ok(Some(_)) => break Err(format!("it is larger than {LARGEST_BODY_MIB} MiB")),
            // Once a status has arrived, it alone decides whether a write or a refusal is repeated.
            Err(_) if request.access == Access::Write || !response.status().is_success() => {
                break Err("it was cut off".into());
            }
            Err(error) => return Err(failure(request, &error)),
        }
    };
    let headers = std::mem::take(response.headers_mut());
    Ok(Reply { request: request.to_string(), status: response.status(), headers, body })
}

fn failure(request: &Request, error: &reqwest::Error) -> Failure {
    let reason = root_cause(error);
    let (cause, message) = if causes(error).any(is_tls_refusal) {
        let advice = "A private CA goes in `cacert_file`, a client certificate in `cert` and `key`.";
        (Cause::Refused, format!("TLS failed for {request}: {reason}. {advice}"))
    } else if error.is_builder() {
        (Cause::Refused, format!("{request} cannot be sent: {reason}."))
    } else if error.is_connect() {
        (Cause::NotConnected, format!("No connection could be made for {request}: {reason}."))
    } else {
        (Cause::Lost, format!("The reply to {request} was lost or cut off: {reason}."))
    };
    Failure { cause, error: Error::new(ErrorKind::Unreachable, message) }
}

/// Failures that come only before a request is accepted. A TLS error in mid-stream is a lost reply.
pub(super) fn is_tls_refusal(error: &(dyn StdError + 'static)) -> bool {
    use rustls::{AlertDescription as Alert, Error as Tls, InvalidMessage};
    matches!(
        error.downcast_ref(),
        Some(
            Tls::InvalidCertificate(_)
                | Tls::PeerIncompatible(_)
                | Tls::InvalidMessage(InvalidMessage::InvalidContentType)
                | Tls::AlertReceived(
                    Alert::CertificateRequired
                        | Alert::BadCertificate
                        | Alert::CertificateExpired
                        | Alert::CertificateUnknown
                        | Alert::UnknownCA
                        | Alert::HandshakeFailure
                )
        )
    )
}

/// `io::Error::source` skips the error that it wraps, so that one is taken by hand.
pub(super) fn causes<'a>(error: &'a (dyn StdError + 'static)) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        Some(wrapper) => wrapper.get_ref().map(|inner| inner as _),
        None => error.source(),
    })
}

pub(super) fn root_cause(error: &reqwest::Error) -> String {
    causes(error).last().map(ToString::to_string).unwrap_or_default()
}
