//! Fetches a file from a server that is not the cloud. Nothing here has the cloud's token.

use std::{fmt, io, time::Duration};

use percent_encoding::percent_decode_str;
use reqwest::{Response, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::mpsc;
use url::Url;

use super::{
    payload::{Bytes, Chunks},
    transport::{causes, is_tls_refusal, root_cause, without_repeats},
};
use crate::error::{Error, Result};

const MOST_REDIRECTS: usize = 10;
const LONGEST_SILENCE: Duration = Duration::from_secs(60);
/// The kind of every failure that another attempt may not meet.
pub const PASSING: io::ErrorKind = io::ErrorKind::ConnectionAborted;

#[derive(Clone)]
pub struct Download {
    client: reqwest::Client,
    url: Url,
    login: Option<(String, SecretString)>,
}

/// Leaves out the user, the password and the query, any of which may be a secret.
impl fmt::Display for Download {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.url.origin().ascii_serialization(), self.url.path())
    }
}

impl Download {
    /// `login` is a user and a password, in place of those in the URL.
    pub fn new(builder: reqwest::ClientBuilder, mut url: Url, login: Option<(String, SecretString)>) -> Result<Self> {
        let client = without_repeats(builder).read_timeout(LONGEST_SILENCE).build();
        let client = client.map_err(|error| Error::invalid(format!("Cannot set up HTTPS: {}.", root_cause(&error))))?;
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let in_url = (!url.username().is_empty() || url.password().is_some())
            .then(|| (decoded(url.username()), decoded(url.password().unwrap_or_default()).into()));
        let _a_url_with_a_host_allows_both = (url.set_username(""), url.set_password(None));
        Ok(Self { client, url, login: login.or(in_url) })
    }

    /// It ends when the receiver is dropped.
    pub fn start(&self) -> Chunks {
        let (download, (sender, chunks)) = (self.clone(), mpsc::channel(4));
        tokio::spawn(async move {
            if let Err(error) = download.copy_to(&sender).await {
                let _nobody_may_be_listening = sender.send(Err(error)).await;
            }
        });
        chunks
    }

    async fn copy_to(&self, sender: &mpsc::Sender<io::Result<Bytes>>) -> io::Result<()> {
        let mut response = self.follow_redirects().await?;
        let status = response.status();
        if status != StatusCode::OK {
            let may_pass = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
            let kind = if may_pass { PASSING } else { io::ErrorKind::Other };
            return Err(io::Error::new(kind, format!("its server answered {status}")));
        }
        while let Some(chunk) = response.chunk().await.map_err(failure)? {
            if sender.send(Ok(chunk)).await.is_err() {
                break;
            }
        }
        Ok(())
    }

    async fn follow_redirects(&self) -> io::Result<Response> {
        let mut url = self.url.clone();
        for _ in 0..=MOST_REDIRECTS {
            let mut request = self.client.get(url.clone()).header("accept-encoding", "identity");
            if let Some((user, password)) = self.login.as_ref().filter(|_| url.origin() == self.url.origin()) {
                request = request.basic_auth(user, Some(password.expose_secret()));
            }
            let response = request.send().await.map_err(failure)?;
            match response.headers().get("location").filter(|_| response.status().is_redirection()) {
                Some(target) => url = redirected(&url, &String::from_utf8_lossy(target.as_bytes()))?,
                None => return Ok(response),
            }
        }
        Err(io::Error::other(format!("it redirects more than {MOST_REDIRECTS} times")))
    }
}

fn redirected(from: &Url, target: &str) -> io::Result<Url> {
    let to = from.join(target).map_err(|reason| io::Error::other(format!("it redirects to no URL ({reason})")))?;
    match (from.scheme(), to.scheme()) {
        (_, "https") | ("http", "http") => Ok(to),
        (from, to) => Err(io::Error::other(format!("it redirects from {from} to {to}, which Steady does not follow"))),
    }
}

fn failure(error: reqwest::Error) -> io::Error {
    let error = error.without_url();
    match causes(&error).any(is_tls_refusal) {
        true => io::Error::other(format!("TLS failed: {}. A private CA goes in `cacert_file`", root_cause(&error))),
        false => io::Error::new(PASSING, root_cause(&error)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redirect_never_leaves_https_or_http() {
        let follows = |from: &str, to| redirected(&from.parse().unwrap(), to).is_ok();
        assert!(follows("http://a.test/x", "https://b.test/") && follows("https://a.test/x", "/y"));
        assert!(!follows("https://a.test/x", "http://a.test/x") && !follows("http://a.test/x", "file:///x"));
    }
}
