//! Nova's servers.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Deserialize;

use crate::{
    openstack::{
        cinder::Volume,
        glance::Image,
        kind::{Id, Kind, Location, Origin, Query, utc},
        neutron::Port,
        service::Service,
        stamp::{self, Stamp},
    },
    wait::{Stateful, Status},
};

pub const ACTIVE: Status = Status::named("ACTIVE");
pub const SHUTOFF: Status = Status::named("SHUTOFF");
pub const ERROR: Status = Status::named("ERROR");
pub const DELETED: Status = Status::named("DELETED");
pub const VERIFY_RESIZE: Status = Status::named("VERIFY_RESIZE");
const PAUSED: Status = Status::named("PAUSED");
const SUSPENDED: Status = Status::named("SUSPENDED");
pub const BUILDING: [Status; 3] = [Status::named("BUILD"), Status::named("CREATING"), Status::named("PENDING")];

/// The ways of not running, each with the action that ends it.
pub(super) const ASLEEP: [(Status, &str); 5] = [
    (SHUTOFF, "os-start"),
    (PAUSED, "unpause"),
    (SUSPENDED, "resume"),
    (Status::named("SHELVED"), "unshelve"),
    (Status::named("SHELVED_OFFLOADED"), "unshelve"),
];

/// No API keeps the order of a server's ports, so one with several names its first in a tag.
const FIRST_PORT_TAG: &str = "steady:first-port:";

#[derive(Clone, Deserialize)]
pub struct Server {
    pub id: Id<Self>,
    pub name: String,
    pub status: Status,
    #[serde(rename = "OS-EXT-STS:task_state")]
    pub task_state: Option<String>,
    pub flavor: EmbeddedFlavor,
    image: ImageRef,
    pub metadata: BTreeMap<String, String>,
    /// Steady's own among them.
    pub tags: BTreeSet<String>,
    description: Option<String>,
    /// Shown to a member from microversion 2.90.
    #[serde(rename = "OS-EXT-SRV-ATTR:hostname")]
    pub hostname: Option<String>,
    pub key_name: Option<String>,
    /// Empty while the server is on no host.
    #[serde(rename = "OS-EXT-AZ:availability_zone")]
    pub availability_zone: Option<String>,
    /// Text or a boolean, depending on Nova's age.
    #[serde(default)]
    config_drive: serde_json::Value,
    #[serde(default, rename = "os-extended-volumes:volumes_attached")]
    pub volumes: Vec<AttachedVolume>,
    #[serde(default)]
    pub locked: bool,
    pub(super) locked_reason: Option<String>,
    fault: Option<Fault>,
    tenant_id: String,
    #[serde(deserialize_with = "utc")]
    pub created: Option<Timestamp>,
    #[serde(default, deserialize_with = "utc")]
    updated: Option<Timestamp>,
    #[serde(default, rename = "OS-SRV-USG:launched_at", deserialize_with = "utc")]
    pub launched_at: Option<Timestamp>,
}

/// A copy made at the build or the last resize. It has no id.
#[derive(Clone, Deserialize)]
pub struct EmbeddedFlavor {
    pub original_name: String,
    /// In GiB.
    pub disk: Option<i64>,
}

#[derive(Clone, Deserialize)]
#[serde(untagged)]
enum ImageRef {
    Image {
        id: Id<Image>,
    },
    /// An empty text.
    BootsFromVolume(serde::de::IgnoredAny),
}

#[derive(Clone, Deserialize)]
pub struct AttachedVolume {
    pub id: Id<Volume>,
    pub delete_on_termination: bool,
}

#[derive(Clone, Deserialize)]
struct Fault {
    message: String,
}

impl Kind for Server {
    const LOCATION: Location =
        Location { detailed: true, ..Location::new(Service::Compute, "server", "servers", ["server", "servers"]) };

    fn id(&self) -> &Id<Self> {
        &self.id
    }

    fn name(&self) -> Option<&str> {
        Some(&self.name)
    }

