//! Cinder's volume types.

use serde::Deserialize;

use super::{Collection, Id, Kind, Query, Service};

#[derive(Clone, Deserialize)]
pub struct VolumeType {
    id: Id<Self>,
    pub name: String,
}

impl Kind for VolumeType {
    const COLLECTION: Collection = Collection {
        service: Service::Volume,
        noun: "volume type",
        path: "types",
        detailed: false,
        one: "volume_type",
        many: "volume_types",
        not_found: "itemNotFound",
    };

    fn id(&self) -> &Id<Self> {
        &self.id
    }

    fn name(&self) -> Option<&str> {
        Some(&self.name)
    }

    /// Shows an admin the private types too.
    fn name_filter(_: &str) -> Query {
        vec![("is_public", "None".into())]
    }
}
