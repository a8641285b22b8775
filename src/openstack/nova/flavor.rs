//! Nova's flavors.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::openstack::{
    kind::{Id, Kind, Location, Query},
    service::Service,
};

#[derive(Clone, Deserialize)]
pub struct Flavor {
    pub id: Id<Self>,
    pub name: String,
    pub vcpus: i64,
    /// In MiB.
    pub ram: i64,
    /// In GiB.
    pub disk: i64,
    /// For scratch disks, in GiB.
    #[serde(default, rename = "OS-FLV-EXT-DATA:ephemeral")]
    pub ephemeral: i64,
    /// An empty text for none, before microversion 2.75.
    #[serde(default)]
    swap: serde_json::Value,
    /// An empty text on some clouds, and gone from the newest microversions.
    #[serde(default)]
    rxtx_factor: serde_json::Value,
    #[serde(rename = "os-flavor-access:is_public")]
    pub is_public: Option<bool>,
    #[serde(default, rename = "OS-FLV-DISABLED:disabled")]
    pub disabled: bool,
    /// Shown from microversion 2.61, where a policy allows.
    #[serde(default)]
    pub extra_specs: BTreeMap<String, String>,
}

impl Kind for Flavor {
    const LOCATION: Location =
        Location { detailed: true, ..Location::new(Service::Compute, "flavor", "flavors", ["flavor", "flavors"]) };

    fn id(&self) -> &Id<Self> {
        &self.id
    }

    fn name(&self) -> Option<&str> {
        Some(&self.name)
    }

    /// Nova cannot filter by name. This shows an admin the private flavors too, and is ignored for a member.
    fn name_filter(_: &str) -> Query {
        vec![("is_public", "None".into())]
    }
}

impl Flavor {
    /// In MiB.
    pub fn swap(&self) -> i64 {
        self.swap.as_i64().unwrap_or_default()
    }

    pub fn rxtx_factor(&self) -> f64 {
        self.rxtx_factor.as_f64().unwrap_or(1.0)
    }
}
