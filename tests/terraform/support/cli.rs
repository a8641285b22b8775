//! The two programs that drive the provider.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use super::Running;

#[derive(Clone, Copy, Debug)]
pub enum Cli {
    Terraform,
    Tofu,
}

impl Cli {
    pub const BOTH: [Self; 2] = [Self::Terraform, Self::Tofu];

    /// The program in `STEADY_TEST_TERRAFORM` or `STEADY_TEST_TOFU`, or else a current one.
    pub fn path(self) -> &'static Path {
        static PATHS: [OnceLock<PathBuf>; 2] = [const { OnceLock::new() }; 2];
        PATHS[self as usize].get_or_init(|| {
            let name = format!("{self:?}");
            env::var_os(format!("STEADY_TEST_{}", name.to_uppercase())).map(PathBuf::from).unwrap_or_else(|| {
                let mut tool = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/tool"));
                Running::start(tool.arg(name.to_lowercase())).wait().succeeded().stdout.trim().into()
            })
        })
    }
}
