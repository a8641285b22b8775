//! What Terraform keeps for the provider beside a state or a plan, and never shows.
//!
//! An apply may not return a value that its plan did not announce, and announcing bookkeeping would clutter every
//! plan. So a successful apply leaves it here, until the next read puts it in its attribute.

use std::collections::BTreeMap;

use super::{Dynamic, Schema};

/// Why a resource is deleted while others of its configuration stay, and may be updated after it.
#[derive(Clone, Debug, PartialEq, serde::Deserialize, serde::Serialize)]
pub enum Removal {
    /// With the ids of the same state's objects that are to do without it.
    Dropped(Vec<String>),
    Replaced,
}

/// One JSON object. The `@` keeps the engine's own keys apart from the names of attributes.
#[derive(Clone, Debug, Default, PartialEq, serde::Deserialize, serde::Serialize)]
pub struct Private {
    /// Only in a plan: why the resource must not be replaced.
    #[serde(rename = "@veto", skip_serializing_if = "Option::is_none")]
    pub(super) replacement_veto: Option<String>,
    /// Only in a plan: the resource's `id`, for the create half of a replacement.
    #[serde(rename = "@id", skip_serializing_if = "Option::is_none")]
    pub(super) prior_id: Option<String>,
    /// Only in a plan, whose private data Terraform hands to the delete.
    #[serde(rename = "@removal", skip_serializing_if = "Option::is_none")]
    pub(super) removal: Option<Removal>,
    #[serde(flatten)]
    pub(super) carried: BTreeMap<String, Dynamic>,
}

impl Private {
    /// Terraform sends no bytes for a resource that has no private data.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        serde_json::from_slice(bytes).unwrap_or_default()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        if *self == Self::default() { Vec::new() } else { serde_json::to_vec(self).unwrap_or_default() }
    }

    /// Moves the bookkeeping out of `state`.
    pub(super) fn take_from(schema: &Schema, state: &mut Dynamic) -> Self {
        let values = schema.bookkeeping().map(|name| (name.to_owned(), state.take(name)));
        let carried = values.filter(|(_, value)| !value.is_null() && value.is_wholly_known()).collect();
        Self { carried, ..Self::default() }
    }

    /// The state as its handler last returned it.
    pub(super) fn merged_into(&self, schema: &Schema, mut state: Dynamic) -> Dynamic {
        for name in schema.bookkeeping() {
            if let (Dynamic::Null, Some(value)) = (state.get(name), self.carried.get(name)) {
                state.set(name, value.clone());
            }
        }
        state
    }
}
