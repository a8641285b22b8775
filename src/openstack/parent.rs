//! The objects that another kind lies beneath, such as the pools of members.

use std::marker::PhantomData;

use serde::Deserialize;

use super::kind::{Id, Kind, Location};

/// As much of a parent of `K` as a listing of all its children needs.
#[derive(Clone, Deserialize)]
#[serde(bound = "")]
pub(super) struct Above<K> {
    pub id: Id<Self>,
    pub project_id: Option<String>,
    #[serde(skip)]
    children: PhantomData<K>,
}

impl<K: Kind> Kind for Above<K> {
    const LOCATION: Location = match K::PARENT {
        Some(parent) => parent.location,
        None => K::LOCATION,
    };

    fn id(&self) -> &Id<Self> {
        &self.id
    }

    fn name(&self) -> Option<&str> {
        None
    }
}
