//! Cinder's snapshots, which Steady only reads.

use serde::Deserialize;

use super::{Collection, Id, Kind, volume::Volume};

#[derive(Clone, Deserialize)]
pub struct Snapshot {
    id: Id<Self>,
    name: Option<String>,
    pub volume_id: Id<Volume>,
    /// In GiB.
    pub size: i64,
}

impl Kind for Snapshot {
    const COLLECTION: Collection =
        Collection { noun: "snapshot", path: "snapshots", one: "snapshot", many: "snapshots", ..Volume::COLLECTION };

    fn id(&self) -> &Id<Self> {
        &self.id
    }

    fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }
}
