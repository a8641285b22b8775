//! Neutron's subnets.

use std::net::IpAddr;

use ipnet::IpNet;
use serde::Deserialize;

use super::{
    Api, Collection, Id,
    network::Network,
    neutron::{self, NeutronKind, Standard},
};
use crate::error::{Error, Result};

#[derive(Clone, Deserialize)]
pub struct Subnet {
    #[serde(flatten)]
    pub standard: Standard<Self>,
    pub network_id: Id<Network>,
    pub cidr: IpNet,
    pub gateway_ip: Option<IpAddr>,
    pub enable_dhcp: bool,
    pub dns_nameservers: Vec<String>,
    pub allocation_pools: Vec<Pool>,
    pub host_routes: Vec<Route>,
    pub ipv6_address_mode: Option<String>,
    pub ipv6_ra_mode: Option<String>,
}

#[derive(Clone, Deserialize)]
pub struct Pool {
    pub start: String,
    pub end: String,
}

#[derive(Clone, Deserialize)]
pub struct Route {
    pub destination: String,
    pub nexthop: String,
}

impl NeutronKind for Subnet {
    const PLACE: Collection = neutron::collection("subnet", "subnets", ["subnet", "subnets"], "SubnetNotFound");

    fn standard(&self) -> &Standard<Self> {
        &self.standard
    }
}

impl Subnet {
    pub fn holds(&self, ip: &str) -> bool {
        ip.parse::<IpAddr>().is_ok_and(|ip| self.cidr.contains(&ip))
    }
}

impl Api<'_> {
    pub async fn delete_subnet(&self, id: &Id<Subnet>, network: &Id<Network>) -> Result<()> {
        self.delete_unless_held(id, &["SubnetInUse"], vec![("network_id", network.to_string())], |port| port.is_on(id))
            .await
    }
}

impl Api<'_> {
    /// Nova accepts an IP outside every subnet, and then fails the build. Passes if the subnets cannot be known yet.
    pub async fn check_ip_on(&self, network: &Network, ip: IpAddr) -> Result<()> {
        let mut ranges = Vec::new();
        for id in &network.subnets {
            match self.look_up_id::<Subnet>(id).await? {
                Some(subnet) if !subnet.cidr.contains(&ip) => ranges.push(subnet.cidr.to_string()),
                _ => return Ok(()),
            }
        }
        if ranges.is_empty() || self.is_any_promised::<Subnet>() {
            return Ok(());
        }
        Err(Error::invalid(format!("{ip} is in no subnet of the network, which has {}.", ranges.join(", "))))
    }
}
