//! What a set of Terraform state files holds.

use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use serde::Deserialize;
use uuid::Uuid;

use crate::{
    engine::Dynamic,
    lifecycle::{Recovers, Registered, Stamped},
    plugin::without_types,
};

#[derive(Default)]
pub struct Held {
    ids: HashSet<String>,
    /// The keys of creates whose outcome a refresh has yet to settle.
    pending_keys: HashSet<Uuid>,
    recoverers: Vec<Recovers>,
    /// The regions of Steady's resources.
    pub regions: BTreeSet<String>,
}

#[derive(Deserialize)]
struct StateFile {
    version: u32,
    resources: Option<Vec<SavedResource>>,
}

#[derive(Deserialize)]
struct SavedResource {
    mode: String,
    #[serde(default)]
    r#type: String,
    /// Deposed objects among them.
    instances: Vec<Instance>,
}

#[derive(Deserialize)]
struct Instance {
    #[serde(default)]
    schema_version: i64,
    #[serde(default)]
    attributes: Dynamic,
}

impl Held {
    pub fn read(paths: &[PathBuf], registered: &[Registered]) -> anyhow::Result<Self> {
        let mut held = Self::default();
        for path in paths {
            let resources = resources(path).with_context(|| format!("cannot read the state in {}", path.display()))?;
            if resources.is_empty() {
                eprintln!(
                    "Warning: the state in {} is empty, so it holds nothing. Did `terraform state pull` fail?",
                    path.display()
                );
            }
            // Any provider's resource holds its object. A data source only looks.
            for resource in resources.into_iter().filter(|resource| resource.mode == "managed") {
                let own = registered.iter().find(|each| each.name == resource.r#type);
                for Instance { schema_version, attributes } in resource.instances {
                    held.ids.extend(attributes.get("id").as_text().map(Into::into));
                    held.regions.extend(own.and(attributes.get("region").as_text()).map(Into::into));
                    if let Some(holdings) = own.map(|own| (own.holds)(schema_version, without_types(attributes))) {
                        held.ids.extend(holdings.ids);
                        held.pending_keys.extend(holdings.pending_keys);
                        held.recoverers.extend(holdings.recovers);
                    }
                }
            }
        }
        Ok(held)
    }

    pub fn holds(&self, object: &Stamped) -> bool {
        let (stamp, is_let_go) = (&object.stamp, object.stamp.part.is_some() && !object.stamp.marks_companion());
        self.ids.contains(&object.id)
            || self.pending_keys.contains(&stamp.key)
            || (!is_let_go && self.recoverers.iter().any(|recovers| recovers(object)))
    }
}

fn resources(path: &Path) -> anyhow::Result<Vec<SavedResource>> {
    let text = decode(std::fs::read(path)?).context("it is not UTF-8 or UTF-16 text")?;
    let text = text.trim_start_matches('\u{feff}').trim();
    // What a run leaves that was killed before its first write.
    if text.is_empty() {
        return Ok(Vec::new());
    }
    let state: StateFile = serde_json::from_str(text).context("it is not what `terraform state pull` prints")?;
    ensure!(state.version == 4, "it has format {}, and only format 4 is known", state.version);
    state.resources.context("it has no `resources`")
}

/// In Windows PowerShell, `terraform state pull > FILE` writes UTF-16.
fn decode(bytes: Vec<u8>) -> Option<String> {
    match bytes.as_chunks() {
        ([[0xff, 0xfe], units @ ..], []) => {
            char::decode_utf16(units.iter().copied().map(u16::from_le_bytes)).map(Result::ok).collect()
        }
        _ => String::from_utf8(bytes).ok(),
    }
}
