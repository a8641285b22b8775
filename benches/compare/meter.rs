//! Stands between Terraform and a plugin, to learn the plugin's own CPU time and peak memory.

use std::{
    env,
    fs::{self, File},
    io::Write,
    path::Path,
    process::{Command, ExitCode},
};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use wait4::Wait4;

pub const PLUGIN: &str = "BENCH_PLUGIN";
pub const USAGE_FILE: &str = "BENCH_USAGE_FILE";

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Usage {
    pub cpu_seconds: f64,
    pub peak_mib: f64,
}

pub fn run_plugin() -> Result<ExitCode> {
    let wait4::ResUse { status, rusage } = Command::new(env::var(PLUGIN)?).spawn()?.wait4()?;
    let usage = Usage {
        cpu_seconds: (rusage.utime + rusage.stime).as_secs_f64(),
        peak_mib: rusage.maxrss as f64 / f64::from(1 << 20),
    };
    let mut file = File::options().append(true).create(true).open(env::var(USAGE_FILE)?)?;
    file.write_all(&serde_json::to_vec(&usage)?)?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Terraform starts a plugin several times for one command, one after the other.
pub fn collect(file: &Path) -> Result<Usage> {
    let mut total = Usage::default();
    for start in serde_json::Deserializer::from_slice(&fs::read(file)?).into_iter() {
        let start: Usage = start?;
        total =
            Usage { cpu_seconds: total.cpu_seconds + start.cpu_seconds, peak_mib: total.peak_mib.max(start.peak_mib) };
    }
    fs::remove_file(file)?;
    Ok(total)
}
