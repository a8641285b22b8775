//! The ways in which real clouds differ, changeable while the sandbox runs.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::clock::Seconds;
use super::cloud::{MEMBER_NAME, PASSWORD};
use super::json::Object;

const NEWEST_NOVA: u32 = 100;
const PAGE_SIZE: NonZeroUsize = NonZeroUsize::new(1000).unwrap();

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub nova_max_version: NovaVersion,
    pub page_size: NonZeroUsize,
    pub catalog: Catalog,
    /// Catalog types.
    pub services_off: Vec<String>,
    pub extensions_off: Vec<Extension>,
    pub dropped_on_create: Vec<Label>,
    pub refused_on_create: Vec<Label>,
    pub forbidden_to_members: Vec<Privilege>,
    pub shared_public_network: bool,
    pub diskless_flavors: bool,
    pub driver_metadata: BTreeMap<String, String>,
    pub failed_volume_delete: Option<FailedDelete>,
    pub router_port_race_seconds: Seconds,
    pub cell_down: bool,
    pub auto_confirm_resize: bool,
    pub soft_delete: bool,
    pub shuffle_interfaces: bool,
    pub server_quota: usize,
    pub address_quota: usize,
    /// The limits that are only reported.
    pub quotas: BTreeMap<Counted, u64>,
    /// By Octavia's names for its kinds. They are enforced.
    pub load_balancer_quotas: BTreeMap<String, usize>,
    /// The addresses that fail a health monitor's check, or `*`.
    pub failing_members: Vec<String>,
    pub addresses_exhausted: bool,
    pub build_seconds: Seconds,
    delete_seconds: Option<Seconds>,
    action_seconds: Option<Seconds>,
    load_balancer_build_seconds: Option<Seconds>,
    load_balancer_change_seconds: Option<Seconds>,
    pub token_seconds: Seconds,
    pub username: String,
    pub password: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Catalog {
    Unversioned,
    Versioned,
    Full,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Extension {
    Tags,
    PortSecurity,
    Router,
    StandardAttrDescription,
    RevisionIfMatch,
    SecurityGroup,
}

/// Calls that an operator's policy may keep from members.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Privilege {
    Quotas,
    AvailabilityZones,
    Extensions,
    VolumeTypes,
    ServerHistory,
}

impl Privilege {
    pub fn covers(self, path: &[&str]) -> bool {
        match self {
            Self::Quotas => matches!(path, ["limits"] | ["quotas", ..]),
            Self::AvailabilityZones => matches!(path, ["os-availability-zone"]),
            Self::Extensions => matches!(path, ["extensions", ..]),
            Self::VolumeTypes => matches!(path, ["types", ..]),
            Self::ServerHistory => matches!(path, ["servers", _, "os-instance-actions", ..]),
        }
    }
}

#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Counted {
    Cores,
    Ram,
    Volumes,
    Gigabytes,
    Snapshots,
    Images,
    Port,
    SecurityGroup,
    SecurityGroupRule,
}

/// Neutron's descriptions, Nova's tags and Cinder's metadata.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Label {
    Description,
    Tags,
    Metadata,
}

/// The status in which a volume's delete ends.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FailedDelete {
    Available,
    ErrorDeleting,
}

/// The part of a microversion after `2.`.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct NovaVersion(pub u32);

impl Settings {
    pub fn new(build_seconds: Seconds) -> Self {
        Self {
            nova_max_version: NovaVersion(NEWEST_NOVA),
            page_size: PAGE_SIZE,
            catalog: Catalog::Versioned,
            services_off: Vec::new(),
            extensions_off: Vec::new(),
            dropped_on_create: Vec::new(),
            refused_on_create: Vec::new(),
            forbidden_to_members: Vec::new(),
            shared_public_network: false,
            diskless_flavors: false,
            driver_metadata: BTreeMap::new(),
            failed_volume_delete: None,
            router_port_race_seconds: Seconds(Duration::ZERO),
            cell_down: false,
            auto_confirm_resize: false,
            soft_delete: false,
            shuffle_interfaces: false,
            server_quota: 2000,
            address_quota: 2000,
            quotas: BTreeMap::new(),
            load_balancer_quotas: BTreeMap::new(),
            failing_members: Vec::new(),
            addresses_exhausted: false,
            build_seconds,
            delete_seconds: None,
            action_seconds: None,
            load_balancer_build_seconds: None,
            load_balancer_change_seconds: None,
            token_seconds: Seconds(Duration::from_hours(1)),
            username: MEMBER_NAME.into(),
            password: PASSWORD.into(),
        }
    }

    pub fn patched(&self, changes: Map<String, Value>) -> Result<Self, String> {
        let mut all = serde_json::to_value(self).map_err(|error| error.to_string())?;
        // One at a time, so that an error can name its setting.
        for (name, value) in changes {
            all.set(&name, value);
            Self::deserialize(&all).map_err(|error| format!("{name}: {error}"))?;
        }
        Self::deserialize(all).map_err(|error| error.to_string())
    }

    pub fn delete_time(&self) -> Duration {
        self.or_share_of_build(self.delete_seconds)
    }

    pub fn action_time(&self) -> Duration {
        self.or_share_of_build(self.action_seconds)
    }

    pub fn load_balancer_build_time(&self) -> Duration {
        self.load_balancer_build_seconds.unwrap_or(self.build_seconds).0
    }

    pub fn load_balancer_change_time(&self) -> Duration {
        self.load_balancer_change_seconds.map_or(self.load_balancer_build_time() / 3, |seconds| seconds.0)
    }

    pub fn lacks(&self, extension: Extension) -> bool {
        self.extensions_off.contains(&extension)
    }

    pub fn drops(&self, label: Label) -> bool {
        self.dropped_on_create.contains(&label)
    }

    pub fn refuses(&self, label: Label) -> bool {
        self.refused_on_create.contains(&label)
    }

    /// -1 means any number.
    pub fn quota(&self, name: &str) -> Value {
        let counted = Counted::deserialize(Value::from(name)).ok();
        counted.and_then(|counted| self.quotas.get(&counted)).map_or((-1).into(), |limit| (*limit).into())
    }

    fn or_share_of_build(&self, chosen: Option<Seconds>) -> Duration {
        chosen.map_or(self.build_seconds.0 / 4, |seconds| seconds.0)
    }
}

impl TryFrom<String> for NovaVersion {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let minor = text.strip_prefix("2.").and_then(|minor| minor.parse().ok());
        let known = minor.filter(|minor| (1..=NEWEST_NOVA).contains(minor));
        known.map(Self).ok_or_else(|| format!("{text:?} is not a microversion from 2.1 to 2.{NEWEST_NOVA}"))
    }
}

impl From<NovaVersion> for String {
    fn from(version: NovaVersion) -> Self {
        format!("2.{}", version.0)
    }
}
