//! Glance's images.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Deserialize;

use crate::{
    openstack::{
        kind::{Id, Kind, Location, Origin, Query, utc},
        service::Service,
        stamp::{self, Stamp},
    },
    wait::{Stateful, Status},
};

pub const BOOTABLE: Status = Status::named("active");
/// It has no data yet, or its upload has failed.
pub const QUEUED: Status = Status::named("queued");
pub const KILLED: Status = Status::named("killed");
pub(super) const IMPORTING: Status = Status::named("importing");
pub(super) const FILLING: [Status; 3] = [Status::named("saving"), Status::named("uploading"), IMPORTING];

/// What no property can be called, beside `GLANCES_FIELDS`.
const OTHER_FIELDS: [&str; 18] = [
    "id",
    "image_id",
    "name",
    "status",
    "visibility",
    "protected",
    "os_hidden",
    "owner",
    "tags",
    "size",
    "virtual_size",
    "min_disk",
    "min_ram",
    "disk_format",
    "created_at",
    "location",
    "locations",
    "deleted",
];
const GLANCES_FIELDS: [&str; 10] = [
    "self",
    "file",
    "schema",
    "checksum",
    "os_hash_algo",
    "os_hash_value",
    "container_format",
    "updated_at",
    "direct_url",
    "stores",
];

/// Whether a key is Glance's or Steady's, and not free for a user's property.
pub fn is_reserved_key(key: &str) -> bool {
    GLANCES_FIELDS.contains(&key)
        || OTHER_FIELDS.contains(&key)
        || ["os_glance", stamp::PREFIX].iter().any(|start| key.starts_with(start))
}

#[derive(Clone, Deserialize)]
pub struct Image {
    pub id: Id<Self>,
    pub name: Option<String>,
    pub status: Status,
    /// In GiB.
    pub min_disk: Option<i64>,
    /// In MiB.
    pub min_ram: Option<i64>,
    /// In bytes, as stored and as unpacked.
    pub size: Option<u64>,
    virtual_size: Option<u64>,
    /// JSON, on the image of a server that boots from a volume.
    block_device_mapping: Option<String>,
    pub created_at: Option<String>,
    pub visibility: Option<String>,
    /// The id of the project that published it.
    pub owner: Option<String>,
    pub disk_format: Option<String>,
    pub container_format: Option<String>,
    #[serde(default)]
    pub protected: bool,
    #[serde(default)]
    pub os_hidden: bool,
    /// The MD5 of its data.
    pub checksum: Option<String>,
    pub os_hash_algo: Option<String>,
    pub os_hash_value: Option<String>,
    #[serde(default, deserialize_with = "utc")]
    updated_at: Option<Timestamp>,
    /// Steady's labels are among these, because Nova and Cinder copy an image's properties to their own images.
    #[serde(default, rename = "tags")]
    pub(super) all_tags: BTreeSet<String>,
    #[serde(flatten)]
    other_fields: BTreeMap<String, serde_json::Value>,
}

impl Kind for Image {
    const LOCATION: Location =
        Location { not_found: "404 Not Found", ..Location::new(Service::Image, "image", "images", ["", "images"]) };

    fn id(&self) -> &Id<Self> {
        &self.id
    }

    fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    fn tags(&self) -> BTreeSet<String> {
        self.all_tags.iter().filter(|tag| !stamp::is_steady_label(tag)).cloned().collect()
    }

    fn steady_labels(&self) -> Vec<String> {
        self.all_tags.iter().filter(|tag| stamp::is_steady_label(tag)).cloned().collect()
    }

    fn id_in_reply(body: &serde_json::Value) -> Option<&str> {
        body["id"].as_str()
    }

    fn origin(&self) -> Origin<'_> {
        let created_at = self.created_at.as_ref().and_then(|text| text.parse().ok());
        Origin { project_id: self.owner.as_deref(), created_at, updated_at: self.updated_at }
    }

    fn is_busy(&self) -> bool {
        FILLING.contains(&self.status)
    }

    /// Glance shows a project only those that it may use.
    fn is_shared(&self) -> bool {
        true
    }

    fn is_healthy(&self) -> bool {
        self.status != KILLED
    }

    fn stamp_filter(stamp: &Stamp) -> Query {
        vec![("tag", stamp.to_string())]
    }

    /// Glance takes whatever comes before a colon for an operator.
    fn name_filter(name: &str) -> Query {
        vec![("name", if name.contains(':') { format!("eq:{name}") } else { name.to_owned() })]
    }

    fn hidden_filter() -> Option<Query> {
        Some(vec![("os_hidden", "true".into())])
    }
}

impl Stateful for Image {
    fn status(&self) -> &Status {
        &self.status
    }
}

#[derive(Deserialize)]
pub struct MappedDisk {
    boot_index: Option<i64>,
    pub snapshot_id: Option<String>,
    volume_size: Option<i64>,
}

impl Image {
    pub fn property(&self, key: &str) -> Option<&str> {
        self.other_fields.get(key)?.as_str()
    }

    /// Glance shows them beside its own fields.
    pub fn properties(&self) -> BTreeMap<String, String> {
        let free = self
            .other_fields
            .iter()
            .filter(|(name, _)| !GLANCES_FIELDS.contains(&name.as_str()) && !name.starts_with(stamp::PREFIX));
        free.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned()))).collect()
    }

    pub fn users_properties(&self) -> BTreeMap<String, String> {
        let mapping = self.block_device_mapping.clone().map(|disks| ("block_device_mapping".to_owned(), disks));
        self.properties().into_iter().filter(|(key, _)| !is_reserved_key(key)).chain(mapping).collect()
    }

    pub fn mapped_disks(&self) -> Vec<MappedDisk> {
        self.block_device_mapping.as_ref().and_then(|disks| serde_json::from_str(disks).ok()).unwrap_or_default()
    }

    /// The volume snapshot that the image stands for, if it has no contents of its own.
    pub fn root_snapshot(&self) -> Option<MappedDisk> {
        self.mapped_disks().into_iter().find(|disk| disk.boot_index == Some(0))
    }

    pub fn stands_for(&self, snapshot: &str) -> bool {
        self.root_snapshot().is_some_and(|disk| disk.snapshot_id.as_deref() == Some(snapshot))
    }

    /// The smallest disk that holds it, in GiB.
    pub fn least_disk(&self) -> i64 {
        let contents = self.size.max(self.virtual_size).and_then(|bytes| bytes.div_ceil(1 << 30).try_into().ok());
        self.min_disk.max(contents).max(self.root_snapshot().and_then(|disk| disk.volume_size)).unwrap_or(0)
    }
}
