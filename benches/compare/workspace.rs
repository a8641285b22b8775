//! One provider's Terraform folder, and the timing of one command in it.

use std::{
    collections::BTreeMap,
    env, fs,
    os::unix::fs::symlink,
    path::PathBuf,
    process::Command,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    Options,
    cloud::Cloud,
    fleet::{FLAVOR, IMAGE, NETWORK, PUBLIC_NETWORK},
    meter::{self, Usage},
};

/// Terraform's default.
pub const PARALLELISM: usize = 10;
pub const APPLY: &[&str] = &["apply", "-auto-approve"];
pub const DESTROY: &[&str] = &["destroy", "-auto-approve"];
/// Fails unless the plan is empty.
pub const PLAN_NO_CHANGE: &[&str] = &["plan", "-detailed-exitcode"];

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Side {
    Steady,
    Peer,
    /// A provider that does nothing.
    Null,
}

impl Side {
    /// Starts the name of all that this side makes.
    pub fn prefix(self) -> String {
        format!("bench-{self:?}").to_lowercase()
    }
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Sample {
    pub seconds: f64,
    pub requests: Option<usize>,
    pub throttled: usize,
    pub usage: Option<Usage>,
}

impl From<Duration> for Sample {
    fn from(time: Duration) -> Self {
        Self { seconds: time.as_secs_f64(), ..Self::default() }
    }
}

pub struct Workspace<'a> {
    options: &'a Options,
    cloud: &'a Cloud,
    pub side: Side,
    /// Whose project it works in.
    project: Side,
    owns_its_objects: bool,
    folder: TempDir,
}

impl<'a> Workspace<'a> {
    pub fn new(
        options: &'a Options,
        cloud: &'a Cloud,
        side: Side,
        project: Side,
        configuration: &str,
        locals: &Value,
    ) -> Result<Self> {
        let workspace = Self { options, cloud, side, project, owns_its_objects: true, folder: TempDir::new()? };
        let (name, source) = workspace.provider();
        symlink(env::current_exe()?, workspace.path(&format!("terraform-provider-{name}")))?;
        let overrides = format!("dev_overrides {{ {} = {} }}", json!(source), json!(workspace.folder.path()));
        fs::write(workspace.path("terraformrc"), format!("provider_installation {{\n{overrides}\n}}\n"))?;
        fs::write(workspace.path("main.tf"), configuration)?;
        let names = json!({ "flavor": FLAVOR, "image": IMAGE, "network": NETWORK, "public_network": PUBLIC_NETWORK });
        fs::write(workspace.path("names.tf.json"), json!({ "locals": names }).to_string())?;
        workspace.configure(json!({}))?;
        workspace.set_locals(locals)?;
        if configuration.contains(r#""./server""#) {
            fs::create_dir(workspace.path("server"))?;
            fs::write(workspace.path("server/main.tf"), include_str!("configurations/server-module.peer.tf"))?;
            let got = workspace.terraform(&["get"]).output()?;
            ensure!(got.status.success(), "{}", String::from_utf8_lossy(&got.stderr));
        }
        Ok(workspace)
    }

    /// For one that imports what another workspace will destroy.
    pub fn owning_nothing(mut self) -> Self {
        self.owns_its_objects = false;
        self
    }

