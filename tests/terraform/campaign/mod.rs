//! Random faults over create, update and destroy. After each, the cloud and the state must hold the same objects.
//!
//! `make campaign` sets the `STEADY_CAMPAIGN_*` variables.

mod judge;
mod trial;

use std::collections::BTreeMap;
use std::panic::catch_unwind;
use std::sync::Mutex;
use std::{env, fs, thread};

use steady::sandbox::Platform;

use crate::support::{Cloud, text};
use trial::{Tally, Trial};

/// Small configurations. `local.changed` turns each into its update.
fn pool() -> Vec<(String, String)> {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/terraform/campaign/pool")).unwrap();
    let named = files.map(Result::unwrap).map(|file| (file.file_name().into_string().unwrap(), file.path()));
    BTreeMap::from_iter(named.map(|(name, path)| (name, fs::read_to_string(path).unwrap()))).into_iter().collect()
}

fn setting(name: &str) -> Option<String> {
    env::var(format!("STEADY_CAMPAIGN_{name}")).ok().filter(|value| !value.is_empty())
}

fn number(name: &str) -> Option<usize> {
    setting(name).map(|value| value.parse().unwrap_or_else(|_| panic!("{name} is {value:?}, not a whole number")))
}

#[test]
fn the_pool_covers_every_resource() {
    let (cloud, pool) = (Cloud::stock(), pool());
    let schemas = cloud.terraform().run(&["providers", "schema", "-json"]).succeeded().json();
    let resources = &schemas["provider_schemas"]["terraform.local/steady/steady"]["resource_schemas"];
    for name in resources.as_object().unwrap().keys() {
        assert!(pool.iter().any(|(_, config)| config.contains(&format!("resource {name:?}"))), "no file has {name}");
    }
}

#[test]
fn random_faults_leave_no_orphan_no_twin_and_no_lost_resource() {
    let pool = pool();
    let (first, count) = (number("FIRST").unwrap_or(0), number("SEEDS").unwrap_or(pool.len() / 2));
    assert!(count > 0, "SEEDS must be 1 or more");
    let both = |seed| [(seed, Platform::Keyed), (seed, Platform::Stock)];
    let waiting = Mutex::new((first..first + count).flat_map(both));
    let (total, failed) = (Mutex::new(Tally::default()), Mutex::new(Vec::new()));

    let next = || waiting.lock().unwrap().next();
    let work = || {
        while let Some((seed, platform)) = next() {
            // Half as many seeds as the pool has files go through all of it.
            let (file, config) = &pool[(seed + usize::from(platform == Platform::Stock) * pool.len() / 2) % pool.len()];
            match catch_unwind(|| Trial::run(seed as u64, platform, config)) {
                Ok(tally) => total.lock().unwrap().add(tally),
                Err(_already_printed) => {
                    let line =
                        format!("Seed {seed} failed on {platform:?}, with {file}: make campaign FIRST={seed} SEEDS=1");
                    eprintln!("{line}\n");
                    failed.lock().unwrap().push(line);
                }
            }
        }
    };
    // Most of a seed's time is backoff.
    let jobs = number("JOBS").unwrap_or(8 * thread::available_parallelism().unwrap().get());
    thread::scope(|scope| (0..jobs.max(1)).for_each(|_| drop(scope.spawn(work))));

    let (total, failed) = (total.into_inner().unwrap(), failed.into_inner().unwrap());
    println!("Seeds {first} to {} on both platforms: {} failed. The others: {total}.", first + count - 1, failed.len());
    assert!(failed.is_empty(), "\n{}", failed.join("\n"));
}

/// One request of the sandbox's log, such as `POST /compute/v2.1/servers`.
fn request_line(request: &serde_json::Value) -> String {
    format!("{} {}", text(&request["method"]), text(&request["path"]))
}
