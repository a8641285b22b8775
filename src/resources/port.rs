//! `steady_port`.

use std::collections::BTreeSet;

use async_trait::async_trait;
use ipnet::IpNet;
use serde_json::json;

use super::{
    neutron::{self, Labels},
    neutron_resource::{Fields, NeutronModel},
    spelling::{ip, is_ip_or_cidr, is_mac_address, keep, keep_if_same, prefix},
};
use crate::{
    engine::{Change, Value, computed, model, optional, required, rules},
    error::{Error, Result},
    lifecycle::State,
    openstack::{Api, Id, network::Network, port::Port, security_group::SecurityGroup, subnet::Subnet, without_nulls},
};

model! {
    /// A network interface that keeps its IPs and security groups from one server to the next.
    pub struct PortModel {
        /// The id of its network.
        network_id: Id<Network> = required().forces_replacement().rule(rules::not_empty()),
        /// The port's name.
        name: String = neutron::name(),
        /// A text for people.
        description: String = neutron::description(),
        /// Neutron's tags.
        tags: BTreeSet<String> = neutron::tags(),
        /// Whether it carries traffic.
        admin_state_up: bool = optional().default(true),
        /// Its IPs. Left out, the cloud chooses.
        fixed_ips: Vec<FixedIp> = optional().or_computed(),
        /// The ids of its security groups, which a server that uses the port never changes. Left out, a new port
        /// gets the project's `default` group.
        security_group_ids: BTreeSet<Id<SecurityGroup>> = optional().or_computed().rule(rules::not_empty().for_each_element()),
        /// Whether security groups and the guard against spoofing apply. Left out, as on its network.
        port_security_enabled: bool = optional().or_computed(),
        /// Other addresses that the port may send from, such as a virtual IP.
        allowed_address_pairs: Vec<AddressPair> = optional().default([]),
        /// Its MAC address. Left out, the cloud chooses.
        mac_address: String = optional().or_computed().forces_replacement().rule(is_mac_address()),
        /// All its IPs, IPv4 first.
        all_fixed_ips: Vec<String> = computed().follows(&["fixed_ips"]),
    }
}

model! {
    pub struct FixedIp {
        /// The id of the subnet. Left out, the one that holds `ip_address`.
        subnet_id: Id<Subnet> = optional().rule(rules::not_empty()),
        /// The IP. Left out, a free one of the subnet.
        ip_address: String = optional().rule(rules::ip_address()),
    }
}

model! {
    pub struct AddressPair {
        /// An IP or a CIDR.
        ip_address: String = required().rule(is_ip_or_cidr()),
        /// Left out, the port's own.
        mac_address: String = optional().rule(is_mac_address()),
    }
}

/// Whether each wish has an IP of its own. Neutron adds IPv6 addresses unasked, from subnets that use SLAAC.
fn is_granted(wishes: &[FixedIp], port: &Port) -> bool {
    let (mut left, mut wishes) = (port.fixed_ips.clone(), wishes.to_vec());
    wishes.sort_by_key(|wish| wish.ip_address.is_null());
    let all_met = wishes.iter().all(|wish| {
        let met = left.iter().position(|fixed| {
            wish.subnet_id.iter().all(|subnet| *subnet == fixed.subnet_id)
                && ip(&wish.ip_address).is_none_or(|ip| ip == fixed.ip_address)
        });
        met.map(|index| left.swap_remove(index)).is_some()
    });
    all_met && left.iter().all(|fixed| fixed.ip_address.is_ipv6())
}

/// Keeps `all_fixed_ips` known when `fixed_ips` only describes them anew, or whatever is built from them is replaced.
async fn keep_ips_if_respelled(api: &Api<'_>, change: &mut Change<State<PortModel>>) -> Result<()> {
    let planned = &mut change.planned.model;
    if planned.all_fixed_ips.is_unknown()
        && let (Some(prior), Some(wishes)) = (&change.prior, planned.fixed_ips.as_ref_option())
        && wishes.iter().all(|wish| !wish.subnet_id.is_unknown() && !wish.ip_address.is_unknown())
        && let Some(id) = prior.record.id::<Port>()
        && api.get(&id).await?.is_some_and(|port| port.fixed_ips.len() == wishes.len() && is_granted(wishes, &port))
    {
        planned.all_fixed_ips = prior.model.all_fixed_ips.clone();
    }
    Ok(())
}

