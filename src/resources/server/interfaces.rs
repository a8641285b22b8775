//! Pairs the entries of `networks` with the server's ports, which the cloud lists in any order.

use std::{
    collections::{BTreeSet, HashMap},
    net::IpAddr,
};

use serde_json::json;
use tf_provider::AttributePath;

use super::model::{Interface, Nic, ServerModel};
use crate::{
    engine::Value,
    error::{ErrorKind, Result},
    lifecycle::{Operation, known},
    openstack::{
        Id, Kind,
        neutron::{Network, Port, parse_prefix},
        nova::{Server, server::ACTIVE},
        without_nulls,
    },
    resources::shared::addresses::displace_from,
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

pub fn entry(index: usize) -> AttributePath {
    AttributePath::new("networks").index(index as i64)
}

pub fn port_ids(model: &ServerModel) -> Vec<Id<Port>> {
    model.interfaces.iter().flatten().filter_map(|interface| interface.port_id.clone().as_option()).collect()
}

async fn or_default(op: &Operation<'_>, planned: &ServerModel) -> Result<Vec<Nic>> {
    if let Some(nics) = planned.networks.as_ref_option() {
        return Ok(nics.clone());
    }
    let network = op.networks().default_network().await.map_err(|error| error.at("networks"))?;
    Ok(vec![Nic { network: op.of().spelling_of(&network).await?.into(), ..Nic::default() }])
}

async fn network_of(op: &Operation<'_>, nic: &Nic, index: usize) -> Result<Option<Network>> {
    let Some(text) = nic.network.as_ref_option() else { return Ok(None) };
    op.networks().resolve(text).await.map(Some).map_err(|error| error.at_path(entry(index).attribute("network")))
}

pub async fn for_request(op: &Operation<'_>, model: &mut ServerModel) -> Result<Requested> {
    model.networks = or_default(op, model).await?.into();
    let mut requested = Requested { entries: Vec::new(), all_take_security_groups: true };
    for (index, nic) in model.nics().iter().enumerate() {
        let network = network_of(op, nic, index).await?;
        // Nova looks at the network of a given port too.
        let ports_network = match nic.port.as_ref_option() {
            Some(port) => {
                op.networks()
                    .look_up_id(
                        &op.ports().existing(port).await.map_err(|error| error.at_path(entry(index)))?.network_id,
                    )
                    .await?
            }
            None => None,
        };
        requested.all_take_security_groups &= !network.iter().chain(&ports_network).any(Network::is_unfiltered);
        requested.entries.push(without_nulls(json!({
            "uuid": network.map(|network| network.standard.id),
            "fixed_ip": nic.fixed_ip.as_ref_option(),
            "port": nic.port.as_ref_option(),
        })));
    }
    Ok(requested)
}

pub async fn after_build(op: &Operation<'_>, server: &Server, model: &mut ServerModel) -> Result<Vec<Plugged>> {
    let planned = &*model;
    let given = Vec::from_iter(planned.nics().iter().filter_map(|nic| nic.port.clone().as_option()));
    let poll = || async {
        let ports = match op.membership {
            // Members that are ready at the same moment share one listing.
            Some(_) => {
                let query = vec![("device_id", server.id.to_string())];
                op.ports().usable_now(query, |port| server.id.is(&port.device_id)).await?
            }
            None => op.ports().of_device(&server.id, &given).await?,
        };
        pair(op, planned.nics(), planned, server, ports).await.map(Some)
    };
    let plugged = Wait::on(server.id.labelled(), &op.deadline, poll)
        .until_judged("get its ports", |(paired, _)| {
            let ports: Option<Vec<Port>> = paired.into_iter().collect();
            Ok(ports.map_or(Progress::NotYet("a port missing".into()), Progress::Done))
        })
        .await?;
    let mut ready = Vec::new();
    for (nic, port) in model.nics().iter().zip(plugged) {
        ready.push(configure(op, nic.clone(), port).await?);
    }
    record(&ready, model);
    Ok(ready)
}

pub async fn update_model(
    op: &Operation<'_>,
    server: &Server,
    ports: Vec<Port>,
    model: &mut ServerModel,
) -> Result<Vec<Plugged>> {
    // A server that was never built lacks its ports for that reason alone.
    if server.launched_at.is_none() && ports.len() < model.nics().len().max(1) {
        return Ok(Vec::new());
    }
    let (paired, others) = pair(op, model.nics(), model, server, ports).await?;
    let mut plugged: Vec<_> =
        model.nics().iter().cloned().zip(paired).filter_map(|(nic, port)| Some(Plugged { nic, port: port? })).collect();
    for port in others {
        let nic = match server.has_made(&port) {
            false => Nic { port: port.standard.id.clone().into(), ..Nic::default() },
            true => Nic { network: op.of().spelling(&port.network_id).await?.into(), ..Nic::default() },
        };
        plugged.push(Plugged { nic, port });
    }
    for Plugged { nic, port } in
        plugged.iter_mut().filter(|each| each.nic.port.is_null() && !has_settings(&each.port, &each.nic))
    {
        let pairs = BTreeSet::from_iter(port.allowed_address_pairs.iter().map(|pair| pair.ip_address.clone()));
        nic.admin_state_up = Value::Value(port.admin_state_up).filter(|is_up| !is_up);
        nic.allowed_address_pairs = Value::Value(pairs).filter(|pairs| !pairs.is_empty());
    }
    if !plugged.is_empty() || model.networks.is_value() || server.status == ACTIVE {
        record(&plugged, model);
    }
    Ok(plugged)
}

/// Attaches before it detaches, so that a failure never leaves the server without a network.
pub async fn update(
    op: &Operation<'_>,
    server: &Server,
    planned: &ServerModel,
    model: &mut ServerModel,
) -> Result<Vec<Plugged>> {
    let wanted = or_default(op, planned).await?;
    let ports = op.ports().of_device(&server.id, &port_ids(model)).await?;
    let mut attached: Vec<_> = ports.iter().map(|port| port.standard.id.clone()).collect();
    let (paired, others) = pair(op, &wanted, model, server, ports).await?;
    // Servers that trade ports or IPs would wait for each other.
    let mut awaits_port = false;
    for (index, (nic, _)) in wanted.iter().zip(&paired).enumerate().filter(|(_, (_, port))| port.is_none()) {
        let needed = match (network_of(op, nic, index).await?, fixed_ip(nic)) {
            (Some(network), Some(ip)) => op.ports().with_ip(network.id(), ip).await?,
            (Some(_), None) => None,
            (None, _) => op.ports().get(known(&nic.port)?).await?,
        };
        let holder = needed.as_ref().and_then(Port::server_id).filter(|holder| !server.id.is(holder));
        awaits_port |= holder.is_some_and(|holder| op.run.is_changing(holder));
    }
    let (in_the_way, leaving): (Vec<_>, Vec<_>) = others.into_iter().partition(|port| {
        awaits_port || wanted.iter().filter_map(fixed_ip).any(|ip| port.ips().any(|held| held == ip))
    });
    for port in in_the_way {
        detach(op, server, &port).await?;
    }

    let mut plugged = Vec::new();
    for (index, (nic, port)) in wanted.into_iter().zip(paired).enumerate() {
        let port = match port {
            Some(port) => port,
            None => attach(op, server, &attached, &nic, index).await?,
        };
        attached.push(port.standard.id.clone());
        plugged.push(configure(op, nic, port).await?);
    }
    for port in leaving {
        detach(op, server, &port).await?;
    }
    record(&plugged, model);
    Ok(plugged)
}

async fn attach(op: &Operation<'_>, server: &Server, attached: &[Id<Port>], nic: &Nic, index: usize) -> Result<Port> {
    let Some(network) = network_of(op, nic, index).await? else {
        return op.servers().attach_port(op.ports(), &server.id, known(&nic.port)?).await;
    };
    let ips = nic.fixed_ip.as_ref_option().map(|ip| json!([{ "ip_address": ip }]));
    let fields = without_nulls(json!({ "net_id": network.id(), "fixed_ips": ips }));
    let is_new = |port: &Port| port.network_id == *network.id() && !attached.contains(port.id());
    op.servers().attach_new_port(op.ports(), &server.id, fields, is_new).await
}

async fn detach(op: &Operation<'_>, server: &Server, port: &Port) -> Result<()> {
    displace_from(op, server, port).await?;
    op.servers().detach_port(op.ports(), &server.id, port).await?;
    op.run.note_release();
    Ok(())
}

fn has_settings(port: &Port, nic: &Nic) -> bool {
    let pairs = port.allowed_address_pairs.iter().filter_map(|pair| parse_prefix(&pair.ip_address));
    (port.admin_state_up, pairs.collect()) == nic.settings()
}

/// Gives a port that the server made the settings of its entry.
async fn configure(op: &Operation<'_>, nic: Nic, mut port: Port) -> Result<Plugged> {
    if nic.port.is_null() && !has_settings(&port, &nic) {
        let pairs = Vec::from_iter(nic.allowed_address_pairs.iter().flatten().map(|ip| json!({ "ip_address": ip })));
        let has_pairs = !pairs.is_empty() || !port.allowed_address_pairs.is_empty();
        let fields = json!({ "admin_state_up": nic.settings().0, "allowed_address_pairs": has_pairs.then_some(pairs) });
        port = op.ports().update(port.id(), without_nulls(fields), |port| has_settings(port, &nic)).await?;
    }
    Ok(Plugged { nic, port })
}

fn record(plugged: &[Plugged], model: &mut ServerModel) {
    let interfaces = plugged.iter().map(|Plugged { port, .. }| Interface {
        port_id: port.standard.id.clone().into(),
        network_id: port.network_id.clone().into(),
        ips: port.ips().map(|ip| ip.to_string()).collect::<Vec<_>>().into(),
        mac_address: port.mac_address.clone().into(),
    });
    model.interfaces = interfaces.collect::<Vec<_>>().into();
    model.private_ipv6 = model.first_ipv6();
    model.networks = plugged.iter().map(|plugged| plugged.nic.clone()).collect::<Vec<_>>().into();
    model.private_ip =
        plugged.first().and_then(|first| fixed_ip(&first.nic).or(first.port.main_ip())).map(|ip| ip.to_string()).into();
}

pub fn fixed_ip(nic: &Nic) -> Option<IpAddr> {
    nic.fixed_ip.as_ref_option()?.parse().ok()
}

/// The port for each of `wanted`, and the ports left over. `known` is what the state remembers.
async fn pair(
    op: &Operation<'_>,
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
    let networks = network_ids(op, wanted, known).await?;
    let is_given = |port: &Port| known.nics().iter().any(|nic| nic.port.contains(&port.standard.id));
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
pub async fn network_ids(
    op: &Operation<'_>,
    wanted: &[Nic],
    known: &ServerModel,
) -> Result<HashMap<String, Id<Network>>> {
    let remembered = known.nics().iter().zip(known.interfaces.iter().flatten());
    let mut ids: HashMap<_, _> = remembered
        .filter_map(|(nic, interface)| nic.network.clone().as_option().zip(interface.network_id.clone().as_option()))
        .collect();
    for text in wanted.iter().filter_map(|nic| nic.network.as_ref_option()) {
        if ids.contains_key(text) {
            continue;
        }
        match op.networks().resolve(text).await {
            Ok(network) => drop(ids.insert(text.clone(), network.standard.id)),
            Err(error) if matches!(error.kind, ErrorKind::NoSuchName | ErrorKind::Invalid) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(ids)
}
