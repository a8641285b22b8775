//! Where a public address leads: the `server_id`, `port_id` and `fixed_ip` that several resources share.

use std::net::{IpAddr, Ipv4Addr};

use super::spelling::ip;
use crate::{
    engine::{Change, Field, Model, Value, rules::Rule},
    error::{Error, Result},
    lifecycle::{Operation, PlannedAction, State, require_for_replacement},
    openstack::{
        Id, Kind,
        neutron::{Address, Port},
        nova::Server,
        only_one,
    },
};

pub const ARGUMENTS: &[&str] = &["server_id", "port_id", "fixed_ip"];

pub fn is_ipv4() -> Rule {
    Rule::text("be an IPv4 address", |text| text.parse::<Ipv4Addr>().is_ok())
}

/// Replaces a link whose `port_id` is unknown because the plan replaces the server that has the port now.
pub async fn replace_with_its_server<M: Model>(op: &Operation<'_>, change: &mut Change<State<M>>) -> Result<()> {
    if Target::of(&change.planned.model).port_id.is_unknown()
        && let Some(port) = change.prior.as_ref().and_then(|prior| Target::of(&prior.model).port_id.as_option())
        && let Some(server) = server_behind(op, &port).await?
        && op.run.planned_action(&server).await == Some(PlannedAction::Goes)
    {
        change.replacing.insert("id");
    }
    Ok(())
}

/// Refuses a replacement whose target does not exist, while the old link still stands.
pub async fn check_replacement<M: Model>(op: &Operation<'_>, change: &Change<State<M>>) -> Result<()> {
    let Target { server_id, port_id, .. } = Target::of(&change.planned.model);
    require_for_replacement(op, change, "server_id", &server_id).await?;
    require_for_replacement(op, change, "port_id", &port_id).await.map(drop)
}

pub struct Target {
    server_id: Value<Id<Server>>,
    port_id: Value<Id<Port>>,
    fixed_ip: Value<String>,
}

impl Target {
    pub fn of(model: &impl Model) -> Self {
        let object = model.to_object();
        Self {
            server_id: Field::read_value(object.get("server_id")),
            port_id: Field::read_value(object.get("port_id")),
            fixed_ip: Field::read_value(object.get("fixed_ip")),
        }
    }

    pub fn is_named(&self) -> bool {
        !self.server_id.is_null() || !self.port_id.is_null()
    }

    pub fn require_named(&self) -> Result<()> {
        if self.is_named() { Ok(()) } else { Err(Error::invalid("Set `server_id` or `port_id`.").at("server_id")) }
    }

    /// The port to lead to. If an IP is asked for, the port shows only that one.
    pub async fn port(&self, op: &Operation<'_>) -> Result<Option<Port>> {
        let wanted = ip(&self.fixed_ip);
        let mut port = match (self.server_id.as_ref_option(), self.port_id.as_ref_option()) {
            (Some(server), _) => port_of(op, server, wanted).await.map_err(|error| error.at("server_id"))?,
            (None, Some(port)) => op.of().existing(port).await.map_err(|error| error.at("port_id"))?,
            (None, None) => return Ok(None),
        };
        if let Some(wanted) = wanted {
            port.fixed_ips.retain(|fixed| fixed.ip_address == wanted);
            if port.fixed_ips.is_empty() {
                return Err(Error::invalid(format!("{wanted} is no IP of {}.", port.id().labelled())).at("fixed_ip"));
            }
        }
        Ok(Some(port))
    }

    /// Whether it means this port and IP. Any port of a server will do.
    pub async fn means(&self, op: &Operation<'_>, port: &Id<Port>, private_ip: Option<IpAddr>) -> Result<bool> {
        if ip(&self.fixed_ip).is_some_and(|wanted| Some(wanted) != private_ip) {
            return Ok(false);
        }
        match self.server_id.as_ref_option() {
            Some(server) => Ok(server_behind(op, port).await?.as_ref() == Some(server)),
            None => Ok(self.port_id.contains(port)),
        }
    }

