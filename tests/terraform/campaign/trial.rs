//! One seed on one platform.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::os::unix::fs::symlink;
use std::thread::sleep;
use std::time::{Duration, Instant};
use std::{fs, path};

use fastrand::Rng;
use serde_json::{Value, json};
use steady::sandbox::Platform;

use super::{judge, request_line, setting};
use crate::support::{Cloud, Output, Running, Workspace};

const FAULT_RATE: f64 = 0.3;
const FAULTS_PER_PHASE: usize = 3;
/// Each fault may cost a run, and what it leaves behind another.
const MOST_RUNS: usize = 2 * FAULTS_PER_PHASE + 1;
/// More than the latest commit. A request sent just before such a leap still has most of a minute left to be pending.
const LEAP_SECONDS: u64 = 61;
const LONGEST_RUN: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Tally {
    runs: usize,
    failed_runs: usize,
    faults: BTreeMap<String, usize>,
}

pub struct Trial<'a> {
    cloud: &'a Cloud,
    terraform: Workspace<'a>,
    random: Rng,
    /// Printed if the trial fails.
    story: String,
    tally: Tally,
}

impl Trial<'_> {
    pub fn run(seed: u64, platform: Platform, config: &str) -> Tally {
        let mut random = Rng::with_seed(seed);
        let build_seconds = if random.bool() { 0.0 } else { 0.3 };
        let cloud =
            Cloud::sandbox_with(|options| (options.platform, options.build_seconds) = (platform, build_seconds));
        let terraform = cloud.terraform();
        terraform.config(config);
        if let Some(provider) = setting("PROVIDER") {
            let link = terraform.path("home/terraform-provider-steady");
            fs::remove_file(&link).unwrap();
            symlink(path::absolute(provider).unwrap(), link).unwrap();
        }
        let mut trial = Trial { cloud: &cloud, terraform, random, story: String::new(), tally: Tally::default() };
        for (command, changed) in [("apply", false), ("apply", true), ("destroy", true)] {
            trial.terraform.write("phase.tf", &format!("locals {{ changed = {changed} }}"));
            writeln!(trial.story, "== {command} with changed = {changed}").unwrap();
            trial.converge(command);
            let differences = judge::differences(&cloud.inventory(), &trial.terraform.state());
            assert!(differences.is_empty(), "{}{}", trial.story, differences.join("\n"));
        }
        assert!(trial.terraform.instances().is_empty(), "{}the state is not empty", trial.story);
        trial.tally
    }

    /// Runs until a run succeeds with no request still on its way.
    fn converge(&mut self, command: &str) {
        self.cloud.chaos(json!({ "seed": self.random.u64(..), "rate": FAULT_RATE, "budget": FAULTS_PER_PHASE }));
        let mut is_commit_due = false;
        for _ in 0..MOST_RUNS {
            let (output, requests) = self.run_once(command);
            is_commit_due |= requests.iter().any(|request| request["fault"] == "late_commit");
            if output.code != Some(0) {
                // The next run starts at once, and has to wait by itself for what may still be running.
                output.failed();
                self.tally.failed_runs += 1;
                continue;
            }
            self.cloud.advance_clock(LEAP_SECONDS);
            if !std::mem::take(&mut is_commit_due) {
                return;
            }
        }
        panic!("{}it does not converge", self.story);
    }

    fn run_once(&mut self, command: &str) -> (Output, Vec<Value>) {
        self.cloud.forget_requests();
        let parallelism = if self.random.bool() { "-parallelism=1" } else { "-parallelism=10" };
        let output = self.hurry(self.terraform.spawn(&[command, "-auto-approve", "-json", parallelism]));
        let requests = self.cloud.requests("");

        self.tally.runs += 1;
        writeln!(self.story, "-- {command} {parallelism} gave {:?}", output.code).unwrap();
        for request in &requests {
            let fault = request["fault"].as_str();
            if let Some(fault) = fault {
                *self.tally.faults.entry(fault.into()).or_default() += 1;
            }
            let line = request_line(request);
            if fault.is_some() || !(line.starts_with("GET") || line.ends_with("/auth/tokens")) {
                writeln!(self.story, "{line} {} {}", request["status"], fault.unwrap_or_default()).unwrap();
            }
        }
        for error in output.diagnostics("error") {
            writeln!(self.story, "Error: {} {}", error["summary"], error["detail"]).unwrap();
        }
        (output, requests)
    }

    /// Waits for Terraform, and moves the clock on whenever the provider only asks the same thing again and again.
    fn hurry(&self, mut running: Running) -> Output {
        let (started, mut seen) = (Instant::now(), 0);
        for tick in 1_u32.. {
            if running.has_ended() {
                break;
            }
            sleep(Duration::from_millis(50));
            if tick % 20 != 0 {
                continue;
            }
            assert!(started.elapsed() < LONGEST_RUN, "{}it hangs: {}", self.story, running.output());
            let lines = Vec::from_iter(self.cloud.requests("").iter().map(request_line));
            let is_waiting = |last| lines.iter().rev().take(12).filter(|line| *line == last).count() >= 3;
            if lines.len() > seen && lines.last().is_some_and(is_waiting) {
                self.cloud.advance_clock(LEAP_SECONDS);
            }
            seen = lines.len();
        }
        running.wait()
    }
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        self.runs += other.runs;
        self.failed_runs += other.failed_runs;
        for (fault, count) in other.faults {
            *self.faults.entry(fault).or_default() += count;
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { runs, failed_runs, faults } = self;
        let count: usize = faults.values().sum();
        write!(f, "{runs} runs of Terraform, of which {failed_runs} ended in an error, under {count} faults {faults:?}")
    }
}
