//! The scenarios of the resources and data sources around a server.
//!
//! Each has a folder in `configurations/`, with `steady.tf` and `peer.tf`. Steady first applies the folder's `setup.tf`,
//! if there is one, in another workspace. The output `given` of that is `local.given` in the other two.

use std::{
    fs::{self, File},
    num::NonZeroUsize,
    path::Path,
};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use crate::{
    Options,
    bare::LooseAddresses,
    cloud::Cloud,
    lock_watch,
    lookups::{self, Lookup},
    report::{Results, Row},
    workspace::{APPLY, DESTROY, PARALLELISM, PLAN_NO_CHANGE, Sample, Side, Workspace},
};

const USUAL_SIZES: &[usize] = &[1, 100, 1000];

/// A name, what is timed, and the sizes of a whole benchmark.
const WORKLOADS: &[(&str, Kind, &[usize])] = &[
    ("lookups", Kind::Lookups(None), USUAL_SIZES),
    ("associations", Kind::Associations, USUAL_SIZES),
    ("forwardings", Kind::Life, USUAL_SIZES),
    ("routes", Kind::Life, USUAL_SIZES),
    ("rules", Kind::Life, USUAL_SIZES),
    ("rule-blocks", Kind::Life, USUAL_SIZES),
    ("keys", Kind::Life, USUAL_SIZES),
    ("credentials", Kind::Life, USUAL_SIZES),
    ("data-volumes", Kind::Life, USUAL_SIZES),
    ("fleet", Kind::Life, &[100, 1000]),
    ("balancer", Kind::Balancer, &[10]),
    ("members", Kind::Standing, &[100]),
    ("record-sets", Kind::Standing, &[500]),
    ("upload", Kind::Upload, &[2048]),
];

#[derive(Clone, Copy)]
enum Kind {
    /// A plan with so many reads of one data source, or of each in turn.
    Lookups(Option<&'static Lookup>),
    /// Apply, plan and destroy.
    Life,
    /// The same, with as many ports and addresses given.
    Associations,
    /// The same, with the time that Steady's balancer is locked.
    Balancer,
    /// The same, with a file of so many MiB.
    Upload,
    /// Only a plan. Steady makes the objects and the Go provider imports them, which is far quicker than its apply.
    Standing,
}

#[derive(Clone)]
pub struct Workload {
    name: &'static str,
    kind: Kind,
    size: usize,
}

pub fn all() -> impl Iterator<Item = String> {
    WORKLOADS.iter().flat_map(|(name, _, sizes)| sizes.iter().map(move |size| format!("{name}:{size}")))
}

impl Workload {
    pub fn new(name: &str, size: NonZeroUsize) -> Result<Self> {
        let lookup = lookups::ALL.iter().find(|lookup| name.strip_prefix("lookup-") == Some(lookup.name));
        let known = WORKLOADS.iter().find(|(known, ..)| *known == name).map(|(name, kind, _)| (*name, *kind));
        let Some((name, kind)) = known.or(lookup.map(|lookup| ("lookups", Kind::Lookups(Some(lookup))))) else {
            let names = WORKLOADS.iter().map(|(name, ..)| name.to_string());
            let names = names.chain(lookups::ALL.iter().map(|lookup| format!("lookup-{}", lookup.name)));
            bail!("no such workload; there are {}", Vec::from_iter(names).join(", "));
        };
        Ok(Self { name, kind, size: size.get() })
    }

    pub fn run(&self, options: &Options, results: &Results) -> Result<()> {
        let trial = Trial { workload: self, options, results, cloud: &Cloud::start(options)? };
        let outcome = match self.kind {
            Kind::Lookups(only) => trial.lookups(only),
            Kind::Standing => trial.standing(),
            _ => trial.life(),
        };
        outcome.with_context(|| format!("in {}:{}", self.name, self.size))
    }

    fn file(&self, name: &str) -> std::io::Result<String> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/compare/configurations");
        fs::read_to_string(folder.join(self.name).join(name))
    }
}

struct Trial<'a> {
    workload: &'a Workload,
    options: &'a Options,
    results: &'a Results,
    cloud: &'a Cloud,
}

/// What a workload stands on. On a real cloud, dropping it removes that.
#[derive(Default)]
struct Ground<'a> {
    given: Value,
    _made_by_steady: Option<Workspace<'a>>,
    _made_by_bare_calls: Option<LooseAddresses>,
}

