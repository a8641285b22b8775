//! The commands that only read, under faults: `check`, and a plan that does not fit the quota.

use std::slice;

use serde_json::json;

use super::request::Request;
use super::trial::{Trial, none_crashed};
use super::weather::Weather;
use super::{Verdict, excuses, judge, none_of, workspace};
use crate::support::{Output, Running, text};

const VOLUME: &str = r#"resource "steady_volume" "big" { size = 2 }"#;
const SHORTFALL: &str = "gigabytes: the limit is 1, the project uses 0, and the plan needs at least 2 more";

/// The cloud must be empty.
pub fn sometimes(trial: &mut Trial) -> Verdict {
    match trial.random.u8(..4) {
        0 => check(trial),
        1 => plan_over_quota(trial),
        _ => Ok(()),
    }
}

fn check(trial: &mut Trial) -> Verdict {
    let workspace = workspace::open(trial.cloud, 0, trial.entry);
    let mut command = workspace.command(workspace.path(workspace::PROGRAM));
    command.args(["check", "--cloud", trial.entry]);
    let calm = Running::start(&mut command).wait();
    none_of("`check` failed with no fault", (calm.code != Some(0)).then(|| calm.to_string()))?;

    let output = under_faults(trial, "check", || Running::start(&mut command))?;
    let admits_a_gap = output.stdout.contains("cannot be read") || output.stdout.is_empty();
    let is_excused = admits_a_gap && excuses::may_fail(&trial.watch.requests, &[], |_| false);
    let is_right = (output.code, &output.stdout) == (calm.code, &calm.stdout);
    none_of("A fault changed what `check` says", (!is_right && !is_excused).then(|| output.to_string()))
}

fn plan_over_quota(trial: &mut Trial) -> Verdict {
    let workspace = workspace::open(trial.cloud, 0, trial.entry);
    trial.cloud.set(json!({ "quotas": { "gigabytes": 1 } }));
    let output = under_faults(trial, "a plan over quota", || workspace.config(VOLUME).spawn(&["plan", "-json"]))?;
    trial.cloud.set(json!({ "quotas": {} }));

    let (asked, others): (Vec<_>, Vec<_>) =
        trial.watch.requests.iter().cloned().partition(|request| request.path.ends_with("/limits"));
    if output.code != Some(0) {
        // No fault of the request for the quota is an excuse.
        let is_excused = excuses::may_fail(&others, &[], |_| false);
        return none_of("A run failed with no fault that may fail it", (!is_excused).then(|| output.to_string()));
    }
    let warnings =
        output.diagnostics("warning").iter().filter(|each| text(&each["detail"]).contains(SHORTFALL)).count();
    // The plan of a volume can do without the cloud, so it goes on after a failed sign-in.
    let could_ask = others.iter().all(|request| !request.is_sign_in() || request.succeeded());
    let is_right = !(could_ask && asked.is_empty()) && warnings == usize::from(asked.iter().any(Request::succeeded));
    none_of(
        "A plan over quota did not warn once of what the cloud had told it",
        (!is_right).then(|| output.to_string()),
    )
}

/// Runs a command, which must neither write, stall nor crash.
fn under_faults(trial: &mut Trial, what: &str, start: impl FnOnce() -> Running) -> Result<Output, super::Failure> {
    let weather = Weather::for_few_reads(&mut trial.random);
    trial.tell(format_args!("== {what}, {weather}"));
    trial.watch.reset();
    weather.start(trial.cloud);
    let mut run = [start()];
    let ended = trial.watch.until_ended(&mut run, &judge::Unfinished::new());
    trial.cloud.calm();
    trial.record([]);
    ended?;
    let output = run[0].output();
    none_crashed(slice::from_ref(&output))?;
    let writes = trial.watch.requests.iter().filter(|request| request.is_write());
    none_of("A command that only reads has written", writes.map(Request::to_string))?;
    Ok(output)
}
