//! Kills an apply in the middle of a fleet's roll.

use serde_json::json;

use super::Verdict;
use super::kill::Kill;
use super::trial::{Step, Trial};
use super::weather::Weather;

/// A method and a path that a roll sends for each member.
type Target = (&'static str, &'static str);
const OF_ANY_ROLL: [Target; 2] = [("POST", "/servers$"), ("DELETE", "/servers/[0-9a-f-]{36}$")];

/// Arguments, and the writes that they add.
const FLEETS: [(&str, &[Target]); 4] = [
    ("", &[]),
    ("public_address = true", &[("PUT", "/floatingips/")]),
    ("volumes = [{ size = 1 }]", &[("POST", "/action$"), ("DELETE", "os-volume_attachments"), ("POST", "/metadata$")]),
    ("public_address = true\n  volumes = [{ size = 1 }]", &[("PUT", "/floatingips/")]),
];
const ROLLOUTS: [&str; 3] = ["", "max_surge = 2", "max_surge = 0\n    max_unavailable = 1"];

pub fn killed(trial: &mut Trial) -> Verdict {
    let random = &mut trial.random;
    let ((arguments, targets), size) = (random.choice(FLEETS).unwrap(), random.usize(2..=3));
    let rollout = random.choice(ROLLOUTS).unwrap();
    let [old, new] = ["old!", "new!"].map(|text| {
        format!(
            "resource \"steady_fleet\" \"web\" {{\n  name = \"web\"\n  size = {size}\n  flavor = local.flavor\n  \
             image = local.image\n  user_data = {text:?}\n  {arguments}\n  rollout {{\n    {rollout}\n  }}\n}}"
        )
    });
    let (method, path) = random.choice([&OF_ANY_ROLL[..], targets].concat()).unwrap();
    let when = if random.bool() { "after" } else { "before" };
    let hold = json!({"method": method, "path": path, "skip": random.usize(..size), "hang": when});
    let (kill, is_reverted) = (Kill::at(new, hold, random), random.u8(..3) == 0);

    trial.tell(&kill.configuration);
    trial.open(&old);
    trial.phase(&[Step::create(0)], Weather::calm())?;
    trial.workspaces[0].config(&kill.configuration);
    kill.strike(trial)?;

    // The killed run may have emptied the state file as it died, in which case Terraform's backup has the state.
    let killed = trial.workspaces.remove(0);
    let saved = ["terraform.tfstate", "terraform.tfstate.backup"].into_iter().filter(|name| killed.path(name).exists());
    let state = saved.map(|name| killed.read(name)).find(|state| state.trim_end().ends_with("\n}")).unwrap();
    trial.tell(if is_reverted { "(the change is reverted)" } else { "(the change stays)" });
    let heir = trial.open(if is_reverted { &old } else { &kill.configuration });
    trial.workspaces[heir].write("terraform.tfstate", &state);
    let destroys = ["servers", "ports", "attachments"].map(|kind| format!("steady_fleet.web:{kind}"));
    let weather = if trial.random.u8(..3) == 0 { Weather::pick(&mut trial.random, true) } else { Weather::calm() };
    trial.phase(&[Step::apply(heir, destroys.into())], weather)
}
