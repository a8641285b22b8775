//! Load balancers, and the Neutron port that holds each one's virtual IP.

use std::collections::HashSet;
use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::{Value, json};

use super::kind::Access::{Create, Required, Write};
use super::kind::Shape::{Id, Ip, List, Record, Text};
use super::kind::{Kind, TEXT, invalid};
use super::offers::{FLAVORS, PROVIDER};
use super::tree::{Node, Tree};
use super::{authorize, worker};
use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::neutron::{NETWORK, PORT, SECURITY_GROUP, SUBNET};
use crate::sandbox::cloud::refusal::{Refusal, Result, refuse};
use crate::sandbox::cloud::region::{Region, ZONE};
use crate::sandbox::json::Object;

pub static BALANCER: Kind = Kind {
    singular: "loadbalancer",
    plural: "loadbalancers",
    title: "Load Balancer",
    quota: "loadbalancer",
    parent: None,
    fields: &[
        ("name", TEXT, Write),
        ("description", TEXT, Write),
        ("vip_address", Ip, Create),
        ("vip_port_id", Id, Create),
        ("vip_subnet_id", Id, Create),
        ("vip_network_id", Id, Create),
        ("vip_qos_policy_id", Id, Write),
        ("vip_sg_ids", List(&Id), Write),
        ("additional_vips", List(&Record(&[("subnet_id", Id, Required), ("ip_address", Ip, Create)])), Create),
        ("provider", Text(64), Create),
        ("flavor_id", Id, Create),
        ("availability_zone", TEXT, Create),
    ],
    defaults: || {
        json!({
            "name": "", "description": "", "vip_sg_ids": [], "additional_vips": [], "provider": PROVIDER,
            "vip_vnic_type": "normal",
        })
    },
    admit: |change, _| check_port_settings(change.region, change.call, change.given),
    place: |_, _, _| Ok(()),
};

/// Returns the new load balancer's id.
pub fn create(region: &mut Region, call: &Call) -> Result<String> {
    let given = BALANCER.accept(&call.body(BALANCER.singular)?, true)?;
    let project = given.given("project_id").or(given.given("tenant_id")).unwrap_or(call.caller().project);
    authorize(call.caller(), project)?;
    let mut row = BALANCER.blank(project, region.now, &given);
    let subnet = vip_subnet(region, call, &row)?;
    row.merge(json!({"vip_subnet_id": subnet["id"], "vip_network_id": subnet["network_id"]}));
    check_additional_vips(region, call, &row)?;
    check_port_settings(region, call, &row)?;
    check_offers(&row)?;
    region.octavia.check_quota(&BALANCER, call.settings(), project, 1)?;

    let owns_port = row["vip_port_id"].is_null();
    if owns_port {
        row.set("vip_port_id", create_port(region, call, &row)?);
    }
    record_addresses(region.neutron.find(&PORT, call.caller(), row.text("vip_port_id"))?, &mut row);
    let id = row.text("id").to_owned();
    worker::start(region, call, Tree { nodes: vec![Node { kind: &BALANCER, parent: String::new(), row }], owns_port });
    Ok(id)
}

/// Neutron's 404 is the request's fault.
pub fn not_found(title: &str, id: &str) -> Refusal {
    Refusal::new(400, format!("{title} {id} not found."))
}

pub fn find_subnet<'a>(region: &'a Region, call: &Call, id: &str) -> Result<&'a Value> {
    region.neutron.find(&SUBNET, call.caller(), id).map_err(|_| not_found("Subnet", id))
}

fn vip_subnet<'a>(region: &'a Region, call: &Call, row: &Value) -> Result<&'a Value> {
    let (named, address) = (row.given("vip_subnet_id"), row.text("vip_address").parse::<IpAddr>().ok());
    if let Some(id) = row.given("vip_port_id") {
        let port = region.neutron.find(&PORT, call.caller(), id).map_err(|_| not_found("Port", id))?;
        return find_subnet(region, call, subnet_of_port(port, named, address)?);
    }
    let Some(network) = row.given("vip_network_id") else {
        let id =
            named.ok_or_else(|| invalid("VIP must contain one of: vip_port_id, vip_network_id, vip_subnet_id."))?;
        return find_subnet(region, call, id);
    };
    region.neutron.find(&NETWORK, call.caller(), network).map_err(|_| not_found("Network", network))?;
    let mut subnets = region.neutron.table(&SUBNET).with("network_id", network);
    match (named, address) {
        (Some(id), _) => subnets.find(|subnet| subnet["id"] == id).ok_or_else(|| not_found("Subnet", id)),
        (None, Some(ip)) => subnets
            .find(|subnet| subnet.text("cidr").parse::<IpNet>().is_ok_and(|cidr| cidr.contains(&ip)))
            .ok_or_else(|| invalid("Supplied network does not contain a subnet for VIP address specified.")),
        (None, None) => subnets
            .min_by_key(|subnet| subnet.number("ip_version"))
            .ok_or_else(|| invalid("Supplied network does not contain a subnet.")),
    }
}