    pub async fn is_reached_by(&self, op: &Operation<'_>, address: &Address) -> Result<bool> {
        match &address.port_id {
            Some(port) => self.means(op, port, address.private_ip()).await,
            None => Ok(false),
        }
    }

    /// Gives the model this port and IP. It names the port's server instead, unless it names a port now.
    pub async fn update_model<M: Model>(
        op: &Operation<'_>,
        port: Option<&Id<Port>>,
        private_ip: Option<IpAddr>,
        model: &mut M,
    ) -> Result<()> {
        let server = match port {
            Some(port) if Self::of(model).port_id.is_null() => server_behind(op, port).await?,
            _ => None,
        };
        Self::show(port, server, private_ip, model);
        Ok(())
    }

    /// The same for where an address leads. Most clouds name the server with the address, which saves reading the port.
    pub async fn update_model_from<M: Model>(op: &Operation<'_>, address: &Address, model: &mut M) -> Result<()> {
        let (port, private_ip) = (address.port_id.as_ref(), address.private_ip());
        let Some(details) = &address.port_details else { return Self::update_model(op, port, private_ip, model).await };
        let server = details.server_id().filter(|_| port.is_some() && Self::of(model).port_id.is_null());
        Self::show(port, server.map(Id::new), private_ip, model);
        Ok(())
    }

    fn show<M: Model>(port: Option<&Id<Port>>, server: Option<Id<Server>>, private_ip: Option<IpAddr>, model: &mut M) {
        let mut shown = model.to_object();
        shown.set("port_id", port.filter(|_| server.is_none()).map(Field::write).unwrap_or_default());
        shown.set("server_id", server.as_ref().map(Field::write).unwrap_or_default());
        shown.set("fixed_ip", private_ip.map(|ip| ip.to_string().write()).unwrap_or_default());
        *model = M::from_object(&shown);
    }
}

async fn server_behind(op: &Operation<'_>, port: &Id<Port>) -> Result<Option<Id<Server>>> {
    Ok(op.of().find(port).await?.and_then(|port| port.server_id().map(Id::new)))
}

/// The server's port that has this IP, or else its first.
async fn port_of(op: &Operation<'_>, server: &Id<Server>, wanted: Option<IpAddr>) -> Result<Port> {
    let mut ports = op.ports().of_device(server, &[]).await?;
    let has_it = |port: &Port| port.ips().any(|own| Some(own) == wanted);
    if ports.iter().any(has_it) {
        ports.retain(has_it);
    }
    if ports.len() != 1
        && let Some(first) = op.of().existing(server).await?.first_port()
        && ports.iter().any(|port| port.standard.id == first)
    {
        ports.retain(|port| port.standard.id == first);
    }
    only_one(ports, &format!("port on {}", server.labelled()), "`port_id` can name the port to use.")
}

/// The server that this address is attached to, if the stamps say that it reserved the address.
pub async fn owning_server(op: &Operation<'_>, address: &Address) -> Result<Option<Server>> {
    let stamp = address.stamp().filter(|stamp| stamp.part.is_some());
    let (Some(stamp), Some(port)) = (stamp, &address.port_id) else { return Ok(None) };
    let Some(server) = server_behind(op, port).await? else { return Ok(None) };
    Ok(op.servers().find(&server).await?.filter(|server| server.stamp().is_some_and(|own| own.key == stamp.key)))
}

/// The address that an import names by its IP or id. One that belongs to a server is refused.
pub async fn address_to_import(op: &Operation<'_>, text: &str) -> Result<Option<Address>> {
    let Some(address) = op.addresses().find_by_ip_or_id(text).await? else { return Ok(None) };
    match owning_server(op, &address).await? {
        Some(Server { name, id, .. }) => Err(Error::invalid(format!(
            "Address {} is the `public_address` of server {name:?} ({id}), and is imported with that server.",
            address.ip
        ))),
        None => Ok(Some(address)),
    }
}
