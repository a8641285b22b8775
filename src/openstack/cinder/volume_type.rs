//! Cinder's volume types.

use serde::Deserialize;

use super::volume::Volume;
use crate::{
    error::{ErrorKind, Result},
    openstack::{
        collection::Collection,
        kind::{Id, Kind, Location, Query},
        service::Service,
    },
};

#[derive(Clone, Deserialize)]
pub struct VolumeType {
    pub id: Id<Self>,
    pub name: String,
}

impl Kind for VolumeType {
    const LOCATION: Location = Location::new(Service::Volume, "volume type", "types", ["volume_type", "volume_types"]);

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

impl Collection<'_, VolumeType> {
    /// Whether `text` means another type than the volume's. One that has since been renamed or hidden does not.
    pub async fn differs_from(self, volume: &Volume, text: &str) -> Result<bool> {
        if volume.shows_type(text) {
            return Ok(false);
        }
        match self.resolve(text).await {
            Err(error) if error.kind == ErrorKind::NoSuchName || error.status() == Some(403) => Ok(false),
            found => Ok(!volume.shows_type(&found?.name)),
        }
    }
}
