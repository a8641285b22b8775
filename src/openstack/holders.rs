//! Names what holds an object that the cloud would not let go.

use std::time::Duration;

use super::{Api, Id, Kind, Query, address::Address, port::Port, router::Router};
use crate::error::{Error, ErrorKind, Result};

const LOOK_TIME: Duration = Duration::from_secs(20);
const MOST_NAMED: usize = 20;
/// Neutron removes these ports by itself.
const HOUSEKEEPERS: [&str; 3] = ["network:dhcp", "network:distributed", "network:router_gateway"];

/// The list is a courtesy, so a failure to get it leaves the error as it is.
pub(super) fn held_by(error: Error, holders: Result<Vec<String>>) -> Error {
    let holders = holders.unwrap_or_default();
    if holders.is_empty() {
        return error;
    }
    let mut lines: Vec<_> = holders.iter().take(MOST_NAMED).map(|holder| format!("  {holder}")).collect();
    lines.extend((holders.len() > MOST_NAMED).then(|| format!("  and {} more", holders.len() - MOST_NAMED)));
    error.note(format!("It is held by:\n\n{}", lines.join("\n"))).note(
        "Terraform destroys a resource before it updates those that used it. If this apply also takes it off \
         them, apply that change first, and remove the resource afterwards.",
    )
}

/// Whether the repeats for one of these codes ran out.
pub(super) fn outlasted(error: &Error, codes: &[&str]) -> bool {
    error.kind == ErrorKind::TimedOut || error.code().is_some_and(|code| codes.contains(&code))
}

fn describe(port: &Port) -> String {
    let name = port.name().filter(|name| !name.is_empty()).map(|name| format!("{name:?}"));
    let device = match port.server_id() {
        Some(server) => Some(server.labelled()),
        None => (!port.device_id.is_empty()).then(|| format!("{} {}", port.device_owner, port.device_id)),
    };
    let facts: Vec<_> = name.into_iter().chain(port.ips().map(|ip| ip.to_string())).chain(device).collect();
    format!("{} ({})", port.id().labelled(), facts.join(", "))
}

impl Api<'_> {
    /// Time of its own for explaining a failure, since the operation may have used up its deadline.
    pub(super) fn afterwards(&self) -> Api<'_> {
        self.cloud.operation(LOOK_TIME, None)
    }

    /// Repeats a delete while ports are on their way out, and then names those of `query` that `holds` accepts.
    pub(super) async fn delete_unless_held<K: Kind>(
        &self,
        id: &Id<K>,
        in_use: &'static [&'static str],
        query: Query,
        holds: impl Fn(&Port) -> bool,
    ) -> Result<()> {
        let error = match self.delete(id, in_use).await {
            Err(error) if outlasted(&error, in_use) => error,
            outcome => return outcome,
        };
        let ports = self.afterwards().list::<Port>(query).await;
        let is_holder = |port: &&Port| holds(port) && !HOUSEKEEPERS.contains(&port.device_owner.as_str());
        Err(held_by(error, ports.map(|ports| ports.iter().filter(is_holder).map(describe).collect())))
    }

    /// The public addresses that lead through a router to a private IP that `leads_to` accepts.
    pub(super) async fn addresses_through(
        &self,
        router: &Id<Router>,
        leads_to: impl Fn(&str) -> bool,
    ) -> Result<Vec<String>> {
        let addresses: Vec<Address> = self.list(vec![("router_id", router.to_string())]).await?;
        let named = addresses.iter().filter_map(|address| {
            let private_ip = address.fixed_ip_address.as_deref().filter(|ip| leads_to(ip))?;
            Some(format!("{} ({}, which leads to {private_ip})", address.id().labelled(), address.ip))
        });
        Ok(named.collect())
    }
}
