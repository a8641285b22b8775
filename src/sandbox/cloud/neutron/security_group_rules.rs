//! Security group rules, and the ways in which Neutron respells them.

use serde_json::{Value, json};

use super::addresses::parse_cidr;
use super::kind::Access::{Create, Read, Required};
use super::kind::Shape::{Flag, OptionalNumber, OptionalText, Text};
use super::kind::{Change, Kind, invalid};
use super::{Neutron, SECURITY_GROUP};
use crate::sandbox::cloud::refusal::{Result, refuse};
use crate::sandbox::json::Object;
use crate::sandbox::settings::Extension;

const ICMP: u8 = 1;
const ICMP_V6: u8 = 58;
const WITH_PORTS: [u8; 5] = [6, 17, 33, 132, 136];
const IPV6_ONLY: [u8; 6] = [41, 43, 44, ICMP_V6, 59, 60];

#[rustfmt::skip]
const PROTOCOLS: &[(&str, u8)] = &[
    ("ah", 51), ("dccp", 33), ("egp", 8), ("esp", 50), ("gre", 47), ("hopopt", 0), ("icmp", ICMP), ("icmpv6", ICMP_V6),
    ("igmp", 2), ("ip", 0), ("ipip", 4), ("ipv6-encap", 41), ("ipv6-frag", 44), ("ipv6-icmp", ICMP_V6),
    ("ipv6-nonxt", 59), ("ipv6-opts", 60), ("ipv6-route", 43), ("ospf", 89), ("pgm", 113), ("rsvp", 46),
    ("sctp", 132), ("tcp", 6), ("udp", 17), ("udplite", 136), ("vrrp", 112),
];

pub static RULE: Kind = Kind {
    singular: "security_group_rule",
    plural: "security_group_rules",
    extension: Some(Extension::SecurityGroup),
    not_found: ("SecurityGroupRuleNotFound", "Security group rule {id} does not exist"),
    fields: &[
        ("security_group_id", Text(""), Required),
        ("direction", Text(""), Required),
        ("ethertype", Text("IPv4"), Create),
        ("protocol", OptionalText, Create),
        ("port_range_min", OptionalNumber, Create),
        ("port_range_max", OptionalNumber, Create),
        ("remote_ip_prefix", OptionalText, Create),
        ("remote_group_id", OptionalText, Create),
        ("remote_address_group_id", OptionalText, Create),
        ("description", Text(""), Create),
        ("normalized_cidr", OptionalText, Read),
        ("belongs_to_default_sg", Flag(false), Read),
    ],
    admit,
    release: |neutron, rule| {
        neutron.revise(&SECURITY_GROUP, rule.text("security_group_id"), json!({}));
        Ok(())
    },
    complete: |_, rule| rule.unset("tags"),
};

fn admit(neutron: &mut Neutron, change: &Change, rule: &mut Value) -> Result<()> {
    if !["ingress", "egress"].contains(&rule.text("direction")) {
        return Err(invalid("direction", format!("{} is not in ['ingress', 'egress']", rule["direction"])));
    }
    let Some(ethertype) = ["IPv4", "IPv6"].into_iter().find(|known| known.eq_ignore_ascii_case(rule.text("ethertype")))
    else {
        return Err(invalid("ethertype", format!("{} is not in ['IPv4', 'IPv6']", rule["ethertype"])));
    };
    rule.set("ethertype", ethertype);
    respell_protocol(rule)?;
    respell_ports(rule)?;
    respell_prefix(rule)?;

    let caller = change.actor.caller;
    if let Some(remote) = rule.given("remote_group_id") {
        neutron.find(&SECURITY_GROUP, caller, remote)?;
    }
    let group = neutron.find(&SECURITY_GROUP, caller, rule.text("security_group_id"))?;
    rule.set("belongs_to_default_sg", group["name"] == "default");
    let is_twin = |other: &&Value| other["id"] != rule["id"] && meaning(other) == meaning(rule);
    if let Some(twin) = neutron.table(&RULE).with("security_group_id", group.text("id")).find(is_twin) {
        refuse!(409, SecurityGroupRuleExists, "Security group rule already exists. Rule id is {}.", twin.text("id"));
    }
    neutron.revise(&SECURITY_GROUP, rule.text("security_group_id"), json!({}));
    Ok(())
}

