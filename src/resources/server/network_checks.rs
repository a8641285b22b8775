//! Finds at plan time what the cloud would refuse of a server's interfaces and public address.

use std::net::IpAddr;

use ipnet::IpNet;

use super::{
    feasibility::is_kept_by,
    interfaces::{entry, fixed_ip},
    model::{Nic, ServerState},
};
use crate::{
    engine::{Change, Value},
    error::{Error, Result},
    lifecycle::{Operation, resolve_at_plan},
    openstack::{
        Id, Kind,
        neutron::{Network, Port},
        nova::Server,
    },
    resources::shared::addresses::check_external_network,
};

/// Carrier-grade NAT, which clouds use like a private range.
const SHARED_RANGE: IpNet = IpNet::new_assert(IpAddr::V4(std::net::Ipv4Addr::new(100, 64, 0, 0)), 10);

pub async fn check(op: &Operation<'_>, change: &Change<ServerState>) -> Result<()> {
    let planned = &change.planned.model;
    let mut checks = Vec::new();
    if change.config.model.networks.is_null() && planned.networks.is_unknown() && !op.networks().is_any_promised() {
        checks.push(op.networks().default_network().await.map(drop).map_err(|error| error.at("networks")));
    }
    for (index, nic) in planned.nics().iter().enumerate() {
        checks.push(match nic.port.as_ref_option() {
            Some(port) => {
                check_port(op, change, port).await.map_err(|error| error.at_path(entry(index).attribute("port")))
            }
            None => check_network(op, change, nic, index).await,
        });
    }
    if planned.public_address.contains(&true) && planned.public_address_id.is_unknown() {
        checks.push(match check_way_out(op, change).await {
            Ok(()) => {
                check_external_network(op, &planned.public_network).await.map_err(|error| error.at("public_network"))
            }
            refused => refused,
        });
    }
    Error::all(checks)
}

async fn check_network(op: &Operation<'_>, change: &Change<ServerState>, nic: &Nic, index: usize) -> Result<()> {
    let held = change.prior.as_ref().map(|prior| prior.model.nics()).unwrap_or_default();
    let is_new = held.iter().all(|old| old.network != nic.network);
    if !is_new
        && (nic.fixed_ip.is_null()
            || held.iter().any(|old| (&old.network, &old.fixed_ip) == (&nic.network, &nic.fixed_ip)))
    {
        return Ok(());
    }
    let blame = |error: Error, key| error.at_path(entry(index).attribute(key));
    let network = match resolve_at_plan::<Network>(op, &nic.network).await {
        Err(error) if is_new => return Err(blame(error, "network")),
        found => found.unwrap_or_default(),
    };
    let Value::Value(network) = network else { return Ok(()) };
    if network.subnets.is_empty() && !op.subnets().is_any_promised() {
        let message = "The network has no subnet, which a server needs. If this run makes one, add it to `depends_on`; \
                       if another provider does, apply that first.";
        return Err(blame(Error::invalid(message), "network"));
    }
    // An operator can allow it, so only a replacement, which has something to lose, is refused.
    if let Some(replaced) = change.replaced_id.as_ref().filter(|_| network.external && !network.shared)
        && op.ports().of_device(replaced, &[]).await?.iter().all(|port| port.network_id != *network.id())
    {
        let message = "The network is external and not shared, so servers cannot join it. `public_address` gives one an IP there.";
        return Err(blame(Error::invalid(message), "network"));
    }
    let Some(ip) = fixed_ip(nic) else { return Ok(()) };
    op.subnets().check_ip_on(&network, ip).await.map_err(|error| blame(error, "fixed_ip"))?;
    if change.replaced_id.is_some()
        && let Some(port) = op.ports().with_ip(network.id(), ip).await?
    {
        let is_kept =
            is_kept_by(op, change, port.server_id().filter(|_| port.stamp().is_none()).unwrap_or(port.id())).await;
        if is_kept {
            return Err(blame(Error::invalid(format!("{ip} is held by {}.", port.id().labelled())), "fixed_ip"));
        }
    }
    Ok(())
}

async fn check_port(op: &Operation<'_>, change: &Change<ServerState>, id: &Id<Port>) -> Result<()> {
    if change.replaced_id.is_none() || op.run.is_changing(id) {
        return Ok(());
    }
    let port = op.ports().existing(id).await?;
    if port.needs_ip() {
        return Err(Error::invalid(format!("Port {id} has no IP, which a server needs.")));
    }
    // The cloud's times are whole seconds. In a tie, a port with a resource of its own came first.
    let came_first =
        |server: &Server| port.standard.created_at == server.created && op.run.planned_action_so_far(id).is_some();
    if change.replaced_id.as_ref() == Some(&port.device_id)
        && let Some(server) = op.servers().get(&Id::new(&port.device_id)).await?
        && server.has_made(&port)
        && !came_first(&server)
    {
        return Err(Error::invalid(format!(
            "Port {id} was made by the server that this replaces, and is deleted with it."
        )));
    }
    if !port.device_id.is_empty() && is_kept_by(op, change, &port.device_id).await {
        return Err(Error::invalid(format!(
            "Port {id} is held by {} {}. Detach it first.",
            port.device_owner, port.device_id
        )));
    }
    Ok(())
}

/// A network that the cloud shares with public IPs on it has no router for a public address to lead through.
async fn check_way_out(op: &Operation<'_>, change: &Change<ServerState>) -> Result<()> {
    let network = match change.planned.model.nics().first() {
        Some(first) => resolve_at_plan::<Network>(op, &first.network).await.ok().and_then(Value::as_option),
        None if change.config.model.networks.is_null() && !op.networks().is_any_promised() => {
            op.networks().default_network().await.ok()
        }
        None => None,
    };
    let project = &op.session().await?.project_id;
    let Some(network) = network.filter(|network| network.origin().project_id.is_some_and(|owner| owner != project))
    else {
        return Ok(());
    };
    let is_private = |ip: IpAddr| matches!(ip, IpAddr::V4(ip) if ip.is_private()) || SHARED_RANGE.contains(&ip);
    // A member cannot see a router of the network's owner, so a private range may have one.
    for id in network.subnets.iter().filter(|_| !network.external) {
        if op
            .subnets()
            .look_up_id(id)
            .await?
            .is_none_or(|subnet| is_private(subnet.cidr.addr()) && subnet.gateway_ip.is_some())
        {
            return Ok(());
        }
    }
    let routers = op.router_interfaces().usable(vec![("network_id", network.id().to_string())]).await?;
    if routers.iter().any(|interface| interface.port.network_id == *network.id()) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "Network {:?} is not this project's, and no router leads out of it. There the server's own IP, `private_ip`, \
         is the public one. Leave `public_address` out.",
        network.name().unwrap_or_default()
    ))
    .at("public_address"))
}
