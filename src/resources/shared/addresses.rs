//! Where public addresses come from, and how they move between ports.

use std::time::Duration;

use crate::{
    Locked,
    engine::Value,
    error::{Error, ErrorKind, Result},
    ledger::LISTING_LAG,
    lifecycle::{Displaced, Operation},
    openstack::{
        Id, Kind,
        neutron::{Address, Network, Port},
        nova::Server,
    },
    wait::Wait,
};

/// How long a displaced address waits for a route to its port.
const RETURN_TIME: Duration = Duration::from_secs(20);

/// The named external network, or else the default one.
pub async fn external_network(op: &Operation<'_>, text: &Value<String>) -> Result<Id<Network>> {
    let network = match text.as_ref_option() {
        Some(text) => op.networks().resolve(text).await,
        None => op.networks().default_external_network().await,
    };
    if network.as_ref().map_or_else(|error| error.kind == ErrorKind::NoSuchName, |network| !network.external) {
        op.require_extension("router", "A public address").await?;
    }
    let network = network?;
    if !network.external {
        let name = network.standard.name.unwrap_or_default();
        return Err(Error::invalid(format!(
            "Network {name:?} is not an external network, so it has no public addresses."
        )));
    }
    Ok(network.standard.id)
}

pub async fn check_external_network(op: &Operation<'_>, text: &Value<String>) -> Result<()> {
    if text.is_unknown() { Ok(()) } else { external_network(op, text).await.map(drop) }
}

/// The address that has this IP or id.
pub async fn existing_address(op: &Operation<'_>, text: &str) -> Result<Address> {
    op.addresses().find_by_ip_or_id(text).await?.ok_or_else(|| no_address(text))
}

/// The same during an apply. Only a listing finds an address by its IP, and a listing may lag behind the create.
pub async fn address_that_may_be_new(op: &Operation<'_>, text: &str) -> Result<Address> {
    let wait = Wait::on(format!("address {text:?}"), &op.deadline, || op.addresses().find_by_ip_or_id(text));
    wait.until_listed(LISTING_LAG.unsigned_abs()).await?.ok_or_else(|| no_address(text))
}

fn no_address(text: &str) -> Error {
    Error::new(ErrorKind::NoSuchName, format!("There is no address {text:?} in this project."))
}

/// Attaches, moves or detaches. Addresses that trade places would wait for each other, so the last one to set out
/// lets go of its port first.
pub async fn point(op: &Operation<'_>, mut address: Address, port: Option<&Port>) -> Result<Address> {
    op.run.displaced.locked().retain(|each| each.address != *address.id());
    if let Some(target) = port.filter(|port| address.port_id.as_ref().is_some_and(|held| held != port.id())) {
        op.run.moving.locked().insert(address.id().clone());
        let in_the_way = op.addresses().on_port(target.id()).await?;
        if in_the_way.iter().any(|other| op.run.moving.locked().contains(other.id())) {
            address = op.addresses().point(address, None).await?;
            op.run.note_release();
        }
    }
    op.addresses().point(address, port).await
}

/// Notes the addresses of a server's first interface, before a detach deletes that port.
pub async fn displace_from(op: &Operation<'_>, server: &Server, port: &Port) -> Result<()> {
    if !server.has_made(port) || server.first_port().is_some_and(|first| first != *port.id()) {
        return Ok(());
    }
    let addresses = op.addresses().on_port(port.id()).await?;
    let displaced = addresses.iter().map(|address| Displaced { address: address.id().clone(), port: port.clone() });
    op.run.displaced.locked().extend(displaced);
    Ok(())
}

/// Attaches each address that this run has displaced, and that `target` has a port for.
pub async fn bring_back(op: &Operation<'_>, target: impl Fn(&Port) -> Option<Port>) -> Result<()> {
    let displaced = op.run.displaced.locked().clone();
    for (id, port) in displaced.iter().filter_map(|each| Some((&each.address, target(&each.port)?))) {
        let Some(address) = op.addresses().get(id).await?.filter(|address| address.port_id.is_none()) else { continue };
        let ip = address.ip.clone();
        match op.within(RETURN_TIME).addresses().point(address, Some(&port)).await {
            Ok(_) => op.run.displaced.locked().retain(|each| each.address != *id),
            Err(error) => op.warn(format!("Address {ip} is left unattached"), error.message),
        }
    }
    Ok(())
}