/// What two rules share when Neutron calls them duplicates. Prefixes that differ in their host bits are not.
fn meaning(rule: &Value) -> impl PartialEq {
    let prefix = rule.given("remote_ip_prefix").filter(|prefix| !["0.0.0.0/0", "::/0"].contains(prefix));
    let fields = ["direction", "ethertype", "port_range_min", "port_range_max", "remote_group_id"];
    (fields.map(|field| &rule[field]), protocol_number(rule.text("protocol")), prefix)
}

fn protocol_number(protocol: &str) -> Option<u8> {
    PROTOCOLS.iter().find(|(name, _)| *name == protocol).map(|(_, number)| *number).or_else(|| protocol.parse().ok())
}

fn respell_protocol(rule: &mut Value) -> Result<()> {
    let protocol = rule.text("protocol").to_lowercase();
    let is_v6 = rule["ethertype"] == "IPv6";
    let spelling = match protocol_number(&protocol) {
        None if ["", "any"].contains(&protocol.as_str()) => None,
        None => {
            refuse!(400, SecurityGroupRuleInvalidProtocol, "Security group rule protocol {protocol} not supported.")
        }
        Some(number) if !is_v6 && IPV6_ONLY.contains(&number) => {
            refuse!(400, SecurityGroupEthertypeConflictWithProtocol, "Invalid ethertype IPv4 for protocol {protocol}.")
        }
        Some(ICMP | ICMP_V6) if is_v6 => Some(if protocol.starts_with('i') { "ipv6-icmp" } else { "58" }),
        Some(_) => Some(protocol.as_str()),
    };
    rule.set("protocol", spelling);
    Ok(())
}

fn respell_ports(rule: &mut Value) -> Result<()> {
    let range = (rule.number("port_range_min"), rule.number("port_range_max"));
    match (protocol_number(rule.text("protocol")), range) {
        (_, (None, None)) => {}
        (_, (Some(port @ 65536..), _) | (_, Some(port @ 65536..))) => {
            refuse!(400, SecurityGroupInvalidPortValue, "Invalid value for port {port}")
        }
        (_, (Some(1), Some(65535))) => rule.merge(json!({"port_range_min": null, "port_range_max": null})),
        (None, _) => {
            refuse!(400, SecurityGroupProtocolRequiredWithPorts, "Must also specify protocol if port range is given.")
        }
        (Some(ICMP | ICMP_V6), (Some(value @ 256..), _) | (_, Some(value @ 256..))) => {
            refuse!(
                400,
                SecurityGroupInvalidIcmpValue,
                "Invalid value for ICMP type or code {value}. It must be 0 to 255."
            )
        }
        (Some(ICMP | ICMP_V6), (None, Some(code))) => {
            refuse!(
                400,
                SecurityGroupMissingIcmpType,
                "ICMP code (port-range-max) {code} is provided but ICMP type (port-range-min) is missing."
            )
        }
        (Some(ICMP | ICMP_V6), _) => {}
        (Some(number), _) if !WITH_PORTS.contains(&number) => {
            refuse!(400, SecurityGroupInvalidProtocolForPort, "Ports cannot be specified for protocol {number}.")
        }
        (_, (Some(0), _) | (_, Some(0))) => refuse!(400, SecurityGroupInvalidPortValue, "Invalid value for port 0"),
        (_, (Some(min), Some(max))) if min <= max => {}
        _ => {
            refuse!(
                400,
                SecurityGroupInvalidPortRange,
                "For TCP/UDP protocols, port_range_min must be <= port_range_max"
            )
        }
    }
    Ok(())
}

fn respell_prefix(rule: &mut Value) -> Result<()> {
    let Some(prefix) = rule.given("remote_ip_prefix") else { return Ok(()) };
    let cidr = parse_cidr("remote_ip_prefix", prefix)?;
    if rule.given("remote_group_id").is_some() {
        refuse!(
            400,
            SecurityGroupMultipleRemoteEntites,
            "Only one of remote_ip_prefix or remote_group_id or remote_address_group_id may be provided."
        );
    }
    if cidr.addr().is_ipv6() != (rule["ethertype"] == "IPv6") {
        refuse!(
            400,
            SecurityGroupRuleParameterConflict,
            "Conflicting value ethertype {} for CIDR {prefix}",
            rule.text("ethertype")
        );
    }
    rule.merge(json!({"remote_ip_prefix": cidr, "normalized_cidr": cidr.trunc()}));
    Ok(())
}
