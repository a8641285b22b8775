//! Reads the reply to a request that failed.

use std::time::Duration;

use jiff::Timestamp;
use secrecy::ExposeSecret;
use serde_json::Value;

use super::{ErrorReader, Reply, Request, Token, clock::http_date};
use crate::error::{Error, ErrorKind};

const LONGEST_MESSAGE: usize = 2000;

pub struct Refusal {
    pub status: u16,
    pub code: Option<String>,
    pub retry_after: Option<Duration>,
    message: String,
    request_id: Option<String>,
}

impl Refusal {
    pub fn read(reply: &Reply, read_error: ErrorReader, now: Timestamp) -> Self {
        let body = reply.body.as_deref().unwrap_or_default();
        let json: Value = serde_json::from_slice(body).unwrap_or_default();
        let (code, message) = match (gateway_error(&json).or_else(|| read_error(&json)), reply.header("location")) {
            (_, Some(target)) if reply.status.is_redirection() => {
                (None, format!("a redirect to {target}, which Steady does not follow with credentials"))
            }
            (Some((code, message)), _) if json["message"].is_null() => (code.map(Into::into), message.to_owned()),
            (typed, _) => {
                let page = json["message"].as_str().map_or_else(|| String::from_utf8_lossy(body), Into::into);
                (typed.and_then(|(code, _)| code).map(Into::into), without_markup(&page))
            }
        };
        Self {
            status: reply.status.as_u16(),
            code,
            retry_after: reply.header("retry-after").and_then(|text| retry_after(text, now)),
            message,
            request_id: reply.request_id().map(Into::into),
        }
    }

    pub fn to_error(&self, request: &Request, token: Option<&Token>) -> Error {
        let secrets = request.secrets.iter().chain(token.map(|token| &**token)).map(|secret| secret.expose_secret());
        let secrets = secrets.filter(|secret| !secret.is_empty());
        let message = secrets.fold(self.message.clone(), |message, secret| message.replace(secret, "(hidden)"));
        let message: String = message.chars().take(LONGEST_MESSAGE).collect();
        let message = if message.is_empty() { "(no message)" } else { &message };
        let id = self.request_id.as_ref().map(|id| format!(" (request {id})")).unwrap_or_default();
        // Terraform does not rewrap an indented line.
        Error::new(
            ErrorKind::Answered { status: self.status, code: self.code.clone() },
            format!("{request} answered {}:\n\n  {message}{id}", self.status),
        )
    }
}

/// The form that Keystone's middleware and a platform's gateway use, in front of any service.
fn gateway_error(body: &Value) -> Option<(Option<&str>, &str)> {
    let error = &body["error"];
    // Keystone's code is a number, so its own 404 is known by the title.
    let code = error["code"].as_str().or(error["title"].as_str().filter(|_| error["code"] == 404));
    Some((code, error["message"].as_str()?))
}

fn without_markup(page: &str) -> String {
    let text = page.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_tag, text)| text));
    text.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

fn retry_after(text: &str, now: Timestamp) -> Option<Duration> {
    match text.trim().parse::<f64>() {
        Ok(seconds) => Some(Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX)),
        Err(_) => Some(http_date(text)?.duration_since(now).try_into().unwrap_or_default()),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn retry_after_means_the_same_as_seconds_and_as_a_date(seconds in 0..40_000_000u64) {
            let (now, wait) = (Timestamp::constant(1_800_000_000, 0), Duration::from_secs(seconds));
            let date = jiff::fmt::rfc2822::DateTimePrinter::new().timestamp_to_rfc9110_string(&(now + wait))?;
            prop_assert_eq!(retry_after(&seconds.to_string(), now), Some(wait));
            prop_assert_eq!(retry_after(&date, now), Some(wait));
        }
    }
}
