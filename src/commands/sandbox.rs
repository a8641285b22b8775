//! `sandbox`: runs the embedded cloud until it is interrupted.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::sandbox::{CLOUDS_YAML_HEADER, Options, Sandbox};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Where to write a clouds.yaml with an entry named `sandbox`, once the cloud is ready
    #[arg(long, value_name = "PATH")]
    clouds_yaml: PathBuf,

    #[command(flatten)]
    options: Options,
}

pub async fn run(args: Args) -> Result<()> {
    let path = &args.clouds_yaml;
    // Listening comes first: whoever sees the file may signal at once.
    let interrupted = interruption()?;
    let sandbox = Sandbox::start(args.options).await?;
    publish(path, &sandbox.clouds_yaml()).with_context(|| format!("cannot write {}", path.display()))?;
    writeln!(io::stdout(), "The sandbox is ready at {}, as cloud `sandbox` of {}.", sandbox.url(), path.display())?;
    interrupted.await;
    Ok(())
}

/// Writes the file in one step, readable by its owner alone.
fn publish(path: &Path, clouds_yaml: &str) -> Result<()> {
    match fs::read(path) {
        Ok(old) => ensure!(
            old.is_empty() || old.starts_with(CLOUDS_YAML_HEADER.as_bytes()),
            "it exists, and a sandbox did not write it; give --clouds-yaml another path"
        ),
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        Err(error) => return Err(error.into()),
    }
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(clouds_yaml.as_bytes())?;
    file.persist(path)?;
    Ok(())
}

#[cfg(unix)]
fn interruption() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn interruption() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
