//! Seeded faults, edits, neighbours and kills, under a judge that trusts nothing the provider says. docs/campaign.md
//! describes it, and `make campaign` sets the `STEADY_CAMPAIGN_*` variables.

mod edits;
mod excuses;
mod fleet;
mod inspections;
mod judge;
mod kill;
mod pool;
mod request;
mod roll;
mod scenarios;
mod scenes;
mod tally;
mod trial;
mod watch;
mod weather;
mod workspace;

use std::panic::catch_unwind;
use std::sync::Mutex;
use std::time::Instant;
use std::{env, thread};

use steady::sandbox::Platform;

use scenarios::SCENARIOS;
use tally::Tally;
use trial::Trial;

const SEEDS_PER_PROGRESS_LINE: usize = 100;
const PLATFORMS: [Platform; 2] = [Platform::Keyed, Platform::Stock];

struct Failure {
    /// The same for all failures of a kind.
    reason: &'static str,
    detail: String,
}

type Verdict = Result<(), Failure>;

/// Fails for `reason` if there is any evidence.
fn none_of(reason: &'static str, evidence: impl IntoIterator<Item = String>) -> Verdict {
    let lines = Vec::from_iter(evidence);
    if lines.is_empty() { Ok(()) } else { Err(Failure { reason, detail: lines.join("\n") }) }
}

fn setting(name: &str) -> Option<String> {
    env::var(format!("STEADY_CAMPAIGN_{name}")).ok().filter(|value| !value.is_empty())
}

fn number(name: &str) -> Option<usize> {
    setting(name).map(|value| value.parse().unwrap_or_else(|_| panic!("{name} is {value:?}, not a whole number")))
}

#[test]
fn nothing_is_lost_doubled_or_stalled() {
    let (first, count) = (number("FIRST").unwrap_or(0), number("SEEDS").unwrap_or(SCENARIOS.len()));
    assert!(count > 0, "SEEDS must be 1 or more");
    let only = setting("ONLY");
    let is_wanted = |seed: &usize| only.as_ref().is_none_or(|name| name == scenarios::of(*seed).0);
    assert!((0..SCENARIOS.len()).any(|seed| is_wanted(&seed)), "ONLY must be lifecycle, edits, kill or neighbours");
    let seeds = (first..).filter(is_wanted).take(count);
    let waiting = Mutex::new(seeds.flat_map(|seed| PLATFORMS.map(|platform| (seed, platform))));
    let (total, started) = (Mutex::new(Tally::default()), Instant::now());

    let next = || waiting.lock().unwrap().next();
    let work = || {
        while let Some((seed, platform)) = next() {
            let tally = try_seed(seed, platform);
            let mut total = total.lock().unwrap();
            total.add(tally);
            if total.trials % (SEEDS_PER_PROGRESS_LINE * PLATFORMS.len()) == 0 {
                let (seeds, seconds) = (total.trials / PLATFORMS.len(), started.elapsed().as_secs());
                println!("{seeds} of {count} seeds after {seconds} s: {} trials failed", total.failures.len());
            }
        }
    };
    // Most of a trial's time is spent asleep.
    let jobs = number("JOBS").unwrap_or(10 * thread::available_parallelism().unwrap().get());
    thread::scope(|scope| (0..jobs.max(1)).for_each(|_| drop(scope.spawn(work))));

    let mut total = total.into_inner().unwrap();
    println!("{count} seeds from {first} on both platforms: {total}.");
    total.failures.sort();
    assert!(total.failures.is_empty(), "\n{}", total.failures.join("\n"));
}

/// Prints the story of a trial that fails.
fn try_seed(seed: usize, platform: Platform) -> Tally {
    let (name, scenario) = scenarios::of(seed);
    let (verdict, story, mut tally) = catch_unwind(|| Trial::run(seed, platform, scenario)).unwrap_or_else(|_| {
        let failure = Failure { reason: "The harness panicked", detail: "Its message is above.".into() };
        (Err(failure), String::new(), Tally::default())
    });
    tally.trials = 1;
    if let Err(Failure { reason, detail }) = verdict {
        let line = format!("{reason} ({name}, {platform:?}): make campaign FIRST={seed} SEEDS=1");
        println!("==== Seed {seed}\n{story}!! {line}\n{detail}\n");
        tally.failures.push(line);
    }
    tally
}
