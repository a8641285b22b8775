//! Only the Terraform that started the plugin can call it. The test stands in for that Terraform.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use reqwest::blocking::Client;
use reqwest::{Certificate, Identity};
use tempfile::TempDir;

use crate::support::{PROVIDER, Running, eventually};

struct ClientKeys {
    certificate: String,
    key: String,
}

impl ClientKeys {
    fn new() -> Self {
        let pem = |label, der: &[u8]| {
            format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", BASE64_STANDARD.encode(der))
        };
        let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        Self {
            certificate: pem("CERTIFICATE", made.cert.der()),
            key: pem("PRIVATE KEY", &made.signing_key.serialize_der()),
        }
    }
}

struct Plugin {
    socket: PathBuf,
    certificate: Certificate,
    _process: Running,
    _folder: TempDir,
}

fn handshake(folder: &TempDir) -> Command {
    let mut command = Command::new(PROVIDER);
    command.env_clear().env("TMPDIR", folder.path()).env("PLUGIN_PROTOCOL_VERSIONS", "5,6");
    command.env("TF_PLUGIN_MAGIC_COOKIE", "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2");
    command
}

impl Plugin {
    fn start(terraform: &ClientKeys) -> Self {
        let folder = TempDir::new().unwrap();
        let mut process = Running::start(handshake(&folder).env("PLUGIN_CLIENT_CERT", &terraform.certificate));
        eventually("the plugin announces itself", || process.has_ended() || process.output().stdout.ends_with('\n'));
        let output = process.output();
        let ["1", "6", "unix", socket, "grpc", certificate] = Vec::from_iter(output.stdout.trim().split('|'))[..]
        else {
            panic!("no handshake line: {output}");
        };
        let certificate = Certificate::from_der(&BASE64_STANDARD_NO_PAD.decode(certificate).unwrap()).unwrap();
        Self { socket: socket.into(), certificate, _process: process, _folder: folder }
    }

    fn schema(&self, scheme: &str, keys: Option<&ClientKeys>) -> reqwest::Result<String> {
        let mut client = Client::builder().unix_socket(self.socket.clone()).http2_prior_knowledge();
        if let Some(ClientKeys { certificate, key }) = keys {
            client = client.identity(Identity::from_pem(format!("{certificate}{key}").as_bytes()).unwrap());
        }
        let client = client.tls_certs_only([self.certificate.clone()]).build().unwrap();
        let request = client.post(format!("{scheme}://localhost/tfplugin6.Provider/GetProviderSchema"));
        let empty_message = vec![0; 5];
        request.header("content-type", "application/grpc").body(empty_message).send()?.text()
    }
}

#[test]
fn only_a_client_with_terraforms_certificate_is_served() {
    let terraform = ClientKeys::new();
    let plugin = Plugin::start(&terraform);

    assert!(plugin.schema("https", None).is_err());
    assert!(plugin.schema("https", Some(&ClientKeys::new())).is_err());
    assert!(plugin.schema("http", None).is_err());
    assert!(plugin.schema("https", Some(&terraform)).unwrap().contains("steady_server"));
}

#[test]
fn the_socket_is_in_a_folder_that_other_users_cannot_enter() {
    let plugin = Plugin::start(&ClientKeys::new());
    assert_eq!(plugin.socket.parent().unwrap().metadata().unwrap().permissions().mode() & 0o077, 0);
}

#[test]
fn the_plugin_does_not_serve_when_it_is_given_no_client_certificate() {
    let folder = TempDir::new().unwrap();
    let output = Running::start(&mut handshake(&folder)).wait().failed().says(&["PLUGIN_CLIENT_CERT"]);
    assert!(!output.stdout.contains("grpc"), "{output}");
}
