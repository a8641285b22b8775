//! A server's ports.

use serde_json::{Value, json};

use super::server::{Server, State};
use super::{Mishap, schema};
use crate::sandbox::cloud::call::{Actor, Call};
use crate::sandbox::cloud::neutron::{NETWORK, PORT, SUBNET};
use crate::sandbox::cloud::refusal::{Refusal, Result, refuse};
use crate::sandbox::cloud::region::{Region, ZONE};
use crate::sandbox::http::Reply;
use crate::sandbox::json::Object;

const PLUGGABLE: &[State] = &[State::Active, State::Paused, State::Stopped];

pub enum Wish {
    Port(String),
    Network { id: String, ip: Option<String> },
}

/// In Neutron's order, which is not that of attachment.
pub fn ports<'a>(region: &'a Region, server: &Server, shuffle: bool) -> Vec<&'a Value> {
    let mut ports: Vec<_> = region.neutron.table(&PORT).with("device_id", &server.id).collect();
    if shuffle {
        fastrand::shuffle(&mut ports);
    }
    ports
}

/// Checks the `networks` of a create.
pub fn wishes(region: &Region, call: &Call, networks: &Value) -> Result<Vec<Wish>> {
    let explicit = call.version >= 37;
    match networks {
        Value::Null if explicit => Err(schema::invalid("server", "'networks' is a required property")),
        Value::String(word) if explicit && word == "none" => Ok(Vec::new()),
        Value::String(word) if explicit && word == "auto" => match only_network(region, call)? {
            Some(wish) => Ok(vec![wish]),
            None => refuse!(400, "Unable to automatically allocate a network for project {}", call.caller().project),
        },
        Value::Array(list) if !list.is_empty() => list
            .iter()
            .map(|entry| wish(region, call, entry.given("port"), entry.text("uuid"), entry.given("fixed_ip")))
            .map(|wish| {
                wish.map_err(|refusal| if refusal.status == 404 { refusal.into_bad_request() } else { refusal })
            })
            .collect(),
        Value::Null | Value::Array(_) if !explicit => Ok(Vec::from_iter(only_network(region, call)?)),
        _ => Err(schema::invalid("networks", &format!("{networks} is not valid under any of the given schemas"))),
    }
}

fn only_network(region: &Region, call: &Call) -> Result<Option<Wish>> {
    let is_usable = |network: &&Value| network["project_id"] == call.caller().project || network.flag("shared");
    match region.neutron.table(&NETWORK).all().filter(is_usable).collect::<Vec<_>>().as_slice() {
        [] => Ok(None),
        [network] => wish(region, call, None, network.text("id"), None).map(Some),
        _ => refuse!(409, "Multiple possible networks found, use a Network ID to be more specific."),
    }
}

fn wish(region: &Region, call: &Call, port: Option<&str>, network: &str, ip: Option<&str>) -> Result<Wish> {
    let neutron = &region.neutron;
    if let Some(id) = port {
        if ip.is_some() {
            refuse!(400, "Specified Fixed IP cannot be used with port '{id}': the two cannot be specified together.");
        }
        free_port(region, &call.actor, id)?;
        return Ok(Wish::Port(id.into()));
    }
    neutron.find(&NETWORK, call.caller(), network)?;
    if neutron.table(&SUBNET).count("network_id", network) == 0 {
        refuse!(400, "Network {network} requires a subnet in order to boot instances on.");
    }
    if let Some(ip) = ip
        && let Some(holder) = holder(region, network, ip)
    {
        refuse!(400, "Fixed IP address {ip} is already in use on instance {}.", holder.text("device_id"));
    }
    Ok(Wish::Network { id: network.into(), ip: ip.map(Into::into) })
}

fn holder<'a>(region: &'a Region, network: &str, ip: &str) -> Option<&'a Value> {
    region.neutron.table(&PORT).with("ip_address", ip).find(|port| port["network_id"] == network)
}

fn free_port(region: &Region, actor: &Actor, id: &str) -> Result<()> {
    match region.neutron.find(&PORT, actor.caller, id) {
        Err(_) => refuse!(404, "Port id {id} could not be found."),
        Ok(port) if port.given("device_id").is_some() => refuse!(409, "Port {id} is still in use."),
        Ok(_) => Ok(()),
    }
}

