//! The `networks` argument: its rules and its plan.

use std::net::IpAddr;

use super::{
    interfaces::{entry, fixed_ip, network_ids},
    model::{Interface, Nic, ServerModel, ServerState},
};
use crate::{
    Locked,
    engine::{Change, Value},
    error::{Error, Result},
    lifecycle::Operation,
};

pub fn validate(config: &ServerModel) -> Result<()> {
    if config.public_address.contains(&true) && config.networks.iter().any(Vec::is_empty) {
        return Err(
            Error::invalid("A public address needs an interface, and `networks` is empty.").at("public_address")
        );
    }
    for (index, nic) in config.nics().iter().enumerate() {
        if nic.network.is_null() && nic.port.is_null() {
            return Err(Error::invalid("Each entry of `networks` needs a `network` or a `port`.").at_path(entry(index)));
        }
        if (nic.port.is_value() || nic.fixed_ip.is_value())
            && !nic.network.is_unknown()
            && config.nics().iter().take(index).any(|earlier| earlier == nic)
        {
            return Err(Error::invalid("This port or IP is in `networks` twice.").at_path(entry(index)));
        }
    }
    Ok(())
}

/// With `networks` left out, the server has exactly one interface, with the default settings.
pub fn plan(change: &mut Change<ServerState>) {
    let planned = &mut change.planned.model;
    let Some(nics) = planned.networks.as_ref_option().filter(|_| change.config.model.networks.is_null()) else {
        return;
    };
    let first = nics.first().map(|first| Nic {
        admin_state_up: Value::Null,
        allowed_address_pairs: Value::Null,
        ..first.clone()
    });
    if nics.len() != 1 {
        (planned.interfaces, planned.private_ip, planned.security_group_ids) =
            (Value::Unknown, Value::Unknown, Value::Unknown);
    }
    planned.networks = first.map_or(Value::Unknown, |first| vec![first].into());
}

/// Keeps the IPs known where an entry still means the port that it has, lest what is built on them be replaced.
pub async fn keep_what_stays(op: &Operation<'_>, change: &mut Change<ServerState>) -> Result<()> {
    let planned = &mut change.planned.model;
    let Some(prior) = change.prior.as_ref().map(|prior| &prior.model) else { return Ok(()) };
    let (Value::Value(held), Value::Unknown) = (&prior.interfaces, &planned.interfaces) else { return Ok(()) };
    let (wanted, networks) = (planned.nics().to_vec(), network_ids(op, planned.nics(), prior).await?);
    let has_ip = |interface: &Interface, ip: IpAddr| interface.ips.iter().flatten().any(|held| *held == ip.to_string());
    let stays = |((nic, before), interface): ((&Nic, &Nic), &Interface)| match (&nic.network, &nic.port) {
        (Value::Null, Value::Value(_)) => nic.port == interface.port_id,
        (Value::Value(text), Value::Null) => {
            before.port.is_null()
                && networks.get(text) == interface.network_id.as_ref_option()
                && (nic.fixed_ip.is_null() || fixed_ip(nic).is_some_and(|ip| has_ip(interface, ip)))
        }
        _ => false,
    };
    let staying = wanted.iter().zip(prior.nics()).zip(held).take_while(|entry| stays(*entry)).count();
    let might_take = |first: &Interface, nic: &Nic| {
        nic.port.is_unknown()
            || nic.fixed_ip.is_unknown()
            || nic.port == first.port_id
            || fixed_ip(nic).is_some_and(|ip| has_ip(first, ip))
    };
    let all_stay = staying == wanted.len() && staying > 0;
    if staying > 0 && held.first().is_some_and(|first| !wanted.iter().skip(1).any(|nic| might_take(first, nic))) {
        let asked = wanted.first().and_then(fixed_ip).map(|ip| ip.to_string());
        let was_asked = prior.nics().first().is_some_and(|nic| nic.fixed_ip.is_value());
        // Without its `fixed_ip`, a port that has several may show another.
        let is_open =
            asked.is_none() && was_asked && held.first().is_some_and(|first| first.ips.iter().flatten().count() > 1);
        let private_ip = if is_open { Value::Unknown } else { asked.map_or(prior.private_ip.clone(), Value::Value) };
        planned.private_ip = private_ip;
    }
    if all_stay {
        planned.interfaces = Vec::from_iter(held.iter().take(staying).cloned()).into();
    }
    Ok(())
}

/// It stays known for as long as the first interface stays.
pub fn plan_ipv6(change: &mut Change<ServerState>) {
    let planned = &mut change.planned.model;
    planned.private_ipv6 = match &change.prior {
        Some(prior) if !planned.private_ip.is_unknown() => prior.model.first_ipv6(),
        _ => Value::Unknown,
    };
}

/// A subnet that this run replaces takes the server's interface with it, and the update attaches a new one.
pub fn expect_renumbering(op: &Operation<'_>, change: &mut Change<ServerState>) {
    let held = change.prior.iter().flat_map(|prior| prior.model.interfaces.iter().flatten());
    if held.flat_map(|interface| &interface.network_id).any(|network| op.run.renumbered.locked().contains(network)) {
        (change.planned.model.interfaces, change.planned.model.private_ip) = (Value::Unknown, Value::Unknown);
    }
}
