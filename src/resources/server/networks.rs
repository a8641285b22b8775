//! Pairs the entries of `networks` with the server's ports, which the cloud lists in any order.

use std::{collections::HashMap, net::IpAddr};

use serde_json::json;
use tf_provider::AttributePath;

use super::{
    ServerModel, ServerState,
    model::{Interface, Nic},
};
use crate::{
    engine::{Change, Value},
    error::{Error, ErrorKind, Result},
    lifecycle::{foresee, known},
    openstack::{Api, Id, network::Network, port::Port, server::Server, subnet::Subnet, without_nulls},
    wait::{Progress, Wait},
};

/// One entry of `networks`, and the port behind it.
pub struct Plugged {
    pub nic: Nic,
    pub port: Port,
}

pub struct Requested {
    pub entries: Vec<serde_json::Value>,
    pub all_take_security_groups: bool,
}

fn nics(model: &ServerModel) -> &[Nic] {
    model.networks.as_deref_option().unwrap_or_default()
}

fn entry(index: usize) -> AttributePath {
    AttributePath::new("networks").index(index as i64)
}

pub fn port_ids(model: &ServerModel) -> Vec<Id<Port>> {
    model.interfaces.iter().flatten().filter_map(|interface| interface.port_id.clone().as_option()).collect()
}

pub fn validate(config: &ServerModel) -> Result<()> {
    for (index, nic) in nics(config).iter().enumerate() {
        if nic.network.is_null() && nic.port.is_null() {
            return Err(Error::invalid("Each entry of `networks` needs a `network` or a `port`.").at_path(entry(index)));
        }
        if (nic.port.is_value() || nic.fixed_ip.is_value())
            && !nic.network.is_unknown()
            && nics(config).iter().take(index).any(|earlier| earlier == nic)
        {
            return Err(Error::invalid("This port or IP is in `networks` twice.").at_path(entry(index)));
        }
    }
    Ok(())
}

/// With `networks` left out, the server has exactly one interface.
pub fn plan(change: &mut Change<ServerState>) {
    let planned = &mut change.planned.model;
    if change.config.model.networks.is_null() && planned.networks.as_ref_option().is_some_and(|nics| nics.len() != 1) {
        planned.networks = nics(planned).first().map_or(Value::Unknown, |first| vec![first.clone()].into());
        (planned.interfaces, planned.private_ip, planned.security_group_ids) =
            (Value::Unknown, Value::Unknown, Value::Unknown);
    }
}

/// Keeps the IPs known where an entry still means the port that it has, lest what is built on them be replaced.
pub async fn keep_what_stays(api: &Api<'_>, change: &mut Change<ServerState>) -> Result<()> {
    let planned = &mut change.planned.model;
    let Some(prior) = change.prior.as_ref().map(|prior| &prior.model) else { return Ok(()) };
    let (Value::Value(held), Value::Unknown) = (&prior.interfaces, &planned.interfaces) else { return Ok(()) };
    let (wanted, networks) = (nics(planned), network_ids(api, nics(planned), prior).await?);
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
    let staying = wanted.iter().zip(nics(prior)).zip(held).take_while(|entry| stays(*entry)).count();
    let might_take = |first: &Interface, nic: &Nic| {
        nic.port.is_unknown()
            || nic.fixed_ip.is_unknown()
            || nic.port == first.port_id
            || fixed_ip(nic).is_some_and(|ip| has_ip(first, ip))
    };
    let all_stay = staying == wanted.len() && staying > 0;
    if staying > 0 && held.first().is_some_and(|first| !wanted.iter().skip(1).any(|nic| might_take(first, nic))) {
        planned.private_ip = prior.private_ip.clone();
    }
    if all_stay {
        planned.interfaces = Vec::from_iter(held.iter().take(staying).cloned()).into();
    }
    Ok(())
}

pub async fn check(
    api: &Api<'_>,
    prior: Option<&ServerModel>,
    planned: &ServerModel,
    config: &ServerModel,
) -> Result<()> {
    if config.networks.is_null() && planned.networks.is_unknown() && !api.is_any_promised::<Network>() {
        api.default_network().await.map_err(|error| error.at("networks"))?;
    }
    let is_new = |nic: &Nic| !prior.is_some_and(|prior| nics(prior).iter().any(|old| old.network == nic.network));
    let has_new_ip = |nic: &Nic| nic.fixed_ip.is_value() && !prior.is_some_and(|prior| nics(prior).contains(nic));
    for (index, nic) in nics(planned).iter().enumerate().filter(|(_, nic)| is_new(nic) || has_new_ip(nic)) {
        let network = match foresee::<Network>(api, &nic.network).await {
            Err(error) if is_new(nic) => return Err(error.at_path(entry(index).attribute("network"))),
            found => found.unwrap_or_default(),
        };
        let Value::Value(network) = network else { continue };
        if network.subnets.is_empty() && !api.is_any_promised::<Subnet>() {
            let message = "The network has no subnet, which a server needs. If this run makes one, add it to `depends_on`; \
                           if another provider does, apply that first.";
            return Err(Error::invalid(message).at_path(entry(index).attribute("network")));
        }
        if let Some(ip) = fixed_ip(nic) {
            api.check_ip_on(&network, ip).await.map_err(|error| error.at_path(entry(index).attribute("fixed_ip")))?;
        }
    }
    Ok(())
}