/// Returns the port's id. With no `groups`, Neutron gives a new port its default one.
pub fn plug(region: &mut Region, server: &mut Server, actor: &Actor, wish: &Wish, groups: &[String]) -> Result<String> {
    let port = match wish {
        Wish::Port(id) => free_port(region, actor, id).map(|()| id.clone())?,
        Wish::Network { id, ip } => {
            let mut port = json!({"network_id": id, "project_id": server.owner.project});
            if let Some(ip) = ip {
                port.set("fixed_ips", json!([{"ip_address": ip}]));
            }
            let is_open = !region.neutron.find(&NETWORK, actor.caller, id)?.flag("port_security_enabled");
            let only_default =
                groups.iter().all(|group| region.neutron.default_group(server.owner.project) == Some(group));
            if !(groups.is_empty() || is_open && only_default) {
                port.set("security_groups", groups);
            }
            let id = region.neutron.create(&PORT, actor, &port).map_err(Refusal::into_bad_request)?;
            server.own_ports.push(id.clone());
            id
        }
    };
    let bound = json!({"device_id": server.id, "device_owner": format!("compute:{ZONE}"), "status": "ACTIVE"});
    region.neutron.revise(&PORT, &port, bound);
    Ok(port)
}

fn unplug(region: &mut Region, server: &Server, port: &str) {
    if server.own_ports.iter().any(|own| own == port) {
        region.neutron.remove_port(port);
    } else if region.neutron.table(&PORT).get(port).is_some_and(|port| port["device_id"] == server.id) {
        region.neutron.revise(&PORT, port, json!({"device_id": "", "device_owner": "", "status": "DOWN"}));
    }
}

pub fn unplug_all(region: &mut Region, server: &Server) {
    for port in region.neutron.ids(&PORT, "device_id", &server.id) {
        unplug(region, server, &port);
    }
}

pub fn handle(region: &mut Region, server: &mut Server, call: &Call, port: &[&str]) -> Result<Reply> {
    let id = match (call.method(), port) {
        ("GET", []) => {
            let ports = ports(region, server, call.settings().shuffle_interfaces).into_iter();
            return Ok(Reply::wrapped(
                200,
                "interfaceAttachments",
                ports.map(|port| view(call, port)).collect::<Value>(),
            ));
        }
        ("POST", []) => attach(region, server, call)?,
        ("DELETE", [id]) => return detach(region, server, call, id.to_string()),
        ("GET", [id]) => id.to_string(),
        _ => return Err(Refusal::no_such_path()),
    };
    let Some(port) = region.neutron.table(&PORT).get(&id).filter(|port| port["device_id"] == server.id) else {
        refuse!(404, "Port {id} is not attached");
    };
    Ok(Reply::wrapped(200, "interfaceAttachment", view(call, port)))
}

/// It is accepted whether or not the port is attached.
fn detach(region: &mut Region, server: &mut Server, call: &Call, id: String) -> Result<Reply> {
    server.check_ready(call, "detach_interface", PLUGGABLE)?;
    server.record("detach_interface", call, region.now);
    let fails = call.mishap == Some(Mishap::FailAction);
    server.later(region, call.settings().action_time(), move |region, server| {
        if fails { server.record_failure("detach_interface") } else { unplug(region, server, &id) }
    });
    Ok(Reply::empty(202))
}

fn attach(region: &mut Region, server: &mut Server, call: &Call) -> Result<String> {
    let request = &call.json()?["interfaceAttachment"];
    server.check_ready(call, "attach_interface", PLUGGABLE)?;
    let wish = match (request.given("port_id"), request.given("net_id"), request["fixed_ips"][0].given("ip_address")) {
        (Some(_), Some(_), _) => refuse!(400, "Must not input both network_id and port_id"),
        (_, None, Some(_)) => refuse!(400, "Must input network_id when request IP address"),
        (None, None, None) => only_network(region, call)?
            .ok_or_else(|| Refusal::new(400, "No specific network was requested and none are available"))?,
        (_, Some(network), Some(ip)) if holder(region, network, ip).is_some() => {
            refuse!(409, "Fixed IP {ip} is already in use.")
        }
        (port, network, ip) => wish(region, call, port, network.unwrap_or_default(), ip)?,
    };
    server.record("attach_interface", call, region.now);
    plug(region, server, &call.actor, &wish, &[])
}

fn view(call: &Call, port: &Value) -> Value {
    let mut view = json!({
        "net_id": port["network_id"], "port_id": port["id"], "mac_addr": port["mac_address"],
        "port_state": port["status"], "fixed_ips": port["fixed_ips"],
    });
    if call.version >= 70 {
        view.set("tag", Value::Null);
    }
    view
}
