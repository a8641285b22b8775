//! `steady_port`.

mod dhcp;
mod migration;

use std::{collections::BTreeSet, net::IpAddr};

use async_trait::async_trait;
use ipnet::IpNet;
use serde_json::{Map, Value as Json, json};

use self::dhcp::DhcpOption;
use super::shared::{
    dns,
    extensions::require_for,
    fixed_ips::{self, FixedIp},
    holders::{delete_when_free, ports_that_stay},
    labels,
    neutron::NeutronModel,
    spelling::{ip, is_ip_or_cidr, is_mac_address, keep, keep_if_same, prefix},
    wire::{Wire, Wired},
};
use crate::{
    engine::{
        Change, Value, computed, model, optional, required,
        rules::{self, Rule},
    },
    error::{Error, Result},
    lifecycle::{Filter, Needs, Operation, State, require_for_replacement},
    openstack::{
        Id, Kind,
        neutron::{
            Network, Port, SecurityGroup,
            port::{self, is_slaac_address},
        },
        quota::Quota,
        without_nulls,
    },
};

model! {
    /// A network interface that keeps its IPs and security groups from one server to the next.
    pub struct PortModel {
        /// The id of its network.
        network_id: Id<Network> = required().forces_replacement().rule(rules::not_empty()),
        /// The port's name.
        name: String = labels::name(),
        /// A free-form description.
        description: String = labels::description(),
        /// Neutron's tags.
        tags: BTreeSet<String> = labels::tags(),
        /// Whether it carries traffic.
        admin_state_up: bool = optional().default(true),
        /// Its IPs. By default the cloud chooses.
        fixed_ips: Vec<FixedIp> = optional().or_computed(),
        /// The ids of its security groups, which a server that uses the port never changes. By default a new port gets
        /// the project's `default` group.
        security_group_ids: BTreeSet<Id<SecurityGroup>> = optional().or_computed().rule(rules::not_empty().for_each_element()),
        /// Whether security groups and protection against spoofing apply. Defaults to the network's setting.
        port_security_enabled: bool = optional().or_computed(),
        /// Other addresses that the port may send from, such as a virtual IP.
        allowed_address_pairs: Vec<AddressPair> = optional().default([]),
        /// Its MAC address. By default the cloud chooses.
        mac_address: String = optional().or_computed().forces_replacement().rule(is_mac_address()),
        /// Its host name in the cloud's DNS, or `""` for none. If you leave it out, the current value stays. Nova gives
        /// it the name of the server that uses the port, and fails that server's build if it has another.
        dns_name: String = dns::argument(),
        /// How it is plugged in, such as `normal`, `direct` or `baremetal`. It can change only while no server has the
        /// port. By default the cloud chooses.
        vnic_type: String = optional().or_computed().rule(rules::not_empty()),
        /// Settings for the host's network driver, written with `jsonencode`. Neutron's default policy lets only its
        /// services set them, and no member see them. If you leave it out, the current value stays.
        binding_profile: String = optional().or_computed().rule(Rule::text("be a JSON object", |text| profile(text).is_some())),
        /// Further options that DHCP hands to this port, or `[]` for none. If you leave it out, the current value
        /// stays.
        extra_dhcp_options: Vec<DhcpOption> = optional().or_computed(),
        /// All its IPs, IPv4 first.
        all_fixed_ips: Vec<String> = computed().follows(&["fixed_ips"]),
    }
}

model! {
    pub struct AddressPair {
        /// An IP or a CIDR.
        ip_address: String = required().rule(is_ip_or_cidr()),
        /// The MAC address for that IP. Defaults to the port's own.
        mac_address: String = optional().rule(is_mac_address()),
    }
}

/// Keeps `all_fixed_ips` known when `fixed_ips` only describes them anew, or whatever is built from them is replaced.
async fn keep_ips_if_respelled(op: &Operation<'_>, change: &mut Change<State<PortModel>>) -> Result<()> {
    let planned = &mut change.planned.model;
    if planned.all_fixed_ips.is_unknown()
        && planned.fixed_ips.is_value()
        && let Some(prior) = &change.prior
        && let Some(id) = prior.record.id::<Port>()
        && let Some(port) = op.of().get(&id).await?
        && fixed_ips::describe(&planned.fixed_ips, &port.fixed_ips)
        // When the apply plans again, the delete of a subnet may have taken an IP.
        && prior.model.all_fixed_ips.iter().flatten().all(|ip| port.ips().any(|held| held.to_string() == *ip))
    {
        planned.all_fixed_ips = prior.model.all_fixed_ips.clone();
    }
    Ok(())
}