async fn or_default(api: &Api<'_>, planned: &ServerModel) -> Result<Vec<Nic>> {
    if let Some(nics) = planned.networks.as_ref_option() {
        return Ok(nics.clone());
    }
    let network = api.default_network().await.map_err(|error| error.at("networks"))?;
    Ok(vec![Nic { network: api.spelling_of(&network).await?.into(), ..Nic::default() }])
}

async fn network_of(api: &Api<'_>, nic: &Nic, index: usize) -> Result<Option<Network>> {
    let Some(text) = nic.network.as_ref_option() else { return Ok(None) };
    api.resolve(text).await.map(Some).map_err(|error| error.at_path(entry(index).attribute("network")))
}

pub async fn for_request(api: &Api<'_>, model: &mut ServerModel) -> Result<Requested> {
    model.networks = or_default(api, model).await?.into();
    let mut requested = Requested { entries: Vec::new(), all_take_security_groups: true };
    for (index, nic) in nics(model).iter().enumerate() {
        let network = network_of(api, nic, index).await?;
        requested.all_take_security_groups &= !network.as_ref().is_some_and(Network::is_unfiltered);
        requested.entries.push(without_nulls(json!({
            "uuid": network.map(|network| network.standard.id),
            "fixed_ip": nic.fixed_ip.as_ref_option(),
            "port": nic.port.as_ref_option(),
        })));
    }
    Ok(requested)
}

pub async fn after_build(api: &Api<'_>, server: &Server, model: &mut ServerModel) -> Result<Vec<Plugged>> {
    let planned = &*model;
    let poll =
        || async { pair(api, nics(planned), planned, server, api.ports_of(&server.id, &[]).await?).await.map(Some) };
    let plugged = Wait::on(server.id.labelled(), &api.deadline, poll)
        .until_judged("get its ports", |(paired, _)| {
            let ports: Option<Vec<Port>> = paired.into_iter().collect();
            Ok(ports.map_or(Progress::NotYet("a port missing".into()), Progress::Done))
        })
        .await?;
    let plugged: Vec<_> = nics(model).iter().cloned().zip(plugged).map(|(nic, port)| Plugged { nic, port }).collect();
    record(&plugged, model);
    Ok(plugged)
}

pub async fn absorb(api: &Api<'_>, server: &Server, ports: Vec<Port>, model: &mut ServerModel) -> Result<Vec<Plugged>> {
    // A server that was never built lacks its ports for that reason alone.
    if server.launched_at.is_none() && ports.len() < nics(model).len().max(1) {
        return Ok(Vec::new());
    }
    let (paired, others) = pair(api, nics(model), model, server, ports).await?;
    let mut plugged: Vec<_> =
        nics(model).iter().cloned().zip(paired).filter_map(|(nic, port)| Some(Plugged { nic, port: port? })).collect();
    for port in others {
        let nic = match was_made_beforehand(&port, server) {
            true => Nic { port: port.standard.id.clone().into(), ..Nic::default() },
            false => Nic { network: api.spelling(&port.network_id).await?.into(), ..Nic::default() },
        };
        plugged.push(Plugged { nic, port });
    }
    if !plugged.is_empty() || model.networks.is_value() {
        record(&plugged, model);
    }
    Ok(plugged)
}

/// Attaches before it detaches, so that a failure never leaves the server without a network.
pub async fn update(
    api: &Api<'_>,
    server: &Server,
    planned: &ServerModel,
    model: &mut ServerModel,
) -> Result<Vec<Plugged>> {
    let wanted = or_default(api, planned).await?;
    let ports = api.ports_of(&server.id, &[]).await?;
    let mut attached: Vec<_> = ports.iter().map(|port| port.standard.id.clone()).collect();
    let (paired, others) = pair(api, &wanted, model, server, ports).await?;
    let (in_the_way, leaving): (Vec<_>, Vec<_>) = others
        .into_iter()
        .partition(|port| wanted.iter().filter_map(fixed_ip).any(|ip| port.ips().any(|held| held == ip)));
    for port in in_the_way {
        api.detach_port(&server.id, &port.standard.id).await?;
    }

    let mut plugged = Vec::new();
    for (index, (nic, port)) in wanted.into_iter().zip(paired).enumerate() {
        let port = match port {
            Some(port) => port,
            None => attach(api, server, &attached, &nic, index).await?,
        };
        attached.push(port.standard.id.clone());
        plugged.push(Plugged { nic, port });
    }
    for port in leaving {
        api.detach_port(&server.id, &port.standard.id).await?;
    }
    record(&plugged, model);
    Ok(plugged)
}

