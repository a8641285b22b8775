//! Frees an object that is being deleted, or names what holds it.
//!
//! Terraform destroys a resource before it updates those that used it, and does not tell a provider of the updates to
//! come. So Steady takes the object off whatever it made itself, provided that nothing else holds the object too.
//! A whole destroy has no updates to come: there a holder is being deleted too, or belongs to another workspace.

use std::{sync::Mutex, time::Duration};

use tokio::time::Instant;

use crate::{
    Locked,
    client::Occupancy,
    error::{Error, Result},
    lifecycle::Operation,
    openstack::{
        Call, Id, Kind, Query, Served,
        neutron::{Address, Port, Router},
        nova::Server,
    },
};

/// How long a holder that is on its way out is waited for.
const LEAVING_TIME: Duration = Duration::from_secs(120);
const MOST_NAMED: usize = 20;
/// Neutron removes these ports by itself.
const HOUSEKEEPERS: [&str; 3] = ["network:dhcp", "network:distributed", "network:router_gateway"];

/// The list is a courtesy, so a failure to get it leaves the error as it is.
pub fn held_by(error: Error, holders: Result<Vec<String>>) -> Error {
    let holders = holders.unwrap_or_default();
    if holders.is_empty() {
        return error;
    }
    error.note(format!("It is held by:\n\n{}", listed(&holders))).note(
        "Take it off them first. If this configuration does that, apply that change by itself, and remove the \
         resource afterwards: Terraform destroys a resource before it updates those that used it.",
    )
}

/// One to a line, indented so that Terraform does not rewrap them.
pub fn listed(holders: &[String]) -> String {
    let mut lines: Vec<_> = holders.iter().take(MOST_NAMED).map(|holder| format!("  {holder}")).collect();
    lines.extend((holders.len() > MOST_NAMED).then(|| format!("  and {} more", holders.len() - MOST_NAMED)));
    lines.join("\n")
}

/// What holds an object.
#[derive(Default)]
pub struct Holders {
    pub staying: Vec<String>,
    pub leaving: Vec<String>,
}

/// Sends a delete, and after each 409 has `free` take the object off its holders or say which of them stay.
pub async fn delete_when_free<K: Served, F>(
    op: &Operation<'_>,
    call: Call<'_>,
    free: impl Fn() -> F + Send + Sync,
) -> Result<()>
where
    F: Future<Output = Result<Holders>> + Send,
{
    let (started, named) = (Instant::now(), Mutex::new(Vec::new()));
    let occupancy = || async {
        let Holders { staying, leaving } = free().await?;
        let may_pass = staying.is_empty() && started.elapsed() < LEAVING_TIME;
        *named.locked() = [staying, leaving].concat();
        Ok(if may_pass { Occupancy::Busy } else { Occupancy::Blocked })
    };
    let sent = op.of::<K>().send_delete(call.busy_if(409, occupancy)).await;
    sent.map_err(|error| held_by(error, Ok(named.locked().clone())))
}

/// Whether Steady made the object for a provider block with this run's `owner`.
pub fn is_steadys(op: &Operation<'_>, object: &impl Kind) -> bool {
    object.stamp().is_some_and(|stamp| stamp.owner.as_deref() == op.owner())
}

/// A port that Steady made: as a `steady_port`, or else as an interface of this server.
pub struct OwnPort {
    pub port: Port,
    pub server: Option<Server>,
}

/// Sorts the ports of `query` that `holds` accepts. Gives Steady's own only if it may take the object off them.
pub async fn holding_ports(
    op: &Operation<'_>,
    query: Query,
    holds: impl Fn(&Port) -> bool,
) -> Result<(Vec<OwnPort>, Holders)> {
    let (mut own, mut holders) = (Vec::new(), Holders::default());
    let mut ports = op.ports().list(query).await?;
    ports.retain(|port| holds(port) && !HOUSEKEEPERS.contains(&port.device_owner.as_str()));
    let session = op.session().await?;
    for port in ports {
        let is_in_project = port.origin().project_id.is_none_or(|project| project == session.project_id);
        let server = match port.server_id().filter(|_| port.stamp().is_none() && is_in_project) {
            Some(id) => Some(op.servers().get(&Id::new(id)).await?.filter(|server| !server.is_being_deleted())),
            None => None,
        };
        match server {
            None if is_steadys(op, &port) && is_in_project => own.push(OwnPort { port, server: None }),
            Some(Some(server)) if is_steadys(op, &server) && server.has_made(&port) => {
                own.push(OwnPort { port, server: Some(server) })
            }
            Some(None) => holders.leaving.push(describe(&port)),
            _ => holders.staying.push(describe(&port)),
        }
    }
    if !holders.staying.is_empty() || op.removal.is_none() {
        holders.leaving.extend(own.drain(..).map(|own| describe(&own.port)));
    }
    Ok((own, holders))
}

/// The same for an object that cannot be taken off a port, so that Steady's own stay too.
pub async fn ports_that_stay(op: &Operation<'_>, query: Query, holds: impl Fn(&Port) -> bool) -> Result<Holders> {
    let (own, mut holders) = holding_ports(op, query, holds).await?;
    holders.staying.extend(own.iter().map(|own| describe(&own.port)));
    Ok(holders)
}

pub fn describe(port: &Port) -> String {
    let name = port.name().filter(|name| !name.is_empty()).map(|name| format!("{name:?}"));
    let device = match port.server_id() {
        Some(server) => Some(format!("server {server}")),
        None => (!port.device_id.is_empty()).then(|| format!("{} {}", port.device_owner, port.device_id)),
    };
    let facts: Vec<_> = name.into_iter().chain(port.ips().map(|ip| ip.to_string())).chain(device).collect();
    format!("{} ({})", port.id().labelled(), facts.join(", "))
}

pub fn describe_address(address: &Address) -> String {
    let private_ip = address.fixed_ip_address.as_deref().unwrap_or_default();
    format!("{} ({}, which leads to {private_ip})", address.id().labelled(), address.ip)
}

/// The public addresses that lead through a router.
pub async fn addresses_through(op: &Operation<'_>, router: &Id<Router>) -> Result<Vec<Address>> {
    let mut addresses = op.addresses().list(vec![("router_id", router.to_string())]).await?;
    addresses.retain(|address| address.port_id.is_some());
    Ok(addresses)
}

pub fn warn_of_taking_off(op: &Operation<'_>, what: &str, holder: &str) {
    op.warn(
        "A resource was still in use when it was deleted",
        format!(
            "Steady took {what} off {holder}, because Terraform destroys a resource before it updates those that \
             used it. If this apply does not go on to update that, its next plan shows what is missing."
        ),
    );
}