/// A port that leaves its IP to the cloud, and has lost it with its subnet, gets one from another.
async fn restore_lost_ip(op: &Operation<'_>, change: &mut Change<State<PortModel>>) -> Result<()> {
    let planned = &mut change.planned.model;
    if change.config.model.fixed_ips.is_null()
        && planned.fixed_ips.iter().any(Vec::is_empty)
        && let Some(id) = change.prior.as_ref().and_then(|prior| prior.record.id::<Port>())
        && let Some(port) = op.ports().get(&id).await?.filter(Port::needs_ip)
        && let Some(subnet) = op.networks().existing(&port.network_id).await?.subnets.first()
    {
        planned.fixed_ips = vec![FixedIp { subnet_id: Id::new(subnet).into(), ip_address: Value::Null }].into();
        planned.all_fixed_ips = Value::Unknown;
    }
    Ok(())
}

/// Nova writes these when a server takes or leaves the port, which the same apply may do before it updates the port.
fn forget_what_nova_writes(change: &mut Change<State<PortModel>>) {
    if change.prior.as_ref() == Some(&change.planned) {
        return;
    }
    let (config, planned) = (&change.config.model, &mut change.planned.model);
    for (given, planned) in
        [(&config.dns_name, &mut planned.dns_name), (&config.binding_profile, &mut planned.binding_profile)]
    {
        if given.is_null() {
            *planned = Value::Unknown;
        }
    }
}

fn profile(text: &str) -> Option<Map<String, Json>> {
    serde_json::from_str(text).ok()
}

fn pairs(pairs: &[AddressPair], own_mac: &str) -> BTreeSet<(Option<IpNet>, String)> {
    let mac = |pair: &AddressPair| pair.mac_address.as_deref_option().unwrap_or(own_mac).to_lowercase();
    pairs.iter().map(|pair| (prefix(&pair.ip_address), mac(pair))).collect()
}

impl Wired for PortModel {
    fn wire(&mut self, wire: &mut Wire) {
        wire.field("network_id").create_only().plain(&mut self.network_id);
        wire.field("mac_address").create_only().spelled(&mut self.mac_address, |mac| mac.to_lowercase(), |mac| mac);
        wire.field("name").text(&mut self.name);
        wire.field("admin_state_up").plain(&mut self.admin_state_up);
        wire.field("security_groups").plain(&mut self.security_group_ids);
        wire.field("port_security_enabled").plain(&mut self.port_security_enabled);
        wire.field("dns_name").spelled(&mut self.dns_name, |name| name.to_lowercase(), |name| name);
        wire.field("binding:vnic_type").plain(&mut self.vnic_type);
        wire.field("binding:profile").custom(
            &mut self.binding_profile,
            |text| profile(text.as_ref_option()?),
            |shown: Option<Json>, text| match shown {
                Some(shown) => keep(text, shown.to_string(), |text| profile(text)),
                None => *text = Value::Null,
            },
        );
        // `finish` sends a change, since it depends on what the port has.
        wire.field("extra_dhcp_opts").create_only().empty_by_default().spelled(
            &mut self.extra_dhcp_options,
            |options| dhcp::to_wire(options),
            dhcp::from_wire,
        );

        let own_mac = self.mac_address.clone().unwrap_or_default().to_lowercase();
        wire.field("fixed_ips").custom(&mut self.fixed_ips, fixed_ips::to_wire, |held, wishes| {
            fixed_ips::update_model(held, wishes, |ip| is_slaac_address(ip, &own_mac));
        });
        wire.field("fixed_ips").read_only(&mut self.all_fixed_ips, |held: Vec<port::FixedIp>| {
            Some(BTreeSet::from_iter(held.iter().map(|fixed| fixed.ip_address)).iter().map(IpAddr::to_string).collect())
        });

        let pair = |pair: &AddressPair| {
            without_nulls(
                json!({ "ip_address": pair.ip_address.as_ref_option(), "mac_address": pair.mac_address.as_ref_option() }),
            )
        };
        wire.field("allowed_address_pairs").empty_by_default().custom(
            &mut self.allowed_address_pairs,
            |all| Some(Vec::from_iter(all.as_ref_option()?.iter().map(pair))),
            |held: Vec<port::AddressPair>, all| {
                let shown = |pair: port::AddressPair| AddressPair {
                    ip_address: pair.ip_address.into(),
                    mac_address: Value::Value(pair.mac_address).filter(|mac| *mac != own_mac),
                };
                keep(all, held.into_iter().map(shown).collect(), |all| pairs(all, &own_mac));
            },
        );
    }
}

