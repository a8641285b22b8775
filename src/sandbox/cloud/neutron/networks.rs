//! Networks.

use serde_json::Value;

use super::kind::Access::{Admin, Create, Read, Write};
use super::kind::Shape::{Flag, List, OptionalNumber, OptionalText, Text};
use super::kind::{Change, Kind};
use super::{Neutron, PORT, SUBNET};
use crate::sandbox::cloud::refusal::{Result, refuse};
use crate::sandbox::json::Object;

const LARGEST_MTU: u64 = 1500;

pub static NETWORK: Kind = Kind {
    singular: "network",
    plural: "networks",
    extension: None,
    not_found: ("NetworkNotFound", "Network {id} could not be found."),
    fields: &[
        ("name", Text(""), Write),
        ("admin_state_up", Flag(true), Write),
        ("mtu", OptionalNumber, Write),
        ("port_security_enabled", Flag(true), Write),
        ("dns_domain", Text(""), Write),
        ("shared", Flag(false), Admin),
        ("router:external", Flag(false), Admin),
        ("is_default", Flag(false), Admin),
        ("provider:network_type", OptionalText, Admin),
        ("provider:physical_network", OptionalText, Admin),
        ("provider:segmentation_id", OptionalNumber, Admin),
        ("availability_zone_hints", List, Create),
        ("availability_zones", List, Read),
        ("ipv4_address_scope", OptionalText, Read),
        ("ipv6_address_scope", OptionalText, Read),
        ("status", Text("ACTIVE"), Read),
    ],
    admit,
    release,
    complete: |neutron, network| network.set("subnets", neutron.ids(&SUBNET, "network_id", network.text("id"))),
};

fn admit(_: &mut Neutron, _: &Change, network: &mut Value) -> Result<()> {
    let mtu = network.number("mtu").filter(|mtu| *mtu > 0).unwrap_or(LARGEST_MTU);
    if mtu > LARGEST_MTU {
        refuse!(400, InvalidInput, "Invalid input for operation: Requested MTU is too big, maximum is {LARGEST_MTU}.");
    }
    network.set("mtu", mtu);
    Ok(())
}

fn release(neutron: &mut Neutron, network: &Value) -> Result<()> {
    let id = network.text("id");
    let ports = neutron.ids(&PORT, "network_id", id).join(",");
    if !ports.is_empty() {
        refuse!(
            409,
            NetworkInUse,
            "Unable to complete operation on network {id}. There are one or more ports still in use on the network, \
             id for these ports is: {ports}."
        );
    }
    neutron.remove_all(&SUBNET, "network_id", id);
    Ok(())
}
