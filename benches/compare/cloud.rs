//! The cloud of one scenario: a new sandbox, or an entry of the user's `clouds.yaml`.

use std::{
    path::PathBuf,
    process::{Child, Command, Stdio},
    thread::sleep,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use reqwest::{Method, blocking::Client};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Options, bare::Api, lock_watch, workspace::Side};

pub const LATENCY: Duration = Duration::from_millis(50);
/// What each row adds to a listing. On the real OpenStack a server adds 11 ms, a port 2 and an address 1.
const ROW_TIME: Duration = Duration::from_millis(4);
pub const DELETE_TIME: Duration = Duration::from_secs(2);

pub enum Cloud {
    Sandbox(Sandbox),
    Real(String),
}

pub struct Sandbox {
    process: Child,
    folder: TempDir,
    url: String,
}

impl Cloud {
    pub fn start(options: &Options) -> Result<Self> {
        Ok(match &options.cloud {
            Some(entry) => Self::Real(entry.clone()),
            None => Self::Sandbox(Sandbox::start(options)?),
        })
    }

    pub fn label(&self) -> &'static str {
        if self.sandbox().is_some() { "sandbox" } else { "OpenStack" }
    }

    pub fn sandbox(&self) -> Option<&Sandbox> {
        if let Self::Sandbox(sandbox) = self { Some(sandbox) } else { None }
    }

    /// On the sandbox each provider has a project to itself.
    pub fn entry(&self, side: Side) -> &str {
        match (self, side) {
            (Self::Real(entry), _) => entry,
            (_, Side::Peer) => "sandbox-other",
            _ => "sandbox",
        }
    }

    pub fn api(&self, side: Side) -> Api {
        match self {
            Self::Real(entry) => Api::entry(entry),
            Self::Sandbox(sandbox) => {
                Api::sandbox(&sandbox.url, "demo", if side == Side::Peer { "other" } else { "demo" }, "RegionOne")
            }
        }
    }
}

impl Sandbox {
    fn start(options: &Options) -> Result<Self> {
        let folder = TempDir::new()?;
        let process = Command::new(&options.steady)
            .args(["sandbox", "--platform=stock", "--build-seconds=0", "--clouds-yaml=clouds.yaml"])
            .arg(format!("--latency-ms={}", LATENCY.as_millis()))
            .arg(format!("--row-ms={}", ROW_TIME.as_millis()))
            .current_dir(&folder)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let mut sandbox = Self { process, folder, url: String::new() };
        while !sandbox.clouds_yaml().exists() {
            ensure!(sandbox.process.try_wait()?.is_none(), "the sandbox did not start");
            sleep(Duration::from_millis(10));
        }
        let clouds: Value = serde_saphyr::from_str(&std::fs::read_to_string(sandbox.clouds_yaml())?)?;
        let auth_url = clouds["clouds"]["sandbox"]["auth"]["auth_url"].as_str().context("no auth_url")?;
        sandbox.url = url::Url::parse(auth_url)?.origin().ascii_serialization();
        sandbox.control(Method::PATCH, "settings", json!({ "delete_seconds": DELETE_TIME.as_secs() }))?;
        Ok(sandbox)
    }

    pub fn clouds_yaml(&self) -> PathBuf {
        self.folder.path().join("clouds.yaml")
    }

    pub fn limit_rate(&self, per_second: u32) -> Result<()> {
        self.control(Method::POST, "rate-limit", json!({ "per_second": per_second })).map(drop)
    }

    /// The status of each request since the last call, but for the benchmark's own.
    pub fn take_statuses(&self) -> Result<Vec<Value>> {
        let mut requests: Vec<Value> = self.control(Method::GET, "requests", Value::Null)?.json()?;
        self.control(Method::DELETE, "requests", Value::Null)?;
        requests.retain(|request| !request["path"].as_str().is_some_and(|path| path.ends_with(lock_watch::QUERY)));
        Ok(requests.into_iter().map(|mut request| request["status"].take()).collect())
    }

    fn control(&self, method: Method, path: &str, body: Value) -> Result<reqwest::blocking::Response> {
        let request = Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .build()?
            .request(method, format!("{}/_sandbox/{path}", self.url));
        Ok(request.json(&body).send()?.error_for_status()?)
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
