//! What is timed, and in which order.

use std::{
    str::FromStr,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};

use crate::{
    Options,
    bare::Bare,
    cloud::{Cloud, DELETE_TIME, LATENCY},
    fleet::Fleet,
    report::{Results, Row, SERVERS},
    workload::{self, Workload},
    workspace::{APPLY, DESTROY, PARALLELISM, PLAN_NO_CHANGE, Sample, Side, Workspace},
};

const OF_SERVERS: [&str; 11] = [
    "standing:1",
    "standing:10",
    "standing:100",
    "standing:1000",
    "standing:cluster",
    "crowded",
    "life:1",
    "life:10",
    "life:100",
    "life:1000",
    "life:cluster",
];

const RATE_LIMIT: u32 = 10;

pub fn all() -> Result<Vec<Scenario>> {
    OF_SERVERS.map(String::from).into_iter().chain(workload::all()).map(|name| name.parse()).collect()
}

#[derive(Clone)]
pub enum Scenario {
    /// Apply, update and destroy.
    Life(Fleet),
    /// The commands that only read.
    Standing(Fleet),
    /// Five managed servers in a project of 2,000.
    Crowded,
    /// Another resource or a data source.
    Workload(Workload),
}

impl FromStr for Scenario {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match text.split_once(':') {
            Some(("life", fleet)) => Self::Life(fleet.parse()?),
            Some(("standing", fleet)) => Self::Standing(fleet.parse()?),
            None if text == "crowded" => Self::Crowded,
            Some((name, size)) => Self::Workload(Workload::new(name, size.parse()?)?),
            None => bail!("no such scenario"),
        })
    }
}

impl Scenario {
    pub fn run(&self, options: &Options, results: &Results) -> Result<()> {
        let fleet = match self {
            Self::Life(fleet) | Self::Standing(fleet) => *fleet,
            Self::Crowded => Fleet::Servers(5),
            Self::Workload(workload) => return workload.run(options, results),
        };
        let cloud = Cloud::start(options)?;
        let open =
            |side| Workspace::new(options, &cloud, side, side, fleet.configuration(side), &fleet.locals(side, None, 0));
        let sides = [Side::Steady, Side::Peer, Side::Null].into_iter().filter(|side| options.includes(*side));
        let workspaces = sides.map(open).collect::<Result<_>>()?;
        let trial = Trial { options, results, cloud: &cloud, fleet, workspaces };
        match self {
            Self::Life(_) => trial.life(),
            Self::Standing(_) => trial.standing(),
            _ => trial.crowded(),
        }
    }
}

struct Trial<'a> {
    options: &'a Options,
    results: &'a Results,
    cloud: &'a Cloud,
    fleet: Fleet,
    workspaces: Vec<Workspace<'a>>,
}

impl Trial<'_> {
    /// Run 0, on a real cloud only, counts requests and is not timed.
    fn runs(&self, small: usize, large: usize) -> impl Iterator<Item = usize> + use<> {
        let default = if self.fleet.servers() < 100 { small } else { large };
        usize::from(self.cloud.sandbox().is_some())..=self.options.runs.unwrap_or(default)
    }

    fn record(&self, work: &str, column: &str, run: usize, sample: Sample) -> Result<()> {
        self.results.add(Row::new(self.cloud, SERVERS, work, self.fleet), column, run, sample)
    }

    fn time(&self, work: &str, workspace: &Workspace, run: usize, arguments: &[&str]) -> Result<()> {
        self.record(work, &format!("{:?}", workspace.side), run, workspace.run(arguments, run == 0)?)
    }

    fn take_turns(
        &self,
        work: &str,
        workspaces: &[Workspace],
        (small, large): (usize, usize),
        arguments: &[&str],
    ) -> Result<()> {
        self.runs(small, large)
            .try_for_each(|run| workspaces.iter().try_for_each(|each| self.time(work, each, run, arguments)))
    }

    fn set_up(&self) -> Result<()> {
        self.workspaces.iter().try_for_each(Workspace::set_up)
    }

    fn standing(&self) -> Result<()> {
        self.take_turns("validate", &self.workspaces, (15, 5), &["validate"])?;
        self.take_turns("plan, all new", &self.workspaces, (15, 5), &["plan"])?;
        self.set_up()?;
        self.take_turns("plan, no change", &self.workspaces, (9, 3), PLAN_NO_CHANGE)?;
        self.take_turns("refresh", &self.workspaces, (5, 1), &["apply", "-refresh-only", "-auto-approve"])?;
        let importing = self.workspaces.iter().filter(|each| each.side != Side::Null).map(Workspace::for_import);
        self.take_turns("import", &importing.collect::<Result<Vec<_>>>()?, (5, 1), &["plan"])?;

        let Some(sandbox) = self.cloud.sandbox().filter(|_| self.fleet.servers() >= 100) else { return Ok(()) };
        sandbox.limit_rate(RATE_LIMIT)?;
        self.workspaces.iter().try_for_each(|each| each.bear_with_429s())?;
        self.take_turns("plan, no change, 10 requests/s", &self.workspaces, (1, 1), PLAN_NO_CHANGE)
    }

    fn crowded(&self) -> Result<()> {
        self.cloud.sandbox().context("only the sandbox is filled with 2,000 servers")?;
        for side in [Side::Steady, Side::Peer] {
            Bare::new(self.cloud.api(side)).create(2000 - self.fleet.servers(), 100);
        }
        self.set_up()?;
        self.take_turns("plan, no change, project of 2,000", &self.workspaces, (9, 9), PLAN_NO_CHANGE)
    }

    fn life(&self) -> Result<()> {
        for run in self.runs(3, 1) {
            let build_times = self.cloud.sandbox().map(|_| self.fleet.draw_build_times(run as u64));
            for workspace in &self.workspaces {
                workspace.set_locals(&self.fleet.locals(workspace.side, build_times.as_deref(), 0))?;
                self.time("apply", workspace, run, APPLY)?;
                workspace.set_locals(&self.fleet.locals(workspace.side, build_times.as_deref(), 1))?;
                self.time("update", workspace, run, APPLY)?;
                self.time("destroy", workspace, run, DESTROY)?;
            }
            if let (Fleet::Servers(count), 1..) = (self.fleet, run) {
                let (apply, destroy) = match build_times {
                    Some(times) => (
                        scheduled(times.into_iter().map(Duration::from_secs_f64), 4),
                        scheduled(vec![DELETE_TIME; count], 2),
                    ),
                    None => self.time_bare_calls(count),
                };
                self.record("apply", "Cloud", run, apply.into())?;
                self.record("destroy", "Cloud", run, destroy.into())?;
            }
        }
        Ok(())
    }

    fn time_bare_calls(&self, count: usize) -> (Duration, Duration) {
        let (bare, started) = (Bare::new(self.cloud.api(Side::Steady)), Instant::now());
        let pairs = bare.create(count, PARALLELISM);
        let created = started.elapsed();
        bare.delete(pairs, PARALLELISM);
        (created, started.elapsed() - created)
    }
}

/// The least time that these jobs take, ten at once in the best order, with the round trips that every client needs.
fn scheduled(jobs: impl IntoIterator<Item = Duration>, round_trips: u32) -> Duration {
    let jobs: Vec<_> = jobs.into_iter().map(|job| job + LATENCY * round_trips).collect();
    let evenly_shared = jobs.iter().sum::<Duration>() / PARALLELISM as u32;
    jobs.into_iter().fold(evenly_shared, Duration::max)
}
