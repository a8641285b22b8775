//! What a set of Terraform state files holds.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::lifecycle::Stamped;

#[derive(Default)]
pub struct Held {
    ids: HashSet<String>,
    /// The keys of creates whose outcome a refresh has yet to settle.
    pending_keys: HashSet<String>,
}

#[derive(Deserialize)]
struct StateFile {
    version: u32,
    resources: Option<Vec<SavedResource>>,
}

#[derive(Deserialize)]
struct SavedResource {
    mode: String,
    /// Deposed objects among them.
    instances: Vec<Instance>,
}

#[derive(Deserialize)]
struct Instance {
    #[serde(default)]
    attributes: Value,
}

impl Held {
    pub fn read(paths: &[PathBuf]) -> anyhow::Result<Self> {
        let mut held = Self::default();
        for path in paths {
            let resources = resources(path).with_context(|| format!("cannot read the state in {}", path.display()))?;
            // Any provider's resource holds its object. A data source only looks.
            let managed = resources.into_iter().filter(|resource| resource.mode == "managed");
            for Instance { attributes } in managed.flat_map(|resource| resource.instances) {
                let text = |name: &str| attributes[name].as_str().map(str::to_owned);
                held.ids.extend(["id", "public_address_id", "boot_volume_id"].into_iter().filter_map(text));
                held.pending_keys.extend(text("creation_key").filter(|_| !attributes["unanswered_create"].is_null()));
            }
        }
        Ok(held)
    }

    pub fn holds(&self, object: &Stamped) -> bool {
        self.ids.contains(&object.id) || self.pending_keys.contains(&object.stamp.key.to_string())
    }
}

fn resources(path: &Path) -> anyhow::Result<Vec<SavedResource>> {
    let text = std::fs::read_to_string(path)?;
    let text = text.trim_start_matches('\u{feff}').trim();
    // What a run leaves that was killed before its first write.
    if text.is_empty() {
        return Ok(Vec::new());
    }
    let state: StateFile = serde_json::from_str(text).context("it is not what `terraform state pull` prints")?;
    ensure!(state.version == 4, "it has format {}, and only format 4 is known", state.version);
    state.resources.context("it has no `resources`")
}
