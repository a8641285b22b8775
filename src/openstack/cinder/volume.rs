//! Cinder's volumes.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    snapshot::Snapshot,
    stored::{BEING_MADE, CINDERS_KEYS, DELETING, Stored, steady_labels},
};
use crate::{
    openstack::{
        glance::Image,
        kind::{Id, Kind, Location, Origin, utc},
        service::Service,
    },
    wait::{Stateful, Status},
};

pub const IN_USE: Status = Status::named("in-use");
pub const DETACHING: Status = Status::named("detaching");
pub const RETYPING: Status = Status::named("retyping");
pub(super) const EXTENDING: Status = Status::named("extending");
const OTHERWISE_PASSING: [Status; 7] = [
    Status::named("reserved"),
    Status::named("attaching"),
    DETACHING,
    Status::named("backing-up"),
    Status::named("restoring-backup"),
    RETYPING,
    Status::named("uploading"),
];

#[derive(Clone, Deserialize, Serialize)]
pub struct Volume {
    pub id: Id<Self>,
    pub name: Option<String>,
    pub description: Option<String>,
    pub status: Status,
    /// In GiB.
    pub size: i64,
    pub volume_type: Option<String>,
    pub availability_zone: Option<String>,
    pub snapshot_id: Option<Id<Snapshot>>,
    pub source_volid: Option<Id<Self>>,
    pub attachments: Vec<Attachment>,
    metadata: BTreeMap<String, String>,
    volume_image_metadata: Option<ImageMetadata>,
    #[serde(rename = "os-vol-tenant-attr:tenant_id")]
    project_id: Option<String>,
    #[serde(default, deserialize_with = "utc")]
    created_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "utc")]
    updated_at: Option<Timestamp>,
    /// `"true"` or `"false"`.
    pub bootable: Option<String>,
    #[serde(default)]
    pub multiattach: bool,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Attachment {
    pub server_id: Option<String>,
    pub device: Option<String>,
}

#[derive(Clone, Deserialize, Serialize)]
struct ImageMetadata {
    image_id: Option<Id<Image>>,
}

impl Kind for Volume {
    const LOCATION: Location =
        Location { detailed: true, ..Location::new(Service::Volume, "volume", "volumes", ["volume", "volumes"]) };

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
        steady_labels(&self.metadata)
    }

    fn is_busy(&self) -> bool {
        [&BEING_MADE[..], &OTHERWISE_PASSING, &[DELETING, EXTENDING]].concat().contains(&self.status)
    }

    fn parent(&self) -> Option<&str> {
        self.attachments.first()?.server_id.as_deref()
    }

    fn is_being_deleted(&self) -> bool {
        self.status == DELETING
    }

    fn is_healthy(&self) -> bool {
        !self.status.starts_with("error")
    }
}

impl Stateful for Volume {
    fn status(&self) -> &Status {
        &self.status
    }
}

impl Stored for Volume {
    const UPDATES_METADATA: bool = true;

    fn stored_metadata(&self) -> BTreeMap<String, String> {
        self.metadata.clone().into_iter().filter(|(key, _)| !CINDERS_KEYS.contains(&key.as_str())).collect()
    }
}

impl Volume {
    pub fn image_id(&self) -> Option<&Id<Image>> {
        self.volume_image_metadata.as_ref()?.image_id.as_ref()
    }

    /// A copy shows the image of its source, not one that it was asked to copy.
    pub fn is_copy(&self) -> bool {
        self.snapshot_id.is_some() || self.source_volid.is_some()
    }

    pub fn attachment_to(&self, server: &str) -> Option<&Attachment> {
        self.attachments.iter().find(|attachment| attachment.server_id.as_deref() == Some(server))
    }

    /// `None` if it is not attached to that server.
    pub fn device_on(&self, server: &str) -> Option<String> {
        Some(self.attachment_to(server)?.device.clone().unwrap_or_default())
    }

    /// Cinder takes a type's id or its name, and shows the name.
    pub fn shows_type(&self, name: &str) -> bool {
        self.volume_type.as_deref() == Some(name)
    }
}