impl Trial<'_> {
    fn sides(&self) -> impl Iterator<Item = Side> {
        [Side::Steady, Side::Peer].into_iter().filter(|side| self.options.includes(*side))
    }

    fn runs(&self) -> usize {
        self.options.runs.unwrap_or(if self.workload.size < 100 { 3 } else { 1 })
    }

    fn open(&self, side: Side, project: Side, configuration: &str, given: &Value) -> Result<Workspace<'_>> {
        let locals = json!({ "prefix": project.prefix(), "size": self.workload.size, "given": given });
        Workspace::new(self.options, self.cloud, side, project, configuration, &locals)
    }

    fn open_own(&self, side: Side, project: Side, given: &Value) -> Result<Workspace<'_>> {
        let configuration = self.workload.file(if side == Side::Steady { "steady.tf" } else { "peer.tf" })?;
        self.open(side, project, &configuration, given)
    }

    fn ground(&self, project: Side) -> Result<Ground<'_>> {
        if let Kind::Associations = self.workload.kind {
            let at_once = if self.cloud.sandbox().is_some() { 100 } else { PARALLELISM };
            let loose = LooseAddresses::create(self.cloud.api(project), self.workload.size, at_once);
            return Ok(Ground {
                given: loose.all.clone().into(),
                _made_by_bare_calls: Some(loose),
                ..Ground::default()
            });
        }
        let Ok(configuration) = self.workload.file("setup.tf") else { return Ok(Ground::default()) };
        let workspace = self.open(Side::Steady, project, &configuration, &Value::Null)?;
        workspace.set_up()?;
        Ok(Ground { given: workspace.given()?, _made_by_steady: Some(workspace), ..Ground::default() })
    }

    fn record(&self, subject: &str, work: &str, column: &str, run: usize, sample: Sample) -> Result<()> {
        self.results.add(Row::new(self.cloud, subject, work, self.workload.size), column, run, sample)
    }

    /// Run 0, on a real cloud only, counts requests and is not timed.
    fn plan_in_turn(&self, subject: &str, work: &str, workspaces: &[Workspace]) -> Result<()> {
        for run in usize::from(self.cloud.sandbox().is_some())..=self.runs() {
            for workspace in workspaces.iter().filter(|each| self.options.includes(each.side)) {
                self.record(
                    subject,
                    work,
                    &format!("{:?}", workspace.side),
                    run,
                    workspace.run(PLAN_NO_CHANGE, run == 0)?,
                )?;
            }
        }
        Ok(())
    }

    fn lookups(&self, only: Option<&'static Lookup>) -> Result<()> {
        let ground = self.ground(Side::Steady)?;
        for lookup in only.map_or(lookups::ALL, std::slice::from_ref) {
            let open = |side| Some(self.open(side, Side::Steady, &lookup.configuration(side)?, &ground.given));
            let workspaces = self.sides().filter_map(open).collect::<Result<Vec<_>>>()?;
            self.plan_in_turn(&format!("lookup-{}", lookup.name), "plan", &workspaces)?;
        }
        Ok(())
    }

    fn standing(&self) -> Result<()> {
        let ground = self.ground(Side::Steady)?;
        let steady = self.open_own(Side::Steady, Side::Steady, &ground.given)?;
        steady.set_up()?;
        let (given, mut workspaces) = (steady.given()?, vec![steady]);
        if self.options.includes(Side::Peer) {
            let peer = self.open_own(Side::Peer, Side::Steady, &given)?.owning_nothing();
            fs::write(peer.path("import.tf"), self.workload.file("import.tf")?)?;
            peer.set_up()?;
            fs::remove_file(peer.path("import.tf"))?;
            workspaces.push(peer);
        }
        self.plan_in_turn(self.workload.name, "plan, no change", &workspaces)
    }

    /// Requests are not counted on a real cloud, since that would take a whole run more.
    fn life(&self) -> Result<()> {
        let grounds = self.sides().map(|side| self.ground(side)).collect::<Result<Vec<_>>>()?;
        for run in 1..=self.runs() {
            for (side, ground) in self.sides().zip(&grounds) {
                let workspace = self.open_own(side, side, &ground.given)?;
                if let Kind::Upload = self.workload.kind {
                    File::create(workspace.path("disk.raw"))?.set_len((self.workload.size as u64) << 20)?;
                    // Steady trusts no digest of a file that was written within the last 2 s.
                    std::thread::sleep(std::time::Duration::from_secs(3));
                }
                self.time("apply", &workspace, run, APPLY)?;
                if !self.options.apply_only {
                    self.time("plan, no change", &workspace, run, PLAN_NO_CHANGE)?;
                    self.time("destroy", &workspace, run, DESTROY)?;
                } else if run < self.runs() {
                    workspace.run(DESTROY, false)?;
                }
            }
        }
        Ok(())
    }

    fn time(&self, work: &str, workspace: &Workspace, run: usize, arguments: &[&str]) -> Result<()> {
        let parallelism = self.options.parallelism.map(|count| format!("-parallelism={count}"));
        let work = &Vec::from_iter([work].into_iter().chain(parallelism.as_deref())).join(", ");
        let all = Vec::from_iter(arguments.iter().copied().chain(parallelism.as_deref()));
        let (subject, command) = (self.workload.name, || workspace.run(&all, false));
        let sample = match (self.workload.kind, workspace.side) {
            (Kind::Balancer, Side::Steady) if arguments != PLAN_NO_CHANGE => {
                let (sample, locked) = lock_watch::during(&self.cloud.api(Side::Steady), command);
                self.record(subject, work, "Cloud", run, locked.into())?;
                sample
            }
            _ => command(),
        };
        self.record(subject, work, &format!("{:?}", workspace.side), run, sample?)
    }
}
