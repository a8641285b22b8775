//! What differs on Windows, where `tests/terraform` does not run. None of it needs Terraform.

#![cfg(windows)]

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine as _};
use reqwest::{Certificate, Identity, blocking::Client};
use tempfile::TempDir;

const NETWORK: &str = "resource \"openstack_networking_network_v2\" \"it\" {\r\n  name = \"it\"\r\n}\r\n";

/// Dropping it kills the program.
struct Running(Child);

impl Running {
    fn start(command: &mut Command) -> (Self, String) {
        let (mut running, mut first_line) = (Self(command.stdout(Stdio::piped()).spawn().unwrap()), String::new());
        BufReader::new(running.0.stdout.as_mut().unwrap()).read_line(&mut first_line).unwrap();
        (running, first_line)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The provider's binary, with every folder that it searches inside `folder`.
fn steady(folder: &TempDir) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_terraform-provider-steady"));
    command.current_dir(folder).env_clear().env("SystemRoot", std::env::var_os("SystemRoot").unwrap());
    for name in ["USERPROFILE", "APPDATA", "LOCALAPPDATA", "ProgramData"] {
        command.env(name, folder.path().join(name));
    }
    command
}

#[track_caller]
fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn write(path: &Path, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

fn sandbox(folder: &TempDir, clouds_yaml: &str) -> Running {
    write(&folder.path().join(clouds_yaml), "");
    Running::start(steady(folder).args(["sandbox", "--clouds-yaml", clouds_yaml])).0
}

#[test]
fn install_puts_a_copy_that_runs_in_appdata_and_can_replace_it() {
    let (folder, version) = (TempDir::new().unwrap(), env!("CARGO_PKG_VERSION"));
    let installed = folder.path().join(format!(
        r"APPDATA\terraform.d\plugins\terraform.local\steady\steady\{version}\windows_amd64\terraform-provider-steady_v{version}.exe"
    ));
    for _ in 0..2 {
        let said = succeed(steady(&folder).arg("install"));
        assert!(said.contains(installed.to_str().unwrap()), "{said}");
    }
    assert!(succeed(Command::new(installed).arg("--version")).contains(version));
}

#[test]
fn clouds_yaml_is_found_in_the_folders_of_the_user_and_of_the_machine() {
    for parent in [r"LOCALAPPDATA\OpenStack", r"USERPROFILE\.config", r"ProgramData\OpenStack"] {
        let folder = TempDir::new().unwrap();
        let _sandbox = sandbox(&folder, &format!(r"{parent}\openstack\clouds.yaml"));
        succeed(steady(&folder).args(["check", "--cloud", "sandbox"]));
    }
}

#[test]
fn orphans_reads_a_state_that_windows_powershell_wrote() {
    let folder = TempDir::new().unwrap();
    let _sandbox = sandbox(&folder, "clouds.yaml");
    let state = "\u{feff}{\"version\": 4, \"resources\": []}\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    write(&folder.path().join("state.json"), Vec::from_iter(state));
    succeed(steady(&folder).args(["orphans", "--cloud", "sandbox", "state.json"]));
}

#[test]
fn migrate_prints_a_patch_with_forward_slashes_and_rewrites_a_module() {
    let folder = TempDir::new().unwrap();
    let module = folder.path().join(r"modules\net\main.tf");
    write(&folder.path().join("main.tf"), "module \"net\" {\r\n  source = \"./modules/net\"\r\n}\r\n");
    write(&module, NETWORK);
    let patch = succeed(steady(&folder).args(["migrate", "."]));
    assert!(patch.contains("--- a/modules/net/main.tf\n+++ b/modules/net/main.tf\n"), "{patch}");
    succeed(steady(&folder).args(["migrate", "--write", "."]));
    assert!(fs::read_to_string(module).unwrap().starts_with("resource \"steady_network\" \"it\" {\r\n"));
}

#[test]
fn migrate_has_the_stack_for_a_deeply_nested_expression() {
    let (folder, depth) = (TempDir::new().unwrap(), 60);
    let nested = format!("locals {{\r\n  deep = {}1{}\r\n}}\r\n", "[".repeat(depth), "]".repeat(depth));
    write(&folder.path().join("main.tf"), nested + NETWORK);
    succeed(steady(&folder).args(["migrate", "."]));
}

#[test]
fn the_plugin_serves_terraform_alone_on_loopback_and_exits_when_terraform_is_gone() {
    let pem = |label, der: &[u8]| {
        format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", BASE64_STANDARD.encode(der))
    };
    let terraform = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let certificate = pem("CERTIFICATE", terraform.cert.der());
    let keys = certificate.clone() + &pem("PRIVATE KEY", &terraform.signing_key.serialize_der());
    let (folder, cookie) =
        (TempDir::new().unwrap(), "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2");
    let (mut plugin, handshake) =
        Running::start(steady(&folder).env("TF_PLUGIN_MAGIC_COOKIE", cookie).env("PLUGIN_CLIENT_CERT", certificate));
    let ["1", "6", "tcp", address, "grpc", served] = Vec::from_iter(handshake.trim().split('|'))[..] else {
        panic!("no handshake line: {handshake}");
    };
    let port = address.strip_prefix("127.0.0.1:").unwrap();
    let schema = |client: reqwest::blocking::ClientBuilder| {
        let served = Certificate::from_der(&BASE64_STANDARD_NO_PAD.decode(served).unwrap()).unwrap();
        let client = client.no_proxy().http2_prior_knowledge().tls_certs_only([served]).build().unwrap();
        let request = client.post(format!("https://localhost:{port}/tfplugin6.Provider/GetProviderSchema"));
        let empty_message = vec![0; 5];
        request.header("content-type", "application/grpc").body(empty_message).send()?.text()
    };
    assert!(schema(Client::builder()).is_err());
    let as_terraform = Client::builder().identity(Identity::from_pem(keys.as_bytes()).unwrap());
    assert!(schema(as_terraform).unwrap().contains("steady_server"));

    drop(plugin.0.stdout.take());
    let deadline = Instant::now() + Duration::from_secs(30);
    while plugin.0.try_wait().unwrap().is_none() {
        assert!(Instant::now() < deadline, "the plugin outlives Terraform");
        sleep(Duration::from_millis(50));
    }
    assert!(plugin.0.wait().unwrap().success());
}
