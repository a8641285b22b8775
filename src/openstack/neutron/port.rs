//! Neutron's ports.

use std::{collections::BTreeSet, net::IpAddr};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    network::Network,
    security_group::SecurityGroup,
    standard::{NeutronKind, Standard, location},
    subnet::Subnet,
};
use crate::{
    error::Result,
    openstack::{
        collection::{Collection, without_nulls},
        kind::{Id, Location},
    },
};

#[derive(Clone, Deserialize, Serialize)]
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
    /// `deferred` or `none` on a port that may join a server with no IP.
    ip_allocation: Option<String>,
    #[serde(default)]
    pub allowed_address_pairs: Vec<AddressPair>,
    dns_name: Option<String>,
    #[serde(rename = "binding:vnic_type")]
    vnic_type: Option<String>,
    /// Neutron's default policy hides it from a member.
    #[serde(rename = "binding:profile")]
    binding_profile: Option<serde_json::Value>,
    #[serde(default)]
    pub extra_dhcp_opts: BTreeSet<DhcpOption>,
}

#[derive(Clone, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct DhcpOption {
    pub opt_name: String,
    pub ip_version: i64,
    /// Null in an update removes the option.
    pub opt_value: Option<String>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct FixedIp {
    pub subnet_id: Id<Subnet>,
    pub ip_address: IpAddr,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct AddressPair {
    /// An IP or a CIDR.
    pub ip_address: String,
    pub mac_address: String,
}

impl NeutronKind for Port {
    const PLACE: Location = location("port", "ports", ["port", "ports"], "PortNotFound");

    fn standard(&self) -> &Standard<Self> {
        &self.standard
    }

    fn belongs_to(&self) -> Option<&str> {
        Some(&self.device_id)
    }
}

/// Whether Neutron derived this IP from the MAC address, as it does unasked on a subnet that uses SLAAC.
pub fn is_slaac_address(ip: IpAddr, mac_address: &str) -> bool {
    let IpAddr::V6(ip) = ip else { return false };
    let [.., a, b, c, 0xff, 0xfe, d, e, f] = ip.octets() else { return false };
    mac_address.eq_ignore_ascii_case(&format!("{:02x}:{b:02x}:{c:02x}:{d:02x}:{e:02x}:{f:02x}", a ^ 2))
}

/// The id of a port's device, if that is a server.
pub(super) fn server_of<'a>(device_owner: &str, device_id: &'a str) -> Option<&'a str> {
    (device_owner.starts_with("compute:") && !device_id.is_empty()).then_some(device_id)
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

    pub fn server_id(&self) -> Option<&str> {
        server_of(&self.device_owner, &self.device_id)
    }

    pub fn is_on(&self, subnet: &Id<Subnet>) -> bool {
        self.fixed_ips.iter().any(|fixed| fixed.subnet_id == *subnet)
    }

    pub fn needs_ip(&self) -> bool {
        self.fixed_ips.is_empty() && !matches!(self.ip_allocation.as_deref(), Some("deferred" | "none"))
    }

    pub fn is_unfiltered(&self) -> bool {
        self.port_security_enabled == Some(false)
    }
}

impl Collection<'_, Port> {
    /// The ports of a server or a router. One of the `expected` that a listing lacks is read directly.
    pub async fn of_device(self, device: &str, expected: &[Id<Port>]) -> Result<Vec<Port>> {
        let lacks = |ports: &[Port], id: &Id<Port>| ports.iter().all(|port| port.standard.id != *id);
        if let Some(listing) = self.snapshot().await {
            let listed = listing.children(device);
            if !listed.is_empty() && !expected.iter().any(|id| lacks(&listed, id)) {
                return Ok(listed);
            }
        }
        let mut ports = self.list(vec![("device_id", device.to_owned())]).await?;
        for id in expected {
            if lacks(&ports, id) {
                ports.extend(self.get(id).await?);
            }
        }
        ports.retain(|port| port.device_id == device);
        Ok(ports)
    }

    pub async fn with_ip(self, network: &Id<Network>, ip: IpAddr) -> Result<Option<Port>> {
        let listed =
            self.list(vec![("network_id", network.to_string()), ("fixed_ips", format!("ip_address={ip}"))]).await?;
        Ok(listed.into_iter().find(|port| port.network_id == *network && port.ips().any(|held| held == ip)))
    }

    /// Neutron merges what it is sent into what the port has, so each option that goes is named too.
    pub async fn set_dhcp_options(self, port: Port, options: &BTreeSet<DhcpOption>) -> Result<Port> {
        if port.extra_dhcp_opts == *options {
            return Ok(port);
        }
        let goes = |held: &&DhcpOption| {
            options.iter().all(|option| (&option.opt_name, option.ip_version) != (&held.opt_name, held.ip_version))
        };
        let removals =
            port.extra_dhcp_opts.iter().filter(goes).map(|held| DhcpOption { opt_value: None, ..held.clone() });
        let fields = json!({ "extra_dhcp_opts": Vec::from_iter(removals.chain(options.iter().cloned())) });
        self.update(&port.standard.id, fields, |port| port.extra_dhcp_opts == *options).await
    }

    /// Also switches port security on, if it is off.
    pub async fn set_security_groups(self, port: Port, groups: &BTreeSet<Id<SecurityGroup>>) -> Result<Port> {
        let shows = |port: &Port| port.security_groups.as_ref() == Some(groups) && !port.is_unfiltered();
        if shows(&port) {
            return Ok(port);
        }
        let fields =
            json!({ "security_groups": groups, "port_security_enabled": port.is_unfiltered().then_some(true) });
        self.update(&port.standard.id, without_nulls(fields), shows).await
    }
}
