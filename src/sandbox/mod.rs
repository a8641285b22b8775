//! The embedded cloud.
//!
//! A request passes `serve` (the socket), `gateway` (faults), `world` (the platform's keys and queue) and `cloud`
//! (OpenStack's services). Everything below the gateway is synchronous and runs under one lock.

mod clock;
mod cloud;
mod control;
mod faults;
mod gateway;
mod http;
mod json;
mod log;
mod options;
mod platform;
mod serve;
mod settings;
mod upload;
mod world;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

pub use self::cloud::CLOUDS_YAML_HEADER;
use self::gateway::Gateway;
pub use self::options::{Options, Platform};

/// A running cloud. Dropping it closes its port and its connections.
#[derive(Debug)]
pub struct Sandbox {
    url: String,
    server: JoinHandle<()>,
}

impl Sandbox {
    pub async fn start(options: Options) -> Result<Self> {
        let listen = options.listen;
        ensure!(listen.ip().is_loopback(), "--listen {listen} is not a loopback address such as 127.0.0.1:0");
        let listener = TcpListener::bind(listen).await.with_context(|| format!("cannot listen on {listen}"))?;
        let url = format!("http://{}", listener.local_addr()?);
        let gateway = Arc::new(Gateway::new(&url, &options)?);
        let router = control::router().fallback(gateway::handle).with_state(gateway);
        Ok(Self { url, server: tokio::spawn(serve::accept(listener, router)) })
    }

    /// Where it listens, such as `http://127.0.0.1:4000`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// A `clouds.yaml` with the entries `sandbox`, `sandbox-other`, `sandbox-colleague`, `sandbox-admin` and
    /// `sandbox-app`.
    pub fn clouds_yaml(&self) -> String {
        cloud::clouds_yaml(&self.url)
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.server.abort();
    }
}
