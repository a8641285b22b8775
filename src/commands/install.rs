//! Copies this binary to where `terraform init` and `tofu init` find it.

use std::env::{self, consts};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::output::print;

pub(super) const SOURCE: &str = "terraform.local/steady/steady";
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
pub struct Args {
    /// A folder to lay out as a filesystem mirror [default: your plugin folder]
    #[arg(long)]
    dir: Option<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let mirror = match &args.dir {
        Some(dir) => std::path::absolute(dir)?,
        None => plugin_folder().context("cannot tell where your home folder is; name a folder with --dir")?,
    };
    let folder = mirror.join(PathBuf::from_iter(SOURCE.split('/'))).join(VERSION).join(platform());
    let destination = folder.join(format!("{}_v{VERSION}{}", env!("CARGO_PKG_NAME"), consts::EXE_SUFFIX));
    let replaces = destination.exists();
    copy_self(&folder, &destination).with_context(|| format!("cannot install into {}", folder.display()))?;

    print(&format!("Installed {}\n", destination.display()))?;
    if args.dir.is_some() {
        print(&format!("Name {} as a filesystem_mirror in your CLI configuration.\n", mirror.display()))?;
    }
    print(&format!("Use it with source = \"{SOURCE}\", and run `terraform init` or `tofu init`.\n"))?;
    if replaces {
        print(
            "It replaced a copy of the same version. If Terraform now reports a checksum mismatch, \
             remove this provider's block from .terraform.lock.hcl and run init again.\n",
        )?;
    }
    Ok(())
}

/// The one folder that Terraform and OpenTofu both search without any configuration.
fn plugin_folder() -> Option<PathBuf> {
    let configuration = if cfg!(windows) {
        PathBuf::from(env::var_os("APPDATA")?).join("terraform.d")
    } else {
        env::home_dir()?.join(".terraform.d")
    };
    Some(configuration.join("plugins"))
}

/// This machine, as Go names it.
fn platform() -> String {
    let system = match consts::OS {
        "macos" => "darwin",
        same => same,
    };
    let machine = match consts::ARCH {
        "x86_64" => "amd64",
        "x86" => "386",
        "aarch64" => "arm64",
        same => same,
    };
    format!("{system}_{machine}")
}

/// Renames a whole copy into place, so that a running plugin keeps its file and nobody sees half of one.
fn copy_self(folder: &Path, destination: &Path) -> io::Result<()> {
    let mut original = File::open(env::current_exe()?)?;
    fs::create_dir_all(folder)?;
    let mut copy = tempfile::NamedTempFile::new_in(folder)?;
    io::copy(&mut original, copy.as_file_mut())?;
    copy.as_file().set_permissions(original.metadata()?.permissions())?;
    // Closed first: Linux refuses to start a file that is open for writing.
    Ok(copy.into_temp_path().persist(destination)?)
}
