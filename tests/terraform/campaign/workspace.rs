//! A workspace with the provider under test.

use std::os::unix::fs::symlink;
use std::{fs, path};

use super::setting;
use crate::support::{Cloud, Workspace};

/// The provider under test, in a workspace.
pub const PROGRAM: &str = "home/terraform-provider-steady";

/// `local.workspace` tells workspaces apart where the cloud allows a name only once.
pub fn open<'a>(cloud: &'a Cloud, number: usize, entry: &str) -> Workspace<'a> {
    let workspace = cloud.terraform();
    workspace.provider(&format!("cloud = {entry:?}"));
    workspace.write("workspace.tf", &format!("locals {{ workspace = {number} }}"));
    if let Some(provider) = setting("PROVIDER") {
        let link = workspace.path(PROGRAM);
        fs::remove_file(&link).unwrap();
        symlink(path::absolute(provider).unwrap(), link).unwrap();
    }
    workspace
}
