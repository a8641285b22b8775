//! Steady and the Go provider on the same cloud, taking turns. docs/performance.md gives the method.

mod bare;
mod chart;
mod cloud;
mod fleet;
mod lock_watch;
mod lookups;
mod meter;
mod report;
mod scenarios;
mod workload;
mod workspace;

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::Parser;

use report::Results;
use scenarios::Scenario;
use workspace::Side;

#[derive(Parser)]
pub struct Options {
    /// `life:N` or `standing:N`, where N is a number of servers or `cluster`; `crowded`; or `WORKLOAD:N`, which
    /// docs/performance.md lists. Left out, all that the sandbox can run
    scenarios: Vec<Scenario>,
    /// An entry of clouds.yaml to use instead of the sandbox. It is billed for what the run makes
    #[arg(long)]
    cloud: Option<String>,
    /// How often to time each step; left out, fewer times for slower steps
    #[arg(long)]
    runs: Option<usize>,
    /// Of a workload that is applied, planned and destroyed, times only the apply
    #[arg(long)]
    apply_only: bool,
    /// Terraform's, for a workload that is applied, planned and destroyed
    #[arg(long)]
    parallelism: Option<usize>,
    /// Steady's `requests_per_second`, to see what the pace costs
    #[arg(long)]
    pace: Option<f64>,
    /// Leaves the other providers out
    #[arg(long, value_delimiter = ',')]
    only: Vec<Side>,
    /// Only prints the table and draws the chart, from what earlier runs recorded
    #[arg(long)]
    report: bool,
    /// Where results are kept. A step that is run again replaces its result
    #[arg(long, default_value = "target/bench")]
    results: PathBuf,
    /// The programs, which scripts/bench finds
    #[arg(long)]
    steady: PathBuf,
    #[arg(long)]
    peer: PathBuf,
    #[arg(long)]
    null: PathBuf,
    #[arg(long)]
    terraform: PathBuf,
    /// Passed by `cargo bench`.
    #[arg(long, hide = true)]
    bench: bool,
}

impl Options {
    fn includes(&self, side: Side) -> bool {
        self.only.is_empty() || self.only.contains(&side)
    }
}

fn main() -> Result<ExitCode> {
    if steady::started_by_terraform() {
        return meter::run_plugin();
    }
    let options = Options::parse();
    let results = Results::in_folder(&options.results)?;
    let (scenarios, mut code) =
        (if options.scenarios.is_empty() { scenarios::all()? } else { options.scenarios.clone() }, ExitCode::SUCCESS);
    for scenario in scenarios.iter().filter(|_| !options.report) {
        // The scenarios that follow, and the table, are still worth having.
        if let Err(error) = scenario.run(&options, &results) {
            eprintln!("Error: {error:#}");
            code = ExitCode::FAILURE;
        }
    }
    let rows = results.rows()?;
    print!("{}", report::table(&rows));
    std::fs::write(options.results.join("performance.svg"), chart::draw(&rows))?;
    Ok(code)
}
