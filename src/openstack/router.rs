//! Neutron's routers.

use serde::Deserialize;

use super::{
    Api, Collection, Id,
    holders::{held_by, outlasted},
    network::Network,
    neutron::{self, NeutronKind, Standard},
    port::FixedIp,
    subnet::Route,
};
use crate::error::{Error, Result};

/// The same apply may be detaching the addresses.
pub const GATEWAY_IN_USE: &[&str] = &["RouterExternalGatewayInUseByFloatingIp"];

#[derive(Clone, Deserialize)]
pub struct Router {
    #[serde(flatten)]
    pub standard: Standard<Self>,
    pub admin_state_up: bool,
    #[serde(rename = "external_gateway_info")]
    pub gateway: Option<Gateway>,
    #[serde(default)]
    pub routes: Vec<Route>,
}

#[derive(Clone, Deserialize)]
pub struct Gateway {
    pub network_id: Id<Network>,
    #[serde(default)]
    pub external_fixed_ips: Vec<FixedIp>,
}

impl NeutronKind for Router {
    const PLACE: Collection = neutron::collection("router", "routers", ["router", "routers"], "RouterNotFound");

    fn standard(&self) -> &Standard<Self> {
        &self.standard
    }
}

impl Api<'_> {
    pub async fn delete_router(&self, id: &Id<Router>) -> Result<()> {
        self.delete_unless_held(id, &["RouterInUse"], vec![("device_id", id.to_string())], |port| {
            port.device_id == **id
        })
        .await
    }

    /// Names the addresses that keep a router from changing its gateway.
    pub async fn explain_gateway_in_use(&self, id: &Id<Router>, error: Error) -> Error {
        if !outlasted(&error, GATEWAY_IN_USE) {
            return error;
        }
        held_by(error, self.afterwards().addresses_through(id, |_| true).await)
    }
}