async fn attach(api: &Api<'_>, server: &Server, attached: &[Id<Port>], nic: &Nic, index: usize) -> Result<Port> {
    let network = match network_of(api, nic, index).await? {
        Some(network) => network.standard.id,
        None => api.existing(known(&nic.port)?).await?.network_id,
    };
    api.attach_port(&server.id, attached, &network, nic.port.as_ref_option(), nic.fixed_ip.as_deref_option()).await
}

fn record(plugged: &[Plugged], model: &mut ServerModel) {
    let interfaces = plugged.iter().map(|Plugged { port, .. }| Interface {
        port_id: port.standard.id.clone().into(),
        network_id: port.network_id.clone().into(),
        ips: port.ips().map(|ip| ip.to_string()).collect::<Vec<_>>().into(),
        mac_address: port.mac_address.clone().into(),
    });
    model.interfaces = interfaces.collect::<Vec<_>>().into();
    model.networks = plugged.iter().map(|plugged| plugged.nic.clone()).collect::<Vec<_>>().into();
    model.private_ip = plugged.first().and_then(|first| first.port.main_ip()).map(|ip| ip.to_string()).into();
}

/// Nova does not tell. The ports that it makes have no name or description, and are no older than the server.
fn was_made_beforehand(port: &Port, server: &Server) -> bool {
    let standard = &port.standard;
    standard.name.as_ref().is_some_and(|name| !name.is_empty())
        || standard.stamp().is_some()
        || !standard.description().is_empty()
        || standard.created_at.is_some_and(|created| Some(created) < server.created)
}

fn fixed_ip(nic: &Nic) -> Option<IpAddr> {
    nic.fixed_ip.as_ref_option()?.parse().ok()
}

/// The port for each of `wanted`, and the ports left over. `known` is what the state remembers.
async fn pair(
    api: &Api<'_>,
    wanted: &[Nic],
    known: &ServerModel,
    server: &Server,
    mut ports: Vec<Port>,
) -> Result<(Vec<Option<Port>>, Vec<Port>)> {
    let (known_order, first) = (port_ids(known), server.first_port());
    ports.sort_by_cached_key(|Port { standard, .. }| {
        let position = known_order.iter().position(|id| *id == standard.id).unwrap_or(usize::MAX);
        (position, first.as_ref() != Some(&standard.id), standard.created_at, standard.id.clone())
    });
    let networks = network_ids(api, wanted, known).await?;
    let is_given = |port: &Port| nics(known).iter().any(|nic| nic.port.contains(&port.standard.id));
    let fits = |nic: &Nic, port: &Port| match nic.network.as_ref_option() {
        None => nic.port.contains(&port.standard.id),
        Some(text) => {
            networks.get(text) == Some(&port.network_id)
                && !is_given(port)
                && fixed_ip(nic).is_none_or(|ip| port.ips().any(|held| held == ip))
        }
    };

    // Entries that only one port can satisfy choose first.
    let mut paired: Vec<_> = wanted.iter().map(|nic| (nic, None)).collect();
    for choosy in [true, false] {
        for (nic, port) in
            paired.iter_mut().filter(|(nic, _)| choosy == (nic.port.is_value() || nic.fixed_ip.is_value()))
        {
            *port = ports.iter().position(|port| fits(nic, port)).map(|position| ports.remove(position));
        }
    }
    Ok((paired.into_iter().map(|(_, port)| port).collect(), ports))
}

/// A name that the state knows keeps its meaning, even if the network has been renamed.
async fn network_ids(api: &Api<'_>, wanted: &[Nic], known: &ServerModel) -> Result<HashMap<String, Id<Network>>> {
    let remembered = nics(known).iter().zip(known.interfaces.iter().flatten());
    let mut ids: HashMap<_, _> = remembered
        .filter_map(|(nic, interface)| nic.network.clone().as_option().zip(interface.network_id.clone().as_option()))
        .collect();
    for text in wanted.iter().filter_map(|nic| nic.network.as_ref_option()) {
        if ids.contains_key(text) {
            continue;
        }
        match api.resolve::<Network>(text).await {
            Ok(network) => drop(ids.insert(text.clone(), network.standard.id)),
            Err(error) if matches!(error.kind, ErrorKind::NoSuchName | ErrorKind::Invalid) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(ids)
}
