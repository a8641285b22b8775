//! Cinder's snapshots of volumes.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::stored::{BEING_MADE, DELETING, Stored, steady_labels};
use crate::{
    openstack::{
        kind::{Id, Kind, Location, Origin, utc},
        service::Service,
    },
    wait::{Stateful, Status},
};

const OTHERWISE_PASSING: [Status; 4] =
    [DELETING, Status::named("backing-up"), Status::named("restoring"), Status::named("unmanaging")];

#[derive(Clone, Deserialize, Serialize)]
pub struct Snapshot {
    id: Id<Self>,
    name: Option<String>,
    description: Option<String>,
    pub volume_id: String,
    pub status: Status,
    /// In GiB.
    pub size: i64,
    metadata: Option<BTreeMap<String, String>>,
    #[serde(rename = "os-extended-snapshot-attributes:project_id")]
    project_id: Option<String>,
    #[serde(default, deserialize_with = "utc")]
    created_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "utc")]
    updated_at: Option<Timestamp>,
}

impl Kind for Snapshot {
    const LOCATION: Location = Location {
        detailed: true,
        ..Location::new(Service::Volume, "snapshot", "snapshots", ["snapshot", "snapshots"])
    };

    fn id(&self) -> &Id<Self> {
        &self.id
    }

    fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    fn origin(&self) -> Origin<'_> {
        Origin { project_id: self.project_id.as_deref(), created_at: self.created_at, updated_at: self.updated_at }
    }

    fn steady_labels(&self) -> Vec<String> {
        steady_labels(&self.stored_metadata())
    }

    fn is_busy(&self) -> bool {
        BEING_MADE.contains(&self.status) || OTHERWISE_PASSING.contains(&self.status)
    }

    fn is_being_deleted(&self) -> bool {
        self.status == DELETING
    }

    fn is_healthy(&self) -> bool {
        !self.status.starts_with("error")
    }
}

impl Stateful for Snapshot {
    fn status(&self) -> &Status {
        &self.status
    }
}

impl Stored for Snapshot {
    const UPDATES_METADATA: bool = false;

    fn stored_metadata(&self) -> BTreeMap<String, String> {
        self.metadata.clone().unwrap_or_default()
    }
}