fn pairs(pairs: &[AddressPair], own_mac: &str) -> BTreeSet<(Option<IpNet>, String)> {
    let mac = |pair: &AddressPair| pair.mac_address.as_deref_option().unwrap_or(own_mac).to_lowercase();
    pairs.iter().map(|pair| (prefix(&pair.ip_address), mac(pair))).collect()
}

#[async_trait]
impl NeutronModel for PortModel {
    const NAME: &'static str = "steady_port";
    const EMPTY_BY_DEFAULT: &'static [&'static str] = &["allowed_address_pairs"];
    type Object = Port;

    fn labels(&self) -> Labels<'_> {
        Labels { description: &self.description, tags: &self.tags }
    }

    fn validate(&self) -> Result<()> {
        if self.fixed_ips.iter().flatten().any(|fixed| fixed.subnet_id.is_null() && fixed.ip_address.is_null()) {
            return Err(Error::invalid("Each of `fixed_ips` needs a `subnet_id` or an `ip_address`.").at("fixed_ips"));
        }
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

    async fn plan(api: &Api<'_>, change: &mut Change<State<Self>>) -> Result<()> {
        keep_if_same(change, &["mac_address"], |model| Some(model.mac_address.as_ref_option()?.to_lowercase()));
        keep_ips_if_respelled(api, change).await?;
        let (config, planned) = (&change.config.model, &mut change.planned.model);
        match config.port_security_enabled {
            _ if !config.security_group_ids.is_null() => {}
            Value::Value(false) => planned.security_group_ids = BTreeSet::new().into(),
            Value::Unknown => planned.security_group_ids = Value::Unknown,
            _ => {}
        }
        neutron::check_port_security(api, config.port_security_enabled).await
    }

    fn fixed_fields(&self) -> Fields {
        Fields::default().with("network_id", self.network_id.as_ref()).with("mac_address", self.mac_address.as_ref())
    }

    fn fields(&self) -> Fields {
        let fixed_ip = |fixed: &FixedIp| {
            without_nulls(json!({ "subnet_id": fixed.subnet_id.as_ref_option(), "ip_address": ip(&fixed.ip_address) }))
        };
        let pair = |pair: &AddressPair| {
            without_nulls(
                json!({ "ip_address": pair.ip_address.as_ref_option(), "mac_address": pair.mac_address.as_ref_option() }),
            )
        };
        Fields::default()
            .with("name", self.name.as_ref())
            .with("admin_state_up", self.admin_state_up)
            .with("fixed_ips", self.fixed_ips.as_ref().map(|all| Vec::from_iter(all.iter().map(fixed_ip))))
            .with("security_groups", self.security_group_ids.as_ref())
            .with("port_security_enabled", self.port_security_enabled)
            .with(
                "allowed_address_pairs",
                self.allowed_address_pairs.as_ref().map(|all| Vec::from_iter(all.iter().map(pair))),
            )
    }

    fn show(&mut self, port: &Port) {
        (self.name, self.description, self.tags) = neutron::shown(&port.standard);
        self.network_id = port.network_id.clone().into();
        self.admin_state_up = port.admin_state_up.into();
        let mut fixed_ips = port.fixed_ips.clone();
        fixed_ips.sort_by_key(|fixed| fixed.ip_address);
        self.all_fixed_ips = Value::Value(fixed_ips.iter().map(|fixed| fixed.ip_address.to_string()).collect());
        if !self.fixed_ips.iter().any(|wishes| is_granted(wishes, port)) {
            let shown = fixed_ips.into_iter().map(|fixed| FixedIp {
                subnet_id: fixed.subnet_id.into(),
                ip_address: fixed.ip_address.to_string().into(),
            });
            self.fixed_ips = Value::Value(shown.collect());
        }
        self.security_group_ids = port.security_groups.clone().into();
        self.port_security_enabled = port.port_security_enabled.into();
        let shown = port.allowed_address_pairs.iter().cloned().map(|pair| AddressPair {
            ip_address: pair.ip_address.into(),
            mac_address: Value::Value(pair.mac_address).filter(|mac| *mac != port.mac_address),
        });
        keep(&mut self.allowed_address_pairs, shown.collect(), |all| pairs(all, &port.mac_address));
        keep(&mut self.mac_address, port.mac_address.clone(), |mac| mac.to_lowercase());
    }

    async fn delete(&self, api: &Api<'_>, id: &Id<Port>) -> Result<()> {
        api.delete_port(id).await
    }
}
