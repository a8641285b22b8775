//! Takes a subnet that is being deleted off the ports that Steady made.

use std::time::Duration;

use serde_json::json;

use crate::{
    engine::Removal,
    error::Result,
    lifecycle::{Operation, PlannedAction},
    openstack::{
        Id, Kind,
        neutron::{Network, Port, Subnet, port::is_slaac_address},
    },
    resources::shared::{
        addresses::displace_from,
        holders::{Holders, OwnPort, describe, holding_ports, is_steadys, warn_of_taking_off},
    },
};

/// Terraform starts the create of a new network at about the same time as the delete of an old one.
const START_TIME: Duration = Duration::from_secs(1);

/// The `steady_port`s on the subnet that this plan changes, or that it keeps and no machine uses.
pub async fn ports_in_state(op: &Operation<'_>, id: &Id<Subnet>, network: &Id<Network>) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    for port in op.ports().list(vec![("network_id", network.to_string())]).await? {
        if port.is_on(id) && is_steadys(op, &port) {
            let action = op.deadline.bound(op.run.final_planned_action(port.id())).await?;
            let can_do_without = action == Some(PlannedAction::Changes)
                || (action == Some(PlannedAction::Stays) && port.device_id.is_empty());
            ids.extend(can_do_without.then(|| port.id().to_string()));
        }
    }
    Ok(ids)
}

pub async fn free(op: &Operation<'_>, id: &Id<Subnet>, network: &Id<Network>) -> Result<Holders> {
    // Neutron takes an address that it gave by SLAAC away by itself.
    let holds = |port: &Port| {
        port.fixed_ips
            .iter()
            .any(|fixed| fixed.subnet_id == *id && !is_slaac_address(fixed.ip_address, &port.mac_address))
    };
    let (own, mut holders) = holding_ports(op, vec![("network_id", network.to_string())], holds).await?;
    let mut cut_off = Vec::new();
    for each in &own {
        let is_planned =
            matches!(&op.removal, Some(Removal::Dropped(users)) if users.iter().any(|user| each.port.id().is(user)));
        if !is_planned && !can_do_without(op, each, id).await? {
            cut_off.push(each);
        }
    }
    // Cutting a machine off needs a sign that this apply gives it another place, and is not some other workspace's.
    if !cut_off.is_empty() && op.removal != Some(Removal::Replaced) {
        op.deadline.sleep(START_TIME).await?;
        cut_off.retain(|each| match each.server {
            Some(_) => !op.run.creates(&["steady_network"]),
            None => !op.run.creates(&["steady_subnet"]),
        });
        holders.staying.extend(cut_off.iter().map(|each| describe(&each.port)));
    }
    for OwnPort { port, server } in own.iter().filter(|_| holders.staying.is_empty()) {
        let others = Vec::from_iter(port.fixed_ips.iter().filter(|fixed| fixed.subnet_id != *id));
        let freed = match server.as_ref().filter(|_| others.is_empty()) {
            Some(server) => {
                let _turn = op.deadline.bound(op.run.turn(&server.id)).await?;
                displace_from(op, server, port).await?;
                op.servers().detach_port(op.ports(), &server.id, port).await
            }
            None => drop_ips(op, port.id(), id).await,
        };
        // This run may be deleting it at the same moment.
        if freed.is_ok() || op.ports().get(port.id()).await?.is_some() {
            freed?;
            warn_of_taking_off(op, &id.labelled(), &describe(port));
        }
    }
    Ok(holders)
}

async fn drop_ips(op: &Operation<'_>, port: &Id<Port>, subnet: &Id<Subnet>) -> Result<()> {
    let _turn = op.deadline.bound(op.run.turn(port)).await?;
    let mut ips = op.ports().existing(port).await?.fixed_ips;
    ips.retain(|fixed| fixed.subnet_id != *subnet);
    op.ports().update(port, json!({ "fixed_ips": ips }), |port| !port.is_on(subnet)).await.map(drop)
}

/// Whether the port keeps another IP, or its server another interface.
async fn can_do_without(op: &Operation<'_>, OwnPort { port, server }: &OwnPort, subnet: &Id<Subnet>) -> Result<bool> {
    let has_other_ips = port.fixed_ips.iter().any(|fixed| fixed.subnet_id != *subnet);
    let Some(server) = server.as_ref().filter(|_| !has_other_ips) else { return Ok(has_other_ips) };
    let others = op.ports().of_device(&server.id, &[]).await?;
    Ok(others.iter().any(|other| !other.is_on(subnet)))
}