    fn provider(&self) -> (&'static str, &'static str) {
        match self.side {
            Side::Steady => ("steady", "terraform.local/steady/steady"),
            Side::Peer => ("openstack", "terraform-provider-openstack/openstack"),
            Side::Null => ("null", "hashicorp/null"),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Under a rate limit the Go provider fails unless it is told to repeat.
    pub fn bear_with_429s(&self) -> Result<()> {
        self.configure(if self.side == Side::Peer { json!({ "max_retries": 1000 }) } else { json!({}) })
    }

    /// `block` has the provider's arguments, but for `cloud`.
    fn configure(&self, mut block: Value) -> Result<()> {
        let (name, source) = self.provider();
        if self.side != Side::Null {
            block["cloud"] = self.cloud.entry(self.project).into();
        }
        if self.side == Side::Steady {
            block["requests_per_second"] = self.options.pace.into();
        }
        let file = json!({ "terraform": { "required_providers": { name: { "source": source } } }, "provider": { name: block } });
        Ok(fs::write(self.path("provider.tf.json"), file.to_string())?)
    }

    pub fn set_locals(&self, locals: &Value) -> Result<()> {
        Ok(fs::write(self.path("locals.tf.json"), json!({ "locals": locals }).to_string())?)
    }

    /// A folder with no state, and an `import` block for all that this one holds.
    pub fn for_import(&self) -> Result<Self> {
        let state = self.read("terraform.tfstate")?;
        let mut ids = BTreeMap::<_, Vec<_>>::new();
        for resource in state["resources"].as_array().into_iter().flatten().filter(|each| each["mode"] == "managed") {
            let address =
                [&resource["type"], &resource["name"]].map(|part| part.as_str().unwrap_or_default()).join(".");
            let module_index =
                resource["module"].as_str().and_then(|module| module.split(['[', ']']).nth(1)?.parse().ok());
            for instance in resource["instances"].as_array().into_iter().flatten() {
                let (target, index) = match (module_index, instance["index_key"].as_u64()) {
                    (Some(index), _) => (format!("module.web[each.key].{address}"), index),
                    (None, Some(index)) => (format!("{address}[each.key]"), index),
                    (None, None) => (address.clone(), 0),
                };
                ids.entry(target).or_default().push((index, &instance["attributes"]["id"]));
            }
        }
        let blocks = ids.into_iter().map(|(target, mut ids)| {
            ids.sort_by_key(|(index, _)| *index);
            let ids: Vec<_> = ids.into_iter().map(|(_, id)| id).collect();
            format!("import {{\n for_each = {}\n to = {target}\n id = each.value\n}}\n", json!(ids))
        });
        let configuration = fs::read_to_string(self.path("main.tf"))?;
        let importing = Self::new(
            self.options,
            self.cloud,
            self.side,
            self.project,
            &configuration,
            &self.read("locals.tf.json")?["locals"],
        )?;
        fs::write(importing.path("import.tf"), String::from_iter(blocks))?;
        Ok(importing)
    }

    fn terraform(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.options.terraform);
        command.args(arguments).arg("-no-color").current_dir(&self.folder);
        command.env("TF_CLI_CONFIG_FILE", self.path("terraformrc")).env("CHECKPOINT_DISABLE", "1").env("TF_INPUT", "0");
        command
    }

    /// An apply that is not timed, so it may be as parallel as the cloud allows.
    pub fn set_up(&self) -> Result<()> {
        let parallelism = format!("-parallelism={}", if self.cloud.sandbox().is_some() { 500 } else { PARALLELISM });
        self.run(&[APPLY, &[&parallelism]].concat(), false).map(drop)
    }

    /// What the output `given` hands on to another workspace.
    pub fn given(&self) -> Result<Value> {
        Ok(self.read("terraform.tfstate")?["outputs"]["given"]["value"].take())
    }

    fn read(&self, name: &str) -> Result<Value> {
        Ok(serde_json::from_slice(&fs::read(self.path(name))?)?)
    }

    /// On a real cloud only the providers' logs can count requests. Logging takes time, so it is asked for.
    pub fn run(&self, arguments: &[&str], count_from_log: bool) -> Result<Sample> {
        let plugin = match self.side {
            Side::Steady => &self.options.steady,
            Side::Peer => &self.options.peer,
            Side::Null => &self.options.null,
        };
        let mut command = self.terraform(arguments);
        command.env(meter::PLUGIN, plugin).env(meter::USAGE_FILE, self.path("usage"));
        if let Some(sandbox) = self.cloud.sandbox() {
            command.env("OS_CLIENT_CONFIG_FILE", sandbox.clouds_yaml()).env_remove("OS_CLOUD");
            sandbox.take_statuses()?;
        }
        if count_from_log {
            command.env("TF_LOG_PROVIDER", "debug").env("OS_DEBUG", "1");
        }

        let started = Instant::now();
        let output = command.output()?;
        let mut sample = Sample::from(started.elapsed());
        let log = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success(),
            "{:?} failed in {arguments:?}:\n{}{log}",
            self.side,
            String::from_utf8_lossy(&output.stdout)
        );
        sample.usage = Some(meter::collect(&self.path("usage"))?);
        if let Some(sandbox) = self.cloud.sandbox() {
            let statuses = sandbox.take_statuses()?;
            (sample.requests, sample.throttled) =
                (Some(statuses.len()), statuses.iter().filter(|status| **status == 429).count());
        } else if count_from_log {
            let request_line = regex::Regex::new(r"OpenStack Request URL|\[DEBUG\] (GET|POST|PUT|PATCH|DELETE) http")?;
            sample.requests = Some(request_line.find_iter(&log).count());
        }
        Ok(sample)
    }
}

/// A run that fails must not leave a real cloud billing.
impl Drop for Workspace<'_> {
    fn drop(&mut self) {
        if self.cloud.sandbox().is_none()
            && self.owns_its_objects
            && self.path("terraform.tfstate").exists()
            && let Err(error) = self.run(DESTROY, false)
        {
            self.folder.disable_cleanup(true);
            eprintln!("Could not clean up; the state is in {}: {error}", self.folder.path().display());
        }
    }
}
