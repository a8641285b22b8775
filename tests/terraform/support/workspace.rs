//! A folder in which Terraform runs, apart from the user's own settings.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Cli, Cloud, Output, PROVIDER, Running, list, text};

const REQUIREMENTS: &str = r#"terraform {
  required_providers {
    steady = { source = "terraform.local/steady/steady" }
  }
}
"#;

/// Parsing the system's roots is a quarter of a run's CPU time in a debug build, and the sandbox has no TLS.
static ONLY_ROOT: LazyLock<String> = LazyLock::new(|| {
    let root = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap().cert;
    format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", BASE64_STANDARD.encode(root.der()))
});

/// It needs no `init`. A test writes `main.tf`. The workspace writes `versions.tf`, `provider.tf`, a sandbox's
/// `clouds.yaml`, and the locals `prefix`, `flavor`, `bigger_flavor`, `image`, `network` and `public_network`.
pub struct Workspace<'a> {
    cloud: &'a Cloud,
    cli: Cli,
    folder: TempDir,
    variables: BTreeMap<OsString, OsString>,
}

impl<'a> Workspace<'a> {
    pub fn new(cloud: &'a Cloud, cli: Cli) -> Self {
        let mut workspace = Self { cloud, cli, folder: TempDir::new().unwrap(), variables: BTreeMap::new() };
        let (home, cli_configuration) = (workspace.path("home"), workspace.path("home/terraformrc"));
        fs::create_dir(&home).unwrap();

        let plugins = if cloud.is_real() {
            workspace.env("STEADY_TEST_PROVIDER", PROVIDER).env("STEADY_TEST_FOLDER", env::current_dir().unwrap());
            workspace.env("STEADY_TEST_HOME", env::home_dir().unwrap());
            PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/terraform/support/as-user"))
        } else {
            symlink(PROVIDER, home.join("terraform-provider-steady")).unwrap();
            workspace.write("clouds.yaml", &cloud.clouds_yaml());
            workspace.env("NO_PROXY", "127.0.0.1");
            workspace.write("home/roots/only.pem", &ONLY_ROOT);
            let (file, folder) = (workspace.path("home/roots/only.pem"), workspace.path("home/roots"));
            workspace.env("SSL_CERT_FILE", file).env("SSL_CERT_DIR", folder);
            home.clone()
        };
        let overrides = format!(r#"dev_overrides {{ "terraform.local/steady/steady" = {} }}"#, json!(plugins));
        fs::write(&cli_configuration, format!("provider_installation {{\n{overrides}\n}}\n")).unwrap();
        workspace.env("HOME", home).env("TF_CLI_CONFIG_FILE", cli_configuration).env("CHECKPOINT_DISABLE", "1");
        workspace.env("TF_INPUT", "0").env("TF_CLI_ARGS", "-no-color");
        // Terraform's runs are too short to gain from collecting garbage or from more threads.
        workspace.env("GOGC", "off").env("GOMEMLIMIT", "512MiB").env("GOMAXPROCS", "1");

        let Cloud { prefix, flavor, bigger_flavor, image, network, public_network, .. } = cloud;
        let locals = json!({
            "prefix": prefix, "flavor": flavor, "bigger_flavor": bigger_flavor, "image": image, "network": network,
            "public_network": public_network,
        });
        workspace.write("locals.tf.json", &json!({ "locals": locals }).to_string());
        workspace.write("versions.tf", REQUIREMENTS);
        workspace.provider(&workspace.usual_arguments());
        workspace
    }

    fn usual_arguments(&self) -> String {
        // The label lets the clean-up of a real cloud find an address, which has no name.
        let owner = if self.cloud.is_real() { "owner = local.prefix" } else { "" };
        format!("cloud = {}\n{owner}", json!(self.cloud.entry))
    }

    /// A new folder with nothing of this one but `main.tf` and the saved state, as on another machine.
    pub fn elsewhere(&self) -> Self {
        let other = Self::new(self.cloud, self.cli);
        for name in ["main.tf", "terraform.tfstate"].into_iter().filter(|name| self.path(name).exists()) {
            other.write(name, &self.read(name));
        }
        other
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: &str) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Replaces `main.tf`.
    pub fn config(&self, hcl: &str) -> &Self {
        self.write("main.tf", hcl)
    }

    /// Replaces the arguments of the provider block.
    pub fn provider(&self, arguments: &str) -> &Self {
        self.write("provider.tf", &format!("provider \"steady\" {{\n{arguments}\n}}\n"))
    }

    /// Writes the usual provider block with these `endpoint_overrides`.
    pub fn endpoint_overrides(&self, overrides: &Value) -> &Self {
        self.provider(&format!("{}\nendpoint_overrides = {overrides}", self.usual_arguments()))
    }

    /// Sets a variable for every later command.
    pub fn env(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.variables.insert(name.into(), value.as_ref().into());
        self
    }

    /// Any program, set to run in this folder with this environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let foreign: &[&str] = if self.cloud.is_real() { &["TF_"] } else { &["TF_", "OS_", "XDG_"] };
        let kept =
            env::vars_os().filter(|(name, _)| !foreign.iter().any(|start| name.to_string_lossy().starts_with(start)));
        let mut command = Command::new(program);
        command.current_dir(&self.folder).env_clear().envs(kept).envs(&self.variables);
        command
    }

