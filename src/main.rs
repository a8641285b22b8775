//! The command line.

use std::process::ExitCode;

use clap::Parser;
use steady::commands::{check, docs, install, migrate, orphans, sandbox};

/// A Terraform and OpenTofu provider for OpenStack. Terraform starts it by itself; these commands are for people.
#[derive(Parser)]
#[command(version, arg_required_else_help = true)]
enum Command {
    /// Copies the provider to where `terraform init` and `tofu init` find it
    Install(install::Args),
    /// Runs a simulated cloud on loopback
    Sandbox(sandbox::Args),
    /// Says what a cloud offers and what Steady cannot do on it; exits 0 if servers can be made, else 1
    Check(check::Args),
    /// Lists what Steady made that no given state holds; exits 0 for none, 2 for some, 1 on an error
    Orphans(orphans::Args),
    /// Rewrites a configuration from terraform-provider-openstack; exits 0 if all moves, 2 if some stays, 1 on an error
    Migrate(migrate::Args),
    /// Writes the reference pages from the schema
    Docs(docs::Args),
}

#[cfg(not(windows))]
fn main() -> ExitCode {
    start()
}

/// Windows gives the main thread a stack of 1 MiB, where Linux and macOS give 8. Parsing nested HCL needs the room.
#[cfg(windows)]
fn main() -> std::io::Result<ExitCode> {
    let thread = std::thread::Builder::new().stack_size(8 << 20).spawn(start)?;
    Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}

#[tokio::main(flavor = "current_thread")]
async fn start() -> ExitCode {
    run().await.unwrap_or_else(|error| {
        eprintln!("Error: {error:#}");
        ExitCode::FAILURE
    })
}

async fn run() -> anyhow::Result<ExitCode> {
    if steady::started_by_terraform() && std::env::args_os().len() == 1 {
        return steady::serve().await.map(|()| ExitCode::SUCCESS);
    }
    let command = match Command::try_parse() {
        Ok(command) => command,
        // clap's own code for a mistake is 2, which `orphans` uses for a finding.
        Err(usage) => {
            usage.print()?;
            return Ok(if usage.use_stderr() { ExitCode::FAILURE } else { ExitCode::SUCCESS });
        }
    };
    match command {
        Command::Install(args) => install::run(args)?,
        Command::Sandbox(args) => sandbox::run(args).await?,
        Command::Check(args) => return check::run(args).await,
        Command::Orphans(args) => return orphans::run(args).await,
        Command::Migrate(args) => return migrate::run(args),
        Command::Docs(args) => docs::run(args)?,
    }
    Ok(ExitCode::SUCCESS)
}