    fn origin(&self) -> Origin<'_> {
        Origin { project_id: Some(&self.tenant_id), created_at: self.created, updated_at: self.updated }
    }

    fn steady_labels(&self) -> Vec<String> {
        self.tags.iter().filter(|tag| stamp::is_steady_label(tag)).cloned().chain(self.split_description().1).collect()
    }

    fn tags(&self) -> BTreeSet<String> {
        self.tags.iter().filter(|tag| !tag.starts_with(stamp::PREFIX)).cloned().collect()
    }

    fn is_busy(&self) -> bool {
        self.task_state.is_some() || self.is_building()
    }

    fn is_gone(&self) -> bool {
        [DELETED, Status::named("SOFT_DELETED")].contains(&self.status)
    }

    fn is_being_deleted(&self) -> bool {
        matches!(self.task_state.as_deref(), Some("deleting" | "soft-deleting"))
    }

    fn is_healthy(&self) -> bool {
        self.status != ERROR && !self.is_being_deleted()
    }

    /// Nova takes a regular expression, in its database's dialect. A dot is safe in all of them.
    fn name_filter(name: &str) -> Query {
        let plain = name.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-');
        vec![("name", plain.collect::<Vec<_>>().join(".*"))]
    }

    fn stamp_filter(stamp: &Stamp) -> Query {
        vec![("tags", stamp.to_string())]
    }
}

impl Stateful for Server {
    fn status(&self) -> &Status {
        &self.status
    }

    fn fault(&self) -> Option<String> {
        self.fault.as_ref().map(|fault| fault.message.clone())
    }
}

impl Server {
    /// `None` for a server that boots from a volume.
    pub fn image_id(&self) -> Option<&Id<Image>> {
        if let ImageRef::Image { id } = &self.image { Some(id) } else { None }
    }

    /// Without Steady's labels.
    pub fn description(&self) -> String {
        self.split_description().0
    }

    pub(super) fn split_description(&self) -> (String, Vec<String>) {
        stamp::split(self.description.as_deref().unwrap_or_default())
    }

    /// Whether the volume is deleted with the server. `None` if it is not attached.
    pub fn deletes(&self, volume: &Id<Volume>) -> Option<bool> {
        self.volumes.iter().find(|each| each.id == *volume).map(|each| each.delete_on_termination)
    }

    pub fn has_config_drive(&self) -> bool {
        self.config_drive == true || self.config_drive.as_str().is_some_and(|text| text.eq_ignore_ascii_case("true"))
    }

    /// Nova does not tell. The ports that it makes have no name or description, and are no older than the server.
    pub fn has_made(&self, port: &Port) -> bool {
        port.name().is_none_or(str::is_empty)
            && port.stamp().is_none()
            && port.standard.description().is_empty()
            && port.standard.created_at.is_none_or(|created| Some(created) >= self.created)
    }

    pub fn first_port(&self) -> Option<Id<Port>> {
        self.tags.iter().find_map(|tag| tag.strip_prefix(FIRST_PORT_TAG)).map(Id::new)
    }

    /// All the tags that the server should have, given the user's. The stamp stays.
    pub fn tags_for(&self, users: &BTreeSet<String>, first_port: Option<&Id<Port>>) -> BTreeSet<String> {
        let stamps = self.tags.iter().filter(|tag| tag.starts_with(stamp::PREFIX) && !tag.starts_with(FIRST_PORT_TAG));
        users.iter().chain(stamps).cloned().chain(first_port.map(|port| format!("{FIRST_PORT_TAG}{port}"))).collect()
    }

    pub fn is_asleep(&self) -> bool {
        ASLEEP.iter().any(|(status, _)| *status == self.status)
    }

    /// Nova refuses a change of tags in any other state.
    pub fn takes_tags(&self) -> bool {
        [ACTIVE, SHUTOFF, PAUSED, SUSPENDED].contains(&self.status)
    }

    pub fn is_building(&self) -> bool {
        BUILDING.contains(&self.status)
    }

    pub(super) fn activity(&self) -> String {
        match &self.task_state {
            Some(task) => format!("{} ({task})", self.status),
            None => self.status.to_string(),
        }
    }
}
