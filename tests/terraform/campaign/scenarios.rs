//! What a seed does. Each takes only some of the dimensions, which keeps it cheap.

use std::fs;

use super::Verdict;
use super::edits::Draft;
use super::inspections;
use super::kill::Kill;
use super::pool::Configuration;
use super::roll;
use super::trial::{Step, Trial};
use super::weather::Weather;

pub type Scenario = fn(&mut Trial) -> Verdict;

/// Seeds take these in turn.
pub const SCENARIOS: [(&str, Scenario); 5] =
    [("lifecycle", lifecycle), ("edits", edits), ("kill", kill), ("lifecycle", lifecycle), ("neighbours", neighbours)];

pub fn of(seed: usize) -> (&'static str, Scenario) {
    SCENARIOS[seed % SCENARIOS.len()]
}

/// Create, update and destroy, each under faults.
fn lifecycle(trial: &mut Trial) -> Verdict {
    let configuration = Configuration::pick(&mut trial.random);
    trial.tell(&configuration.name);
    trial.parallelism = if trial.random.bool() { 1 } else { 10 };
    let only = trial.open(&configuration.text);
    set_changed(trial, only, false);
    with_faults(trial, &[Step::create(only)], true)?;
    set_changed(trial, only, true);
    with_faults(trial, &[Step::apply(only, configuration.destroys())], !configuration.destroys().is_empty())?;
    with_faults(trial, &[Step::destroy(only)], false)
}

/// Two workspaces with the same configuration, at the same time.
fn neighbours(trial: &mut Trial) -> Verdict {
    let configuration = Configuration::pick(&mut trial.random);
    trial.tell(&configuration.name);
    let [one, other] = [(); 2].map(|()| trial.open(&configuration.text));
    set_changed(trial, one, false);
    set_changed(trial, other, false);
    with_faults(trial, &[Step::create(one), Step::create(other)], true)?;
    set_changed(trial, other, true);
    let beside = if trial.random.bool() { Step::apply(other, configuration.destroys()) } else { Step::destroy(other) };
    with_faults(trial, &[Step::destroy(one), beside], false)
}

/// Two edits, as a person makes them, with an apply after each. Some begin with a look at the cloud.
fn edits(trial: &mut Trial) -> Verdict {
    inspections::sometimes(trial)?;
    let mut draft = Draft::pick(&mut trial.random);
    trial.tell(&draft);
    let only = trial.open(&draft.to_string());
    trial.phase(&[Step::create(only)], Weather::calm())?;
    for _ in 0..2 {
        let Some(edit) = draft.edit(&mut trial.random) else { break };
        trial.tell(format_args!("== {}", edit.story));
        trial.workspaces[only].config(&draft.to_string());
        let weather = if trial.random.u8(..3) == 0 { Weather::pick(&mut trial.random, true) } else { Weather::calm() };
        trial.phase(&[Step::apply(only, edit.destroys)], weather)?;
    }
    sometimes_destroy(trial)
}

/// An apply is killed, and another machine goes on from the saved state.
fn kill(trial: &mut Trial) -> Verdict {
    if trial.random.u8(..3) == 0 {
        return roll::killed(trial).and_then(|()| sometimes_destroy(trial));
    }
    let kill = Kill::pick(&mut trial.random);
    trial.tell(&kill.configuration);
    trial.open(&kill.configuration);
    kill.strike(trial)?;

    let killed = trial.workspaces.remove(0);
    let heir = trial.open(&kill.configuration);
    if let Ok(state) = fs::read_to_string(killed.path("terraform.tfstate")) {
        trial.workspaces[heir].write("terraform.tfstate", &state);
    }
    // A rival starts with no state, since two copies of one would share what was saved.
    if trial.random.u8(..3) == 0 {
        trial.open(&kill.configuration);
    }
    trial.phase(&Vec::from_iter((0..trial.workspaces.len()).map(Step::create)), Weather::calm())?;
    sometimes_destroy(trial)
}

/// A calm destroy finds little for what it costs.
fn sometimes_destroy(trial: &mut Trial) -> Verdict {
    let steps = Vec::from_iter((0..trial.workspaces.len()).map(Step::destroy));
    if trial.random.u8(..3) == 0 { trial.phase(&steps, Weather::calm()) } else { Ok(()) }
}

fn with_faults(trial: &mut Trial, steps: &[Step], creates: bool) -> Verdict {
    let weather = Weather::pick(&mut trial.random, creates);
    trial.phase(steps, weather)
}

fn set_changed(trial: &Trial, workspace: usize, changed: bool) {
    trial.workspaces[workspace].write("phase.tf", &format!("locals {{ changed = {changed} }}"));
}