#[async_trait]
impl NeutronModel for PortModel {
    const NAME: &'static str = "steady_port";
    type Object = Port;

    fn needs(&self) -> Needs {
        Needs::one(Quota::PORTS)
    }

    fn filters() -> Vec<Filter<Port>> {
        vec![
            Filter::new("network_id", "The id of its network.", |port: &Port| Some(port.network_id.clone()))
                .sent_as("network_id"),
            Filter::new("mac_address", "Its MAC address.", |port| Some(port.mac_address.clone())),
            Filter::new("device_id", "The id of the server or router that it belongs to.", |port: &Port| {
                Some(port.device_id.clone())
            })
            .sent_as("device_id"),
            Filter::new("device_owner", "What it serves, such as `network:dhcp`.", |port| {
                Some(port.device_owner.clone())
            }),
            Filter::condition("fixed_ip", "An IP that it has.", |ip: String| {
                let wanted = ip.parse().ok();
                move |port: &Port| port.fixed_ips.iter().any(|each| Some(each.ip_address) == wanted)
            }),
        ]
    }

    /// The ports that Nova and Neutron make belong to their servers, routers and networks.
    async fn is_importable(op: &Operation<'_>, port: &Port) -> Result<bool> {
        match port.server_id() {
            Some(id) => Ok(op.servers().find(&Id::new(id)).await?.is_none_or(|server| !server.has_made(port))),
            None => Ok(!port.device_owner.starts_with("network:") || port.stamp().is_some()),
        }
    }

    fn validate(&self) -> Result<()> {
        fixed_ips::validate("fixed_ips", &self.fixed_ips)?;
        dhcp::validate(&self.extra_dhcp_options)?;
        let needing_security = [
            ("security_group_ids", self.security_group_ids.iter().flatten().count()),
            ("allowed_address_pairs", self.allowed_address_pairs.iter().flatten().count()),
        ];
        match needing_security.into_iter().find(|(_, count)| *count > 0) {
            Some((attribute, _)) if self.port_security_enabled.contains(&false) => {
                Err(Error::invalid(format!("`{attribute}` must be empty while `port_security_enabled` is false."))
                    .at(attribute))
            }
            _ => Ok(()),
        }
    }

    async fn plan(op: &Operation<'_>, change: &mut Change<State<Self>>) -> Result<()> {
        keep_if_same(change, &["mac_address"], |model| Some(model.mac_address.as_ref_option()?.to_lowercase()));
        keep_ips_if_respelled(op, change).await?;
        restore_lost_ip(op, change).await?;
        let (config, planned) = (&change.config.model, &mut change.planned.model);
        match config.port_security_enabled {
            _ if !config.security_group_ids.is_null() => {}
            Value::Value(false) => planned.security_group_ids = BTreeSet::new().into(),
            Value::Unknown => planned.security_group_ids = Value::Unknown,
            _ => {}
        }
        forget_what_nova_writes(change);
        Ok(())
    }

    async fn check(op: &Operation<'_>, change: &Change<State<Self>>) -> Result<()> {
        let planned = &change.planned.model;
        if let Some(network) = require_for_replacement(op, change, "network_id", &planned.network_id).await? {
            for wish in planned.fixed_ips.iter().flatten() {
                require_for_replacement(op, change, "fixed_ips", &wish.subnet_id).await?;
                if let Some(ip) = ip(&wish.ip_address) {
                    op.subnets().check_ip_on(&network, ip).await.map_err(|error| error.at("fixed_ips"))?;
                }
            }
        }
        let needs = [
            ("dns_name", dns::EXTENSION),
            ("vnic_type", "binding"),
            ("binding_profile", "binding"),
            ("extra_dhcp_options", "extra_dhcp_opt"),
        ];
        let config = &change.config.model;
        Error::all([
            labels::check_port_security(op, config.port_security_enabled).await,
            require_for(op, config, &needs).await,
        ])
    }

    async fn finish(&self, op: &Operation<'_>, port: Port) -> Result<Port> {
        match self.extra_dhcp_options.as_ref_option() {
            Some(options) => op.ports().set_dhcp_options(port, &dhcp::to_wire(options)).await,
            None => Ok(port),
        }
    }

    async fn delete(&self, op: &Operation<'_>, id: &Id<Port>) -> Result<()> {
        let holders = || ports_that_stay(op, vec![("id", id.to_string())], |port| port.id() == id);
        delete_when_free::<Port, _>(op, op.ports().delete_call(id), holders).await
    }
}
