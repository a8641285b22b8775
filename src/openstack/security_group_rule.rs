//! The rules of Neutron's security groups.

use std::{net::IpAddr, ops::RangeInclusive};

use ipnet::IpNet;
use serde::Deserialize;

use super::{
    Collection, Id,
    neutron::{self, NeutronKind, Standard},
    security_group::SecurityGroup,
};

pub const IPV4: &str = "IPv4";
pub const IPV6: &str = "IPv6";
pub const ALL_PORTS: RangeInclusive<i64> = 1..=65535;

#[derive(Clone, Deserialize)]
pub struct SecurityGroupRule {
    #[serde(flatten)]
    pub standard: Standard<Self>,
    pub security_group_id: Id<SecurityGroup>,
    pub direction: String,
    pub ethertype: String,
    pub protocol: Option<String>,
    pub port_range_min: Option<i64>,
    pub port_range_max: Option<i64>,
    pub remote_ip_prefix: Option<String>,
    pub remote_group_id: Option<Id<SecurityGroup>>,
    pub remote_address_group_id: Option<String>,
}

impl NeutronKind for SecurityGroupRule {
    const PLACE: Collection = neutron::collection(
        "security group rule",
        "security-group-rules",
        ["security_group_rule", "security_group_rules"],
        "SecurityGroupRuleNotFound",
    );

    fn standard(&self) -> &Standard<Self> {
        &self.standard
    }
}

/// The addresses that a CIDR or a bare IP stands for.
pub fn parse_prefix(text: &str) -> Option<IpNet> {
    text.parse().ok().or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from)).map(|prefix| prefix.trunc())
}
