//! One seed on one platform: runs Terraform until it succeeds, has each run judged, and keeps the story.

use std::fmt::{Display, Write};
use std::thread::sleep;
use std::time::Duration;

use fastrand::Rng;
use steady::sandbox::Platform;

use super::judge::{self, Holder, Objects};
use super::request::Request;
use super::scenarios::Scenario;
use super::tally::Tally;
use super::watch::Watch;
use super::weather::{MOST_FAULTS, Weather};
use super::{Failure, Verdict, excuses, none_of, workspace};
use crate::support::{Cloud, Output, Running, Workspace, text};

/// Each fault may cost a run, and what it leaves behind another. So may an outage.
const MOST_ROUNDS: usize = 2 * MOST_FAULTS + 3;
/// More than the latest commit and the longest lag.
const REST: Duration = Duration::from_secs(61);
/// A plan costs nearly as much as an apply, so only some phases end in one.
const PLAN_CHANCE: f64 = 0.2;
const CRASHES: [&str; 3] = ["panicked at", "Plugin did not respond", "bug in the provider"];
/// Seeds take these entries of `clouds.yaml` in turn. Their number shares no factor with that of the scenarios.
const SIGN_INS: [&str; 7] =
    ["sandbox-oidc-client", "sandbox", "sandbox", "sandbox", "sandbox-oidc-password", "sandbox", "sandbox"];

/// What one workspace does in a phase.
pub struct Step {
    workspace: usize,
    command: &'static str,
    /// What the change calls for the end of. [`Holder::named_by`] gives the form.
    destroys: Vec<String>,
}

impl Step {
    pub fn apply(workspace: usize, destroys: Vec<String>) -> Self {
        Self { workspace, command: "apply", destroys }
    }

    pub fn create(workspace: usize) -> Self {
        Self::apply(workspace, Vec::new())
    }

    pub fn destroy(workspace: usize) -> Self {
        Self { workspace, command: "destroy", destroys: vec!["*".into()] }
    }
}

pub struct Trial<'a> {
    pub cloud: &'a Cloud,
    /// The entry of `clouds.yaml` to sign in with.
    pub entry: &'static str,
    pub workspaces: Vec<Workspace<'a>>,
    pub random: Rng,
    pub parallelism: usize,
    pub watch: Watch<'a>,
    pub tally: Tally,
    story: String,
    diagnostics: String,
}

