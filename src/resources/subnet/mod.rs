//! `steady_subnet`.

mod migration;
mod release;

use std::{collections::BTreeSet, net::IpAddr};

use async_trait::async_trait;
use ipnet::{IpAdd, IpNet, IpSub};

use super::shared::{
    holders::delete_when_free,
    labels,
    neutron::NeutronModel,
    spelling::{ip, is_cidr, keep_if_same, prefix},
    wire::{Wire, Wired},
};
use crate::{
    Locked,
    engine::{Change, Removal, Value, model, optional, required, rules},
    error::{Error, Result},
    lifecycle::{Filter, Needs, Operation, PlannedAction, State, known, require_for_replacement},
    openstack::{
        Id,
        neutron::{
            Network, Subnet, parse_prefix,
            subnet::{Pool, Route},
        },
        quota::Quota,
    },
};

const STATEFUL: &str = "dhcpv6-stateful";
const IPV6_MODES: &[&str] = &["slaac", STATEFUL, "dhcpv6-stateless"];

model! {
    /// A range of private IPs on a network.
    pub struct SubnetModel {
        /// The id of its network.
        network_id: Id<Network> = required().forces_replacement().rule(rules::not_empty()),
        /// The range, in IPv4 or IPv6. Host bits are ignored.
        cidr: String = required().forces_replacement().rule(is_cidr()),
        /// The subnet's name.
        name: String = labels::name(),
        /// A free-form description.
        description: String = labels::description(),
        /// Neutron's tags.
        tags: BTreeSet<String> = labels::tags(),
        /// The IP version, 4 or 6. Defaults to that of `cidr`.
        ip_version: i64 = optional().or_computed(),
        /// The IP that a router interface takes, and that servers use as their gateway. Defaults to the subnet's first
        /// IP.
        gateway_ip: String = optional().or_computed().rule(rules::ip_address()),
        /// Gives servers no gateway.
        no_gateway: bool = optional().default(false),
        /// Whether servers get their IP by DHCP.
        enable_dhcp: bool = optional().default(true),
        /// The DNS servers that DHCP announces, in order.
        dns_nameservers: Vec<String> = optional().default([]).rule(rules::ip_address().for_each_element()),
        /// The IPs that ports get unless they ask for one. Defaults to every IP but the gateway's.
        allocation_pools: Vec<AllocationPool> = optional().or_computed().rule(rules::elements(1..=1000)),
        /// The routes that DHCP announces. Beside a `steady_subnet_route`, list this in `ignore_changes`.
        host_routes: Vec<HostRoute> = optional().default([]),
        /// How ports get their IPv6 address.
        ipv6_address_mode: String = optional().forces_replacement().rule(rules::one_of(IPV6_MODES)),
        /// What routers advertise about that.
        ipv6_ra_mode: String = optional().forces_replacement().rule(rules::one_of(IPV6_MODES)),
    }
}

model! {
    pub struct AllocationPool {
        /// The first IP.
        start: String = required().rule(rules::ip_address()),
        /// The last IP.
        end: String = required().rule(rules::ip_address()),
    }
}

model! {
    pub struct HostRoute {
        /// The route's destination.
        destination_cidr: String = required().rule(is_cidr()),
        /// The route's next hop.
        next_hop: String = required().rule(rules::ip_address()),
    }
}

fn version(cidr: IpNet) -> i64 {
    if cidr.addr().is_ipv4() { 4 } else { 6 }
}

fn servers(texts: &[String]) -> Vec<Option<IpAddr>> {
    texts.iter().map(|text| text.parse().ok()).collect()
}

/// In one spelling.
fn plain<T: ToString>(parsed: Option<T>) -> String {
    parsed.map(|value| value.to_string()).unwrap_or_default()
}

/// The pools, cut around one IP.
fn without(gateway: IpAddr, all: &[AllocationPool]) -> Vec<AllocationPool> {
    let (before, after): (IpAddr, IpAddr) = match gateway {
        IpAddr::V4(ip) => (ip.saturating_sub(1_u32).into(), ip.saturating_add(1_u32).into()),
        IpAddr::V6(ip) => (ip.saturating_sub(1_u128).into(), ip.saturating_add(1_u128).into()),
    };
    let cut = |pool: &AllocationPool| match (ip(&pool.start), ip(&pool.end)) {
        (Some(start), Some(end)) if (start..=end).contains(&gateway) => [(start, before), (after, end)]
            .into_iter()
            .filter(|(start, end)| start <= end)
            .map(|(start, end)| AllocationPool { start: start.to_string().into(), end: end.to_string().into() })
            .collect(),
        _ => vec![pool.clone()],
    };
    all.iter().flat_map(cut).collect()
}

