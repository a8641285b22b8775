//! Neutron's ports.

use std::{collections::BTreeSet, net::IpAddr};

use serde::Deserialize;
use serde_json::json;

use super::{
    Api, Collection, Id,
    network::Network,
    neutron::{self, NeutronKind, Standard},
    security_group::SecurityGroup,
    server::Server,
    subnet::Subnet,
    without_nulls,
};
use crate::error::Result;

#[derive(Clone, Deserialize)]
pub struct Port {
    #[serde(flatten)]
    pub standard: Standard<Self>,
    pub network_id: Id<Network>,
    pub mac_address: String,
    pub fixed_ips: Vec<FixedIp>,
    pub device_id: String,
    pub device_owner: String,
    pub security_groups: Option<BTreeSet<Id<SecurityGroup>>>,
    pub port_security_enabled: Option<bool>,
    pub admin_state_up: bool,
    #[serde(default)]
    pub allowed_address_pairs: Vec<AddressPair>,
}

#[derive(Clone, Deserialize)]
pub struct FixedIp {
    pub subnet_id: Id<Subnet>,
    pub ip_address: IpAddr,
}

#[derive(Clone, Deserialize)]
pub struct AddressPair {
    /// An IP or a CIDR.
    pub ip_address: String,
    pub mac_address: String,
}

impl NeutronKind for Port {
    const PLACE: Collection = neutron::collection("port", "ports", ["port", "ports"], "PortNotFound");

    fn standard(&self) -> &Standard<Self> {
        &self.standard
    }

    fn belongs_to(&self) -> Option<&str> {
        Some(&self.device_id)
    }
}

impl Port {
    pub fn ips(&self) -> impl Iterator<Item = IpAddr> {
        self.fixed_ips.iter().map(|fixed| fixed.ip_address)
    }

    pub fn first_ipv4(&self) -> Option<IpAddr> {
        self.ips().find(IpAddr::is_ipv4)
    }

    /// IPv4 where the port has both.
    pub fn main_ip(&self) -> Option<IpAddr> {
        self.first_ipv4().or_else(|| self.ips().next())
    }

    pub fn server_id(&self) -> Option<Id<Server>> {
        (self.device_owner.starts_with("compute:") && !self.device_id.is_empty()).then(|| Id::new(&self.device_id))
    }

    pub fn is_on(&self, subnet: &Id<Subnet>) -> bool {
        self.fixed_ips.iter().any(|fixed| fixed.subnet_id == *subnet)
    }

    pub fn is_unfiltered(&self) -> bool {
        self.port_security_enabled == Some(false)
    }
}

impl Api<'_> {
    /// The ports of a server or a router. A listing that lacks one of the `expected` is not believed.
    pub async fn ports_of(&self, device: &str, expected: &[Id<Port>]) -> Result<Vec<Port>> {
        if let Some(listing) = self.listing::<Port>().await {
            let listed = listing.children(device);
            if !listed.is_empty() && expected.iter().all(|id| listed.iter().any(|port| port.standard.id == *id)) {
                return Ok(listed);
            }
        }
        let mut ports: Vec<Port> = self.list(vec![("device_id", device.to_owned())]).await?;
        ports.retain(|port| port.device_id == device);
        Ok(ports)
    }

    pub async fn delete_port(&self, id: &Id<Port>) -> Result<()> {
        self.delete_unless_held(id, &["ServicePortInUse"], vec![("id", id.to_string())], |port| port.standard.id == *id)
            .await
    }

    /// Also switches port security on, if it is off.
    pub async fn set_security_groups(&self, port: &Port, groups: &BTreeSet<Id<SecurityGroup>>) -> Result<()> {
        let shows = |port: &Port| port.security_groups.as_ref() == Some(groups) && !port.is_unfiltered();
        if !shows(port) {
            let fields =
                json!({ "security_groups": groups, "port_security_enabled": port.is_unfiltered().then_some(true) });
            self.update(&port.standard.id, without_nulls(fields), shows).await?;
        }
        Ok(())
    }
}