fn subnet_of_port<'a>(port: &'a Value, subnet: Option<&str>, address: Option<IpAddr>) -> Result<&'a str> {
    if let Some(device) = port.given("device_id") {
        return Err(invalid(format!("Port {} is already used by device {device} ", port.text("id"))));
    }
    let ips = port.list("fixed_ips");
    let found = match (subnet, address) {
        (Some(id), _) => ips
            .iter()
            .find(|ip| ip["subnet_id"] == id)
            .ok_or("No VIP address found on the specified VIP port within the specified subnet."),
        (None, Some(address)) => ips
            .iter()
            .find(|ip| ip["ip_address"] == address.to_string())
            .ok_or("Specified VIP address not found on the specified VIP port."),
        (None, None) => ips
            .first()
            .filter(|_| ips.len() == 1)
            .ok_or("VIP port's subnet could not be determined. Please specify either a VIP subnet or address."),
    };
    found.map(|ip| ip.text("subnet_id")).map_err(invalid)
}

fn check_additional_vips(region: &Region, call: &Call, row: &Value) -> Result<()> {
    let mut used = HashSet::from([row.text("vip_subnet_id")]);
    for id in row.list("additional_vips").iter().map(|vip| vip.text("subnet_id")) {
        if !used.insert(id) {
            return Err(invalid("Duplicate VIP subnet(s) specified. Only one IP can be bound per subnet."));
        }
        if find_subnet(region, call, id)?["network_id"] != row["vip_network_id"] {
            return Err(invalid("All VIP subnets must belong to the same network."));
        }
    }
    Ok(())
}

fn check_port_settings(region: &Region, call: &Call, given: &Value) -> Result<()> {
    // The sandbox's Neutron has no QoS policies.
    if let Some(id) = given.given("vip_qos_policy_id") {
        return Err(not_found("qos_policy", id));
    }
    let is_missing = |id: &&str| region.neutron.find(&SECURITY_GROUP, call.caller(), id).is_err();
    given.strings("vip_sg_ids").find(is_missing).map_or(Ok(()), |id| Err(not_found("Security Group", id)))
}

fn check_offers(row: &Value) -> Result<()> {
    if row.given("flavor_id").is_some_and(|id| FLAVORS.iter().all(|flavor| flavor.0 != id)) {
        return Err(invalid("Invalid flavor_id."));
    }
    if row["availability_zone"].as_str().is_some_and(|zone| zone != ZONE) {
        return Err(invalid("Invalid availability zone."));
    }
    if row["provider"] != PROVIDER {
        refuse!(400, "Provider '{}' is not enabled.", row.text("provider"));
    }
    Ok(())
}

fn create_port(region: &mut Region, call: &Call, row: &Value) -> Result<String> {
    let (id, network) = (row.text("id"), row.text("vip_network_id"));
    let mut ips = vec![json!({"subnet_id": row["vip_subnet_id"], "ip_address": row["vip_address"]})];
    ips.extend_from_slice(row.list("additional_vips"));
    let mut port = json!({
        "name": format!("octavia-lb-{id}"), "network_id": network, "admin_state_up": false, "fixed_ips": ips,
        "device_id": format!("lb-{id}"), "device_owner": "Octavia", "project_id": row["project_id"],
    });
    if !row.list("vip_sg_ids").is_empty() {
        port.set("security_groups", row["vip_sg_ids"].clone());
    }
    region.neutron.create(&PORT, &call.actor, &port).map_err(|refusal| match refusal.status {
        // An address in use is Octavia's 500, although nothing was made.
        409 => Refusal::new(500, format!("Error creating neutron port on network {network} due to {refusal}.")),
        _ => refusal,
    })
}

fn record_addresses(port: &Value, row: &mut Value) {
    let on = |subnet: &Value| port.list("fixed_ips").iter().find(|ip| ip["subnet_id"] == *subnet);
    let address = |subnet: &Value| on(subnet).map(|ip| ip["ip_address"].clone());
    let completed = |vip: &Value| json!({"subnet_id": vip["subnet_id"], "ip_address": address(&vip["subnet_id"]), "port_id": port["id"]});
    row.set("additional_vips", row.list("additional_vips").iter().map(completed).collect::<Value>());
    row.set("vip_address", address(&row["vip_subnet_id"]));
}