    /// Runs `terraform` or `tofu`, whatever comes of it.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Output {
        Running::start(self.command(self.cli.path()).args(arguments)).wait()
    }

    /// Starts `terraform` or `tofu` as a job that can be signalled.
    pub fn spawn(&self, arguments: &[&str]) -> Running {
        Running::start_job(self.command(self.cli.path()).args(arguments))
    }

    /// Runs one of the provider's own commands, such as `orphans`.
    #[track_caller]
    pub fn steady(&self, arguments: &[&str]) -> Output {
        let as_user = self.cloud.is_real().then_some(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/terraform/support/as-user/terraform-provider-steady"
        ));
        Running::start(self.command(as_user.unwrap_or(PROVIDER)).args(arguments)).wait()
    }

    #[track_caller]
    pub fn try_apply(&self) -> Output {
        self.run(&["apply", "-auto-approve", "-json"])
    }

    #[track_caller]
    pub fn apply(&self) -> Output {
        self.try_apply().succeeded()
    }

    #[track_caller]
    pub fn apply_fails(&self) -> Output {
        self.try_apply().failed()
    }

    #[track_caller]
    pub fn destroy(&self) -> Output {
        self.run(&["destroy", "-auto-approve", "-json"]).succeeded()
    }

    #[track_caller]
    pub fn refresh(&self) -> Output {
        self.run(&["refresh", "-json"]).succeeded()
    }

    #[track_caller]
    pub fn import(&self, address: &str, id: &str) -> Output {
        self.run(&["import", address, id]).succeeded()
    }

    /// The planned changes in order of address, such as `["replace steady_server.web"]`.
    #[track_caller]
    pub fn plan(&self) -> Vec<String> {
        let mut changes = self.run(&["plan", "-json"]).succeeded().events("planned_change");
        changes.sort_by_key(|event| text(&event["change"]["resource"]["addr"]));
        let line = |change: &Value| format!("{} {}", text(&change["action"]), text(&change["resource"]["addr"]));
        changes.iter().map(|event| line(&event["change"])).collect()
    }

    #[track_caller]
    pub fn plan_fails(&self) -> Output {
        self.run(&["plan", "-json"]).failed()
    }

    #[track_caller]
    pub fn assert_no_changes(&self) {
        self.run(&["plan", "-detailed-exitcode"]).succeeded();
    }

    /// The state file, or null before there is one.
    pub fn state(&self) -> Value {
        let bytes = fs::read(self.path("terraform.tfstate")).unwrap_or_default();
        if bytes.is_empty() { Value::Null } else { serde_json::from_slice(&bytes).unwrap() }
    }

    /// The state's instances by address, such as `steady_server.web[0]` or `data.steady_image.debian`.
    /// A deposed one has ` (deposed KEY)` after its address.
    pub fn instances(&self) -> BTreeMap<String, Value> {
        let mut instances = BTreeMap::new();
        for resource in self.state()["resources"].as_array().into_iter().flatten() {
            let mode = if resource["mode"] == "data" { "data." } else { "" };
            let name = format!("{mode}{}.{}", text(&resource["type"]), text(&resource["name"]));
            for instance in list(&resource["instances"]) {
                let index = instance.get("index_key").map(|key| format!("[{key}]")).unwrap_or_default();
                let deposed = instance["deposed"].as_str().map(|key| format!(" (deposed {key})")).unwrap_or_default();
                instances.insert(format!("{name}{index}{deposed}"), instance);
            }
        }
        instances
    }

    /// The attributes of one instance in the state, without the types that it keeps beside nested objects.
    #[track_caller]
    pub fn attributes(&self, address: &str) -> Value {
        let mut attributes = self.instance(address)["attributes"].take();
        for value in attributes.as_object_mut().unwrap().values_mut().filter(|value| value["type"].is_array()) {
            *value = value["value"].take();
        }
        attributes
    }

    #[track_caller]
    pub fn id(&self, address: &str) -> String {
        text(&self.attributes(address)["id"])
    }

    #[track_caller]
    pub fn is_tainted(&self, address: &str) -> bool {
        self.instance(address)["status"] == "tainted"
    }

    pub fn output(&self, name: &str) -> Value {
        self.state()["outputs"][name]["value"].take()
    }

    #[track_caller]
    fn instance(&self, address: &str) -> Value {
        let mut instances = self.instances();
        instances.remove(address).unwrap_or_else(|| panic!("the state has no {address}, only {:?}", instances.keys()))
    }
}
