//! Kills an apply at a seeded request.
//!
//! Nobody can recover an object whose mark is off and which Terraform has not saved yet. So the request is held, then
//! every later write is held too, and the kill waits until each build is either still marked or in the state file.

use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::{Value, json};

use super::request::Request;
use super::trial::{Step, Trial};
use super::watch::WAIT_AFTER_A_RUNNING_WRITE;
use super::{Verdict, judge, none_of};
use crate::support::{Running, list, text};

/// For what takes a moment if it happens at all. A provider that marks nothing is killed after this.
const PATIENCE: Duration = Duration::from_secs(15);
/// A plugin may outlive Terraform by this long.
const LAST_WORDS: Duration = Duration::from_secs(2);
/// The rest of a build, and the 20 s after which it counts as abandoned.
const UNTIL_ABANDONED: Duration = Duration::from_secs(30);

/// A method, a path and a part of the body.
type Target = (&'static str, &'static str, &'static str);
const RESERVE_ADDRESS: Target = ("POST", "/floatingips$", "");
const CREATE_VOLUME: Target = ("POST", "/volumes$", "");
const CREATE_SERVER: Target = ("POST", "/servers$", "");
const CREATE_IMAGE: Target = ("POST", "/images$", "");
const UPLOAD: Target = ("PUT", "/file$", "");
const POLL_VOLUME: Target = ("GET", "/volumes/[0-9a-f-]{36}$", "");
const POLL_SERVERS: Target = ("GET", r"/servers/detail\?changes-since=", "");
const ATTACH_ADDRESS: Target = ("PUT", "/floatingips/", "port_id");
const FINISH_ADDRESS: Target = ("PUT", "/floatingips/", "description");
const CREATE_BALANCER: Target = ("POST", "/loadbalancers$", "");
const POLL_BALANCER: Target = ("GET", "/loadbalancers/[0-9a-f-]{36}$", "");
const FINISH_BALANCER: Target = ("PUT", "/loadbalancers/", "tags");
const FINISH: Target = ("DELETE", "unfinished$", "");

/// A resource type, its arguments, the kind of object that carries the mark, and the requests of its create.
#[rustfmt::skip]
const BUILDS: [(&str, &str, &str, &[Target]); 9] = [
    ("server", "", "servers", &[CREATE_SERVER, POLL_SERVERS, FINISH]),
    ("server", "public_address = true", "floatingips",
        &[RESERVE_ADDRESS, CREATE_SERVER, POLL_SERVERS, ATTACH_ADDRESS, FINISH_ADDRESS]),
    ("server", "boot_volume = { size = 1 }", "volumes",
        &[CREATE_VOLUME, POLL_VOLUME, CREATE_SERVER, POLL_SERVERS, FINISH]),
    ("server", "public_address = true\n  boot_volume = { size = 1 }", "floatingips",
        &[RESERVE_ADDRESS, CREATE_VOLUME, POLL_VOLUME, CREATE_SERVER, POLL_SERVERS, ATTACH_ADDRESS, FINISH_ADDRESS]),
    ("server", "volumes = [{ size = 1 }, { size = 2 }]\n  boot_volume = { size = 1 }", "volumes",
        &[CREATE_VOLUME, POLL_VOLUME, CREATE_SERVER, POLL_SERVERS]),
    ("load_balancer", "", "loadbalancers", &[CREATE_BALANCER, POLL_BALANCER, FINISH_BALANCER]),
    ("load_balancer", "public_address = true", "floatingips",
        &[RESERVE_ADDRESS, CREATE_BALANCER, POLL_BALANCER, ATTACH_ADDRESS, FINISH_ADDRESS]),
    ("volume", "size = 1", "volumes", &[CREATE_VOLUME, POLL_VOLUME, FINISH]),
    ("image", "file = \"versions.tf\"\n  disk_format = \"raw\"", "images", &[CREATE_IMAGE, UPLOAD, FINISH]),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Blow {
    KillAll,
    KillTerraform,
    HangUp,
    InterruptTwice,
}

const BLOWS: [Blow; 4] = [Blow::KillAll, Blow::KillTerraform, Blow::HangUp, Blow::InterruptTwice];

pub struct Kill {
    pub configuration: String,
    marked_kind: &'static str,
    hold: Value,
    blow: Blow,
}

impl Kill {
    pub fn pick(random: &mut Rng) -> Self {
        let (kind, arguments, marked_kind, targets) = random.choice(BUILDS).unwrap();
        let (count, name) = (random.usize(1..=3), if random.bool() { "web" } else { "web-${count.index}" });
        let (boot, lookup) = match kind {
            "server" => ("flavor = local.flavor\n  image = local.image\n  ", ""),
            "load_balancer" => (
                "network_id = data.steady_network.it.id\n  ",
                "\ndata \"steady_network\" \"it\" { name = local.network }",
            ),
            _ => ("", ""),
        };
        let configuration = format!(
            "resource \"steady_{kind}\" \"web\" {{\n  count = {count}\n  name = \"{name}\"\n  {boot}{arguments}\n}}{lookup}"
        );

        let blow = random.choice(BLOWS).unwrap();
        let (method, path, body) = *random.choice(targets).unwrap();
        // Any write but a create may take the mark off. Only a plugin that is left alone and unhurried puts it back.
        let may_land = method == "POST" || method != "GET" && matches!(blow, Blow::KillTerraform | Blow::HangUp);
        let when = if may_land && random.bool() { "after" } else { "before" };
        // A later read could be the one that follows the last write.
        let skip = if method == "GET" { 0 } else { random.usize(..count) };
        let hold = json!({"method": method, "path": path, "request_body": body, "skip": skip, "hang": when});
        Self { configuration, marked_kind, hold, blow }
    }

    /// For an update of a fleet, which marks nothing and must be recoverable at any moment.
    pub fn at(configuration: String, hold: Value, random: &mut Rng) -> Self {
        Self { configuration, marked_kind: "", hold, blow: random.choice(BLOWS).unwrap() }
    }

    /// Applies in the trial's first workspace, and kills that run.
    pub fn strike(&self, trial: &mut Trial) -> Verdict {
        let (cloud, build_seconds) = (trial.cloud, if trial.random.bool() { 0.3 } else { 3.0 });
        trial.tell(format_args!("== apply with builds of {build_seconds} s, and {:?} at {}", self.blow, self.hold));
        cloud.set(json!({ "build_seconds": build_seconds }));
        cloud.fault(self.hold.clone());
        let mut run = trial.start(&Step::create(0));
        let held = wait_for_hold(trial, &mut run);
        if let Some(held) = &held {
            cloud.fault(hold_on_writes());
            let landed = if held.when.as_deref() == Some("after") { held.path.as_str() } else { "" };
            patiently(|| self.is_recoverable(trial, landed));
            self.deal(&mut run);
            trial.tally.kills += 1;
            patiently(|| self.is_recoverable(trial, ""));
            sleep(LAST_WORDS);
        }
        trial.watch.look();
        let output = run.output();
        trial.record([(0, &output)]);
        none_of(
            "A run failed or hung before its kill",
            (held.is_none() && output.code != Some(0)).then(|| output.to_string()),
        )?;

        cloud.calm();
        cloud.set(json!({ "build_seconds": 0.3 }));
        // The next run cannot know that no request of this one is still on its way.
        trial.watch.allow_wait(WAIT_AFTER_A_RUNNING_WRITE);
        if trial.random.bool() {
            trial.tell("(the next run comes later)");
            trial.watch.leap(UNTIL_ABANDONED);
        }
        Ok(())
    }

    /// Whether each build is marked or saved, but for the one that the path `landed` names.
    fn is_recoverable(&self, trial: &Trial, landed: &str) -> bool {
        let inventory = trial.cloud.inventory();
        let marked = judge::Objects::from_iter(judge::unfinished(&inventory).into_iter().map(|(object, _)| object));
        // As text, since Terraform may be writing it.
        let state = fs::read_to_string(trial.workspaces[0].path("terraform.tfstate")).unwrap_or_default();
        let is_whole = state.is_empty() || serde_json::from_str::<Value>(&state).is_ok();
        // Only the first of a server's volumes has the mark.
        let later = list(&inventory["volumes"])
            .into_iter()
            .filter(|volume| self.configuration.contains("volumes =") && !volume.to_string().contains(":data0"));
        let later = Vec::from_iter(later.map(|volume| text(&volume["id"])));
        let is_safe = |(kind, id): &judge::Object| {
            kind != self.marked_kind || later.contains(id) || state.contains(id) || landed.contains(id)
        };
        is_whole && judge::in_cloud(&inventory).difference(&marked).all(is_safe)
    }

    fn deal(&self, run: &mut Running) {
        match self.blow {
            Blow::KillAll => run.signal("KILL"),
            Blow::KillTerraform => run.signal_alone("KILL"),
            Blow::HangUp => run.signal("HUP"),
            Blow::InterruptTwice => {
                run.signal("INT");
                // Two that are pending at once count as one.
                patiently(|| run.output().stdout.contains("Interrupt received"));
                if !run.has_ended() {
                    run.signal("INT");
                }
            }
        }
        // Under nohup, Terraform ignores SIGHUP.
        if !patiently(|| run.has_ended()) {
            run.signal_alone("KILL");
            patiently(|| run.has_ended());
        }
    }
}

/// None if the run ends first, as it does with a provider that never sends the request.
fn wait_for_hold(trial: &mut Trial, run: &mut Running) -> Option<Request> {
    let started = Instant::now();
    while !run.has_ended() && started.elapsed() < 10 * PATIENCE {
        sleep(Duration::from_millis(200));
        if let Some(held) = trial.watch.look().iter().find(|request| request.met("hang")) {
            return Some(held.clone());
        }
    }
    None
}

/// Holds every write but those that put a mark on.
fn hold_on_writes() -> Value {
    let mut rules = vec![
        json!({"request_body": "unfinished", "times": 0, "delay": {"ms": 0}}),
        json!({"method": "PUT", "path": "unfinished$", "times": 0, "delay": {"ms": 0}}),
    ];
    rules.extend(["PUT", "DELETE"].map(|method| json!({"method": method, "times": 0, "hang": "before"})));
    rules.push(json!({"method": "POST", "path": "^/(compute|network|volume|image|load-balancer)/", "times": 0, "hang": "before"}));
    rules.into()
}

fn patiently(mut has_happened: impl FnMut() -> bool) -> bool {
    let (started, mut pause) = (Instant::now(), Duration::from_millis(10));
    while !has_happened() {
        if started.elapsed() > PATIENCE {
            return false;
        }
        sleep(pause);
        pause = (2 * pause).min(Duration::from_secs(1));
    }
    true
}
