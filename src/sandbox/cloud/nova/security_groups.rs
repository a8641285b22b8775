//! Nova's view of security groups: those of all of a server's ports.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::interfaces::ports;
use super::server::Server;
use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::neutron::{PORT, RULE, SECURITY_GROUP};
use crate::sandbox::cloud::refusal::{Refusal, Result, refuse};
use crate::sandbox::cloud::region::Region;
use crate::sandbox::http::Reply;
use crate::sandbox::json::Object;

/// The id of the group with this id or name.
pub fn find(region: &Region, call: &Call, name: &str) -> Result<String> {
    let groups = region.neutron.table(&SECURITY_GROUP).with("project_id", call.caller().project);
    match groups.filter(|group| group["id"] == name || group["name"] == name).collect::<Vec<_>>().as_slice() {
        [group] => Ok(group.text("id").into()),
        [] => refuse!(400, "Unable to find security_group with name or id '{name}'"),
        _ => refuse!(409, "Multiple security groups found matching '{name}'. Use an ID to be more specific."),
    }
}

/// A group shows once for each port that has it.
pub fn of_ports<'a>(region: &'a Region, ports: &[&'a Value]) -> impl Iterator<Item = &'a Value> {
    let ids = ports.iter().flat_map(|port| port.strings("security_groups"));
    ids.filter_map(|id| region.neutron.table(&SECURITY_GROUP).get(id))
}

pub fn list(region: &Region, server: &Server) -> Reply {
    let ports = ports(region, server, false);
    let groups: BTreeMap<_, _> = of_ports(region, &ports).map(|group| (group.text("id"), group)).collect();
    let views = groups.into_iter().map(|(id, group)| {
        let inbound =
            region.neutron.table(&RULE).with("security_group_id", id).filter(|rule| rule["direction"] == "ingress");
        json!({
            "id": id, "name": group["name"], "description": group["description"], "tenant_id": group["project_id"],
            "rules": inbound.map(|rule| rule_view(region, rule)).collect::<Value>(),
        })
    });
    Reply::wrapped(200, "security_groups", views.collect::<Value>())
}

fn rule_view(region: &Region, rule: &Value) -> Value {
    let remote = region.neutron.table(&SECURITY_GROUP).get(rule.text("remote_group_id"));
    json!({
        "id": rule["id"], "parent_group_id": rule["security_group_id"], "ip_protocol": rule["protocol"],
        "from_port": rule["port_range_min"], "to_port": rule["port_range_max"],
        "group": remote.map_or(json!({}), |group| json!({"name": group["name"], "tenant_id": group["project_id"]})),
        "ip_range": remote.map_or(json!({"cidr": rule["remote_ip_prefix"]}), |_| json!({})),
    })
}

pub fn add(region: &mut Region, server: &Server, call: &Call, name: &str) -> Result<()> {
    let group = find_for_action(region, call, name)?;
    for port in region.neutron.ids(&PORT, "device_id", &server.id) {
        let mut groups = groups_of(region, &port);
        groups.push(group.clone());
        region.neutron.update(&PORT, &call.actor, &port, &json!({"security_groups": groups}))?;
    }
    Ok(())
}

pub fn remove(region: &mut Region, server: &Server, call: &Call, name: &str) -> Result<()> {
    let group = find_for_action(region, call, name)?;
    let mut holders = region.neutron.ids(&PORT, "device_id", &server.id);
    holders.retain(|port| groups_of(region, port).contains(&group));
    if holders.is_empty() {
        refuse!(404, "Security group {name} not associated with the instance {}", server.id);
    }
    for port in holders {
        let mut groups = groups_of(region, &port);
        groups.retain(|own| *own != group);
        region.neutron.update(&PORT, &call.actor, &port, &json!({"security_groups": groups}))?;
    }
    Ok(())
}

fn groups_of(region: &Region, port: &str) -> Vec<String> {
    region
        .neutron
        .table(&PORT)
        .get(port)
        .into_iter()
        .flat_map(|port| port.strings("security_groups"))
        .map(Into::into)
        .collect()
}

fn find_for_action(region: &Region, call: &Call, name: &str) -> Result<String> {
    find(region, call, name).map_err(|refusal| match refusal.status {
        400 => Refusal::new(404, format!("Security group {name} is not found for project {}", call.caller().project)),
        _ => refusal,
    })
}