impl Wired for SubnetModel {
    fn wire(&mut self, wire: &mut Wire) {
        wire.field("network_id").create_only().plain(&mut self.network_id);
        wire.field("cidr").create_only().spelled(&mut self.cidr, |text| plain(parse_prefix(text)), |text| text);
        self.ip_version = prefix(&self.cidr).map(version).into();
        wire.field("ip_version").create_only().read_once(&mut self.ip_version);
        wire.field("ipv6_address_mode").create_only().plain(&mut self.ipv6_address_mode);
        wire.field("ipv6_ra_mode").create_only().plain(&mut self.ipv6_ra_mode);
        wire.field("name").text(&mut self.name);
        wire.field("enable_dhcp").plain(&mut self.enable_dhcp);
        // Here a null means "none", so it is sent.
        wire.field("gateway_ip").custom(
            &mut self.gateway_ip,
            |text| (!text.is_unknown()).then(|| ip(text)),
            |shown: Option<IpAddr>, text| {
                if !text.is_value() || ip(text) != shown {
                    *text = shown.map(|gateway| gateway.to_string()).into();
                }
            },
        );
        wire.field("gateway_ip").read_only(&mut self.no_gateway, |gateway: Option<IpAddr>| Some(gateway.is_none()));
        wire.field("dns_nameservers").spelled(
            &mut self.dns_nameservers,
            |texts| Vec::from_iter(servers(texts).into_iter().map(plain)),
            |texts| texts,
        );
        wire.field("allocation_pools").spelled(
            &mut self.allocation_pools,
            |all| {
                BTreeSet::from_iter(
                    all.iter().map(|pool| Pool { start: plain(ip(&pool.start)), end: plain(ip(&pool.end)) }),
                )
            },
            |all| {
                all.into_iter().map(|pool| AllocationPool { start: pool.start.into(), end: pool.end.into() }).collect()
            },
        );
        let route = |route: &HostRoute| Route {
            destination: plain(prefix(&route.destination_cidr)),
            nexthop: plain(ip(&route.next_hop)),
        };
        wire.field("host_routes").spelled(
            &mut self.host_routes,
            |all| BTreeSet::from_iter(all.iter().map(route)),
            |all| {
                all.into_iter()
                    .map(|route| HostRoute {
                        destination_cidr: route.destination.into(),
                        next_hop: route.nexthop.into(),
                    })
                    .collect()
            },
        );
    }
}