impl Trial<'_> {
    pub fn run(seed: usize, platform: Platform, scenario: Scenario) -> (Verdict, String, Tally) {
        let mut random = Rng::with_seed(2 * seed as u64 + u64::from(platform == Platform::Stock));
        let build_seconds = if random.bool() { 0.0 } else { 0.3 };
        let cloud =
            Cloud::sandbox_with(|options| (options.platform, options.build_seconds) = (platform, build_seconds));
        let mut trial = Trial {
            cloud: &cloud,
            entry: SIGN_INS[seed % SIGN_INS.len()],
            workspaces: Vec::new(),
            random,
            parallelism: 10,
            watch: Watch::new(&cloud),
            tally: Tally::default(),
            story: String::new(),
            diagnostics: String::new(),
        };
        trial.tell(format!("signing in as {}", trial.entry));
        (scenario(&mut trial), trial.story, trial.tally)
    }

    /// Gives the number of a new workspace.
    pub fn open(&mut self, configuration: &str) -> usize {
        let number = self.workspaces.len();
        self.workspaces.push(workspace::open(self.cloud, number, self.entry));
        self.workspaces[number].config(configuration);
        number
    }

    pub fn tell(&mut self, line: impl Display) {
        writeln!(self.story, "{line}").unwrap();
    }

    /// Takes the steps at the same time, and then judges where they have led.
    pub fn phase(&mut self, steps: &[Step], weather: Weather) -> Verdict {
        let commands = Vec::from_iter(steps.iter().map(|step| format!("{} in {}", step.command, step.workspace)));
        self.tell(format!("== {}, parallelism {}, {weather}", commands.join(" and "), self.parallelism));
        weather.start(self.cloud);
        self.converge(steps, &weather)?;
        self.cloud.calm();

        let holders = Holder::all(&self.workspaces);
        judge::cloud_and_states_agree(&self.cloud.inventory(), &holders, &self.diagnostics)?;
        for step in steps {
            if step.command == "destroy" {
                none_of(
                    "A destroy left a state that is not empty",
                    self.workspaces[step.workspace].instances().into_keys(),
                )?;
            } else if self.random.f64() < PLAN_CHANCE {
                self.check_that_nothing_is_planned(step.workspace)?;
            }
        }
        Ok(())
    }

    /// Runs until every step has succeeded with no request still on its way.
    fn converge(&mut self, steps: &[Step], weather: &Weather) -> Verdict {
        let (mut kept, mut may_go) = (Objects::new(), Objects::new());
        let called_for = |holder: &Holder| {
            let own = steps.iter().filter(|step| step.workspace == holder.workspace);
            Objects::from_iter(own.flat_map(|step| &step.destroys).flat_map(|target| holder.named_by(target)))
        };
        let older = judge::in_cloud(&self.cloud.inventory());
        for holder in Holder::all(&self.workspaces) {
            may_go.extend(called_for(&holder));
            may_go.extend(holder.spare());
            if holder.is_condemned { &mut may_go } else { &mut kept }.extend(holder.objects);
        }
        let (mut left, mut since_rest) = (Vec::from_iter(steps), Vec::new());
        for _ in 0..MOST_ROUNDS {
            left = self.round(&left, &since_rest)?;
            since_rest.extend(self.watch.requests.clone());

            let (live, holders) = (judge::in_cloud(&self.cloud.inventory()), Holder::all(&self.workspaces));
            judge::all_survive(&(&kept - &may_go), &live)?;
            judge::no_two_states_share(&holders)?;
            for holder in holders {
                // What a killed run made enters the state only now, and the change may call for replacing it.
                may_go.extend(&called_for(&holder) & &older);
                let is_destroyed = |step: &Step| step.workspace == holder.workspace && step.command == "destroy";
                if holder.is_condemned || steps.iter().any(is_destroyed) {
                    may_go.extend(holder.objects);
                } else {
                    // A server's new port may be a twin, which a refresh shows as one more interface.
                    kept.extend(
                        (&(&holder.objects & &live) - &holder.spare()).into_iter().filter(|(kind, _)| kind != "ports"),
                    );
                }
            }

            if left.is_empty() {
                self.watch.leap(REST);
                if !since_rest.drain(..).any(|request| request.may_surface_later()) {
                    return Ok(());
                }
                left = Vec::from_iter(steps);
            } else if self.watch.requests.iter().any(|request| !request.is_write() && request.met_server_error()) {
                // Otherwise the next run starts at once, and has to wait by itself for what may still be running.
                sleep(weather.outage);
            }
        }
        Err(Failure { reason: "The runs do not converge", detail: format!("{MOST_ROUNDS} rounds") })
    }

    /// Runs each step once, and gives those that failed.
    fn round<'s>(&mut self, steps: &[&'s Step], earlier: &[Request]) -> Result<Vec<&'s Step>, Failure> {
        let before = self.cloud.inventory();
        self.watch.reset();
        let mut runs = Vec::from_iter(steps.iter().map(|step| self.start(step)));
        let ended = self.watch.until_ended(&mut runs, &judge::unfinished(&before));
        let outputs = Vec::from_iter(runs.iter_mut().map(Running::output));
        self.record(steps.iter().map(|step| step.workspace).zip(&outputs));
        ended?;

        none_crashed(&outputs)?;
        let failed = steps.iter().zip(&outputs).filter(|(_, output)| output.code != Some(0));
        let (failed, outputs): (Vec<&Step>, Vec<_>) = failed.map(|(step, output)| (*step, output)).unzip();
        self.tally.failed_runs += failed.len();
        let existed = |id: &str| judge::in_cloud(&before).iter().any(|(_, other)| other == id);
        if !failed.is_empty() && !excuses::may_fail(&self.watch.requests, earlier, existed) {
            let errors = outputs.iter().flat_map(|output| output.diagnostics("error"));
            let detail = Vec::from_iter(errors.map(|error| text(&error["summary"]))).join("\n");
            return Err(Failure { reason: "A run failed with no fault that may fail it", detail });
        }
        Ok(failed)
    }

    pub fn start(&self, step: &Step) -> Running {
        let parallelism = format!("-parallelism={}", self.parallelism);
        self.workspaces[step.workspace].spawn(&[step.command, "-auto-approve", "-json", &parallelism])
    }

    fn check_that_nothing_is_planned(&mut self, workspace: usize) -> Verdict {
        self.tell(format_args!("== plan in {workspace}"));
        self.watch.reset();
        let mut run = [self.workspaces[workspace].spawn(&["plan", "-detailed-exitcode"])];
        let ended = self.watch.until_ended(&mut run, &judge::Unfinished::new());
        let output = run[0].output();
        self.record([(workspace, &output)]);
        ended?;
        none_of("The plan after a successful apply is not empty", (output.code != Some(0)).then(|| output.to_string()))
    }

    /// Tells of the writes, faults and leaps that the watch saw, and of how each workspace's run ended.
    pub fn record<'o>(&mut self, outputs: impl IntoIterator<Item = (usize, &'o Output)>) {
        let mut lines = Vec::new();
        for (index, request) in self.watch.requests.iter().enumerate() {
            if let Some(fault) = &request.fault {
                *self.tally.faults.entry(fault.clone()).or_default() += 1;
            }
            if request.is_write() || !request.succeeded() && request.status != Some(404) || request.fault.is_some() {
                lines.push(request.to_string());
            }
            let leaps = self.watch.leaps.iter().filter(|(after, _)| *after == index + 1);
            lines.extend(leaps.map(|(_, by)| format!("(the clock leaps {by:?})")));
        }
        for same in lines.chunk_by(|a, b| a == b) {
            let times = if same.len() > 1 { format!(", {} times", same.len()) } else { String::new() };
            self.tell(format_args!("   {}{times}", same[0]));
        }
        for (workspace, output) in outputs {
            self.tally.runs += 1;
            self.tell(format_args!("-- workspace {workspace} exits with {:?}", output.code));
            for found in output.events("diagnostic").iter().map(|event| &event["diagnostic"]) {
                let line = format!("{}: {} {}", text(&found["severity"]), found["summary"], found["detail"]);
                if !line.contains("development overrides") {
                    self.diagnostics.push_str(&line);
                    self.tell(format_args!("   {line}"));
                }
            }
        }
    }
}

pub fn none_crashed(outputs: &[Output]) -> Verdict {
    let crashed = |output: &&Output| {
        let all = [&*output.stdout, &*output.stderr].concat();
        !matches!(output.code, Some(0 | 1)) || CRASHES.iter().any(|sign| all.contains(sign))
    };
    none_of("The provider crashed or broke Terraform's rules", outputs.iter().filter(crashed).map(Output::to_string))
}
