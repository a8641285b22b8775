//! A workspace whose runs are cheap, with the provider under test.

use std::os::unix::fs::symlink;
use std::sync::LazyLock;
use std::{fs, path};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::setting;
use crate::support::{Cloud, Workspace};

/// The provider under test, in a workspace.
pub const PROGRAM: &str = "home/terraform-provider-steady";

/// Parsing the system's roots is a quarter of a run's CPU time in a debug build, and the sandbox has no TLS.
static ONLY_ROOT: LazyLock<String> = LazyLock::new(|| {
    let root = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap().cert;
    format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", BASE64_STANDARD.encode(root.der()))
});

/// `local.workspace` tells workspaces apart where the cloud allows a name only once.
pub fn open<'a>(cloud: &'a Cloud, number: usize, entry: &str) -> Workspace<'a> {
    let mut workspace = cloud.terraform();
    workspace.provider(&format!("cloud = {entry:?}"));
    workspace.write("workspace.tf", &format!("locals {{ workspace = {number} }}"));
    workspace.write("roots/only.pem", &ONLY_ROOT);
    let (file, folder) = (workspace.path("roots/only.pem"), workspace.path("roots"));
    workspace.env("SSL_CERT_FILE", file).env("SSL_CERT_DIR", folder);
    if let Some(provider) = setting("PROVIDER") {
        let link = workspace.path(PROGRAM);
        fs::remove_file(&link).unwrap();
        symlink(path::absolute(provider).unwrap(), link).unwrap();
    }
    workspace
}