#[async_trait]
impl NeutronModel for SubnetModel {
    const NAME: &'static str = "steady_subnet";
    const PLURAL: Option<&'static str> = Some("steady_subnets");
    const SHARED: &'static [&'static str] = &["host_routes"];
    type Object = Subnet;

    fn needs(&self) -> Needs {
        Needs::one(Quota::SUBNETS)
    }

    fn filters() -> Vec<Filter<Subnet>> {
        vec![
            Filter::new("network_id", "The id of its network.", |subnet: &Subnet| Some(subnet.network_id.clone()))
                .sent_as("network_id"),
            Filter::new("cidr", "Its range.", |subnet| Some(subnet.cidr.to_string())),
            Filter::new("ip_version", "4 or 6.", |subnet| Some(if subnet.cidr.addr().is_ipv4() { 4_i64 } else { 6 })),
        ]
    }

    fn validate(&self) -> Result<()> {
        let refuse =
            |attribute, problem: String| Err(Error::invalid(format!("`{attribute}` {problem}.")).at(attribute));
        if self.no_gateway.contains(&true) && self.gateway_ip.is_value() {
            return refuse("gateway_ip", "must not be set together with `no_gateway`".into());
        }
        let Some(cidr) = prefix(&self.cidr) else { return Ok(()) };
        if self.ip_version.iter().any(|given| *given != version(cidr)) {
            return refuse("ip_version", format!("must be {} for {cidr}", version(cidr)));
        }
        let name_servers = self.dns_nameservers.as_deref_option().map(servers).unwrap_or_default();
        let route_ends = self.host_routes.iter().flatten().flat_map(|route| {
            [prefix(&route.destination_cidr).map(|destination| destination.addr()), ip(&route.next_hop)]
        });
        for (attribute, ips) in [
            ("gateway_ip", vec![ip(&self.gateway_ip)]),
            ("dns_nameservers", name_servers),
            ("host_routes", route_ends.collect()),
        ] {
            if ips.iter().flatten().any(|ip| ip.is_ipv4() != cidr.addr().is_ipv4()) {
                return refuse(attribute, format!("must be in IPv{}, as {cidr} is", version(cidr)));
            }
        }
        if matches!(self.enable_dhcp, Value::Null | Value::Value(true)) && cidr.prefix_len() + 2 > cidr.max_prefix_len()
        {
            return refuse("cidr", "must hold at least 4 IPs, unless `enable_dhcp` is false".into());
        }
        for (attribute, mode) in [("ipv6_address_mode", &self.ipv6_address_mode), ("ipv6_ra_mode", &self.ipv6_ra_mode)]
        {
            let problem = match mode.as_deref_option() {
                None => continue,
                Some(_) if version(cidr) == 4 => "needs an IPv6 `cidr`",
                Some(_) if self.enable_dhcp.contains(&false) => "needs `enable_dhcp`",
                Some(mode) if mode != STATEFUL && cidr.prefix_len() != 64 => "needs a `cidr` that ends in /64",
                Some(mode) if self.ipv6_address_mode.iter().any(|other| other != mode) => {
                    "must be the same as `ipv6_address_mode`"
                }
                Some(_) => continue,
            };
            return refuse(attribute, problem.into());
        }
        for pool in self.allocation_pools.iter().flatten() {
            let (Some(start), Some(end)) = (ip(&pool.start), ip(&pool.end)) else { continue };
            if start > end || !cidr.contains(&start) || !cidr.contains(&end) {
                return refuse("allocation_pools", format!("has {start} to {end}, which is no range within {cidr}"));
            }
            if let Some(gateway) = ip(&self.gateway_ip).filter(|gateway| (start..=end).contains(gateway)) {
                return refuse("allocation_pools", format!("must leave out the gateway, {gateway}"));
            }
        }
        Ok(())
    }

    async fn plan(op: &Operation<'_>, change: &mut Change<State<Self>>) -> Result<()> {
        if let Some(replaced) = &change.replaced_id {
            let network = op.subnets().get(&Id::new(replaced)).await?.map(|subnet| subnet.network_id);
            op.run.renumbered.locked().extend(network);
        }
        keep_if_same(change, &["cidr"], |model| prefix(&model.cidr));
        let planned = &mut change.planned.model;
        if change.config.model.gateway_ip.is_null() {
            planned.gateway_ip = match (planned.no_gateway, planned.gateway_ip.take()) {
                (Value::Value(true), _) => Value::Null,
                (Value::Unknown, _) => Value::Unknown,
                (_, Value::Null) => prefix(&planned.cidr)
                    .and_then(|cidr| cidr.hosts().next())
                    .map_or(Value::Unknown, |first| first.to_string().into()),
                (_, held) => held,
            };
        }
        // Neutron refuses a gateway within a pool, and makes room for one only in a new subnet.
        if change.config.model.allocation_pools.is_null() {
            if planned.gateway_ip.is_unknown() {
                planned.allocation_pools = Value::Unknown;
            } else if let Some(gateway) = ip(&planned.gateway_ip) {
                planned.allocation_pools = planned.allocation_pools.take().map(|all| without(gateway, &all));
            }
        }
        Ok(())
    }

    async fn check(op: &Operation<'_>, change: &Change<State<Self>>) -> Result<()> {
        let planned = &change.planned.model;
        let network = require_for_replacement(op, change, "network_id", &planned.network_id).await?;
        for id in
            network.iter().flat_map(|network| &network.subnets).filter(|id| change.replaced_id.as_ref() != Some(id))
        {
            let overlaps = |other: &Subnet| {
                prefix(&planned.cidr).is_some_and(|cidr| cidr.contains(&other.cidr) || other.cidr.contains(&cidr))
            };
            if let Some(other) = op.subnets().look_up_id(id).await?.filter(overlaps)
                && op.run.planned_action(id).await != Some(PlannedAction::Goes)
            {
                return Err(Error::invalid(format!(
                    "`cidr` overlaps {}, of subnet {id} on the same network.",
                    other.cidr
                ))
                .at("cidr"));
            }
        }
        Ok(())
    }

    async fn users_in_state(&self, op: &Operation<'_>, id: &Id<Subnet>) -> Result<Vec<String>> {
        release::ports_in_state(op, id, known(&self.network_id)?).await
    }

    async fn delete(&self, op: &Operation<'_>, id: &Id<Subnet>) -> Result<()> {
        let network = known(&self.network_id)?;
        op.run.renumbered.locked().extend((op.removal == Some(Removal::Replaced)).then(|| network.clone()));
        delete_when_free::<Subnet, _>(op, op.subnets().delete_call(id), || release::free(op, id, network)).await
    }
}
