//! Neutron's networks, and the choice of one when the user names none.

use serde::{Deserialize, Serialize};

use super::standard::{NeutronKind, Standard, location};
use crate::{
    error::Result,
    openstack::{
        collection::Collection,
        kind::{Kind, Location, Query},
        lookup::only_one,
    },
};

#[derive(Clone, Deserialize, Serialize)]
pub struct Network {
    #[serde(flatten)]
    pub standard: Standard<Self>,
    #[serde(default)]
    pub shared: bool,
    #[serde(default, rename = "router:external")]
    pub external: bool,
    is_default: Option<bool>,
    pub admin_state_up: bool,
    pub port_security_enabled: Option<bool>,
    pub mtu: Option<i64>,
    #[serde(default)]
    pub subnets: Vec<String>,
    dns_domain: Option<String>,
    #[serde(default)]
    availability_zone_hints: Vec<String>,
    #[serde(rename = "provider:network_type")]
    network_type: Option<String>,
    #[serde(rename = "provider:physical_network")]
    physical_network: Option<String>,
    /// A number, or a text on some clouds.
    #[serde(default, rename = "provider:segmentation_id")]
    segmentation_id: serde_json::Value,
}

impl NeutronKind for Network {
    const PLACE: Location = location("network", "networks", ["network", "networks"], "NetworkNotFound");

    fn standard(&self) -> &Standard<Self> {
        &self.standard
    }

    fn shared(&self) -> bool {
        self.shared || self.external
    }
}

impl Network {
    pub fn is_unfiltered(&self) -> bool {
        self.port_security_enabled == Some(false)
    }
}

impl Collection<'_, Network> {
    /// The project's only network. One that is merely shared with it counts if it has none of its own.
    pub async fn default_network(self) -> Result<Network> {
        let project_id = &self.session().await?.project_id;
        let mut networks = self.usable(Query::new()).await?;
        networks.retain(|network| network.shared || !network.external);
        let is_own = |network: &Network| network.origin().project_id == Some(project_id);
        if networks.iter().any(is_own) {
            networks.retain(is_own);
        }
        only_one(networks, "network in this project", "Name one in `networks`.")
    }

    /// The only external network, or the one that the cloud marks as its default.
    pub async fn default_external_network(self) -> Result<Network> {
        let mut networks = self.usable(Query::new()).await?;
        networks.retain(|network| network.external);
        if networks.iter().any(|network| network.is_default == Some(true)) {
            networks.retain(|network| network.is_default == Some(true));
        }
        only_one(networks, "external network", "A public address needs one, by name or id.")
    }
}
