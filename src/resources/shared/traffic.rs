//! What a security group rule lets pass, whether it is a resource or a block of its group.

use ipnet::IpNet;
use serde_json::json;

use super::spelling::{is_ip_or_cidr, prefix};
use crate::{
    engine::{
        Attribute, Model, Value, model, optional, required,
        rules::{self, Rule, Shown},
    },
    error::Result,
    lifecycle::known,
    openstack::{
        Id,
        neutron::{
            LONGEST_DESCRIPTION, SecurityGroup, SecurityGroupRule,
            protocol::Protocol,
            security_group::{ALL_PORTS, IPV4, IPV6},
        },
        without_nulls,
    },
};

pub const EGRESS: &str = "egress";
pub const TRAFFIC: &[&str] =
    &["direction", "ethertype", "protocol", "port_range_min", "port_range_max", "remote_ip_prefix", "remote_group_id"];

model! {
    pub struct RuleModel {
        /// Whether the traffic comes in or goes out.
        direction: String = direction(),
        /// The IP version. Defaults to that of `remote_ip_prefix`, or else `IPv4`.
        ethertype: String = ethertype(),
        /// The IP protocol. Defaults to any protocol.
        protocol: String = protocol(),
        /// The first port, or the ICMP type. If you leave it out, the rule covers every port or type.
        port_range_min: i64 = port(),
        /// The last port, or the ICMP code. If you leave it out, the rule covers only `port_range_min`, or every ICMP
        /// code.
        port_range_max: i64 = port(),
        /// The other end of the traffic. Host bits are ignored. With no `remote_` argument, it can be anywhere.
        remote_ip_prefix: String = remote_ip_prefix(),
        /// The id of a group whose ports are the other end.
        remote_group_id: Id<SecurityGroup> = remote_group_id(),
        /// Whether the ports of this very group are the other end.
        remote_self: bool = optional(),
        /// A free-form description.
        description: String = optional().rule(rules::characters(0..=LONGEST_DESCRIPTION)),
    }
}

pub fn direction() -> Attribute {
    required().rule(rules::one_of_in_any_case(&["ingress", EGRESS]))
}

pub fn ethertype() -> Attribute {
    optional().rule(rules::one_of_in_any_case(&[IPV4, IPV6]))
}

pub fn protocol() -> Attribute {
    let demand = "be `any`, a name such as `tcp`, `udp` or `icmp`, or a number from 0 to 255";
    optional().rule(Rule::text(demand, |text| Protocol::parse(text).is_some()).shown(Shown::WithArgument))
}

pub fn port() -> Attribute {
    optional().rule(rules::between(0.0, *ALL_PORTS.end() as f64))
}

pub fn remote_ip_prefix() -> Attribute {
    optional().conflicts_with(&["remote_group_id"]).rule(is_ip_or_cidr())
}

pub fn remote_group_id() -> Attribute {
    optional().rule(rules::not_empty())
}

/// What a rule lets pass, in one spelling.
#[derive(PartialEq)]
pub struct Traffic {
    pub direction: String,
    ethertype: &'static str,
    protocol: Protocol,
    ports: (Option<i64>, Option<i64>),
    prefix: Option<IpNet>,
    group: Option<Id<SecurityGroup>>,
}

fn family(prefix: IpNet) -> &'static str {
    if prefix.addr().is_ipv4() { IPV4 } else { IPV6 }
}

impl RuleModel {
    pub fn of(rule: &SecurityGroupRule) -> Self {
        Self {
            direction: rule.direction.clone().into(),
            ethertype: rule.ethertype.clone().into(),
            protocol: rule.protocol.clone().into(),
            port_range_min: rule.port_range_min.into(),
            port_range_max: rule.port_range_max.into(),
            remote_ip_prefix: rule.remote_ip_prefix.clone().into(),
            remote_group_id: rule.remote_group_id.clone().into(),
            remote_self: Value::Null,
            description: rule.standard.description().into(),
        }
    }

    pub fn ethertype(&self) -> &'static str {
        match self.ethertype.as_ref_option() {
            Some(text) if text.eq_ignore_ascii_case(IPV6) => IPV6,
            Some(_) => IPV4,
            None => prefix(&self.remote_ip_prefix).map_or(IPV4, family),
        }
    }

    /// `None` while a part of it is unknown.
    pub fn traffic(&self) -> Option<Traffic> {
        let object = self.to_object();
        TRAFFIC.iter().all(|name| object.get(name).is_wholly_known()).then_some(())?;
        let protocol = Protocol::parse(self.protocol.as_deref_option().unwrap_or_default())?.over(self.ethertype());
        let ports = match (self.port_range_min.as_option(), self.port_range_max.as_option()) {
            ports if protocol.is_icmp() => ports,
            // Other tools write 0 for "no port".
            (None | Some(0), None | Some(0)) => (None, None),
            (Some(first), Some(last)) if first <= *ALL_PORTS.start() && last == *ALL_PORTS.end() => (None, None),
            (first, last) => (first, last.or(first)),
        };
        Some(Traffic {
            direction: self.direction.as_ref_option()?.to_lowercase(),
            ethertype: self.ethertype(),
            protocol,
            ports,
            prefix: prefix(&self.remote_ip_prefix).filter(|prefix| prefix.prefix_len() > 0),
            group: self.remote_group_id.clone().as_option(),
        })
    }

    /// The argument that Neutron would refuse, and why.
    pub fn mistake(&self) -> Option<(&'static str, String)> {
        let Traffic { ethertype, protocol, ports, .. } = self.traffic()?;
        let (attribute, problem) = match ports {
            _ if prefix(&self.remote_ip_prefix).is_some_and(|prefix| family(prefix) != ethertype) => {
                ("ethertype", "must be that of `remote_ip_prefix`")
            }
            _ if protocol.needs_ipv6() && ethertype != IPV6 => ("ethertype", "must be `IPv6` for this protocol"),
            (None, None) => return None,
            (None, _) => ("port_range_min", "must be set together with `port_range_max`"),
            (Some(0), _) if protocol == Protocol::ICMP_V6 => {
                ("port_range_min", "is the ICMPv6 type, and there is no type 0. For all types, leave both ports out")
            }
            (kind, code) if protocol.is_icmp() && kind.max(code) <= Some(u8::MAX.into()) => return None,
            _ if protocol.is_icmp() => {
                ("port_range_min", "and `port_range_max` are an ICMP type and code, from 0 to 255")
            }
            _ if !protocol.has_ports() => ("protocol", "must be one that has ports, such as `tcp` or `udp`"),
            (Some(0), _) => ("port_range_min", "must be at least 1"),
            (first, last) if first > last => ("port_range_min", "must not be above `port_range_max`"),
            _ => return None,
        };
        Some((attribute, format!("`{attribute}` {problem}.")))
    }

    /// What a create sends.
    pub fn fields(&self, group: &Id<SecurityGroup>, description: Option<String>) -> Result<serde_json::Value> {
        let traffic = self.traffic().into();
        let traffic: &Traffic = known(&traffic)?;
        Ok(without_nulls(json!({
            "security_group_id": group,
            "direction": traffic.direction,
            "ethertype": traffic.ethertype,
            "protocol": traffic.protocol.spelling(),
            "port_range_min": traffic.ports.0,
            "port_range_max": traffic.ports.1,
            "remote_ip_prefix": prefix(&self.remote_ip_prefix),
            "remote_group_id": traffic.group,
            "description": description,
        })))
    }
}
