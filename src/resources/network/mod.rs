//! `steady_network`.

mod migration;

use std::collections::BTreeSet;

use async_trait::async_trait;

use super::shared::{
    dns,
    extensions::require_for,
    holders::{delete_when_free, ports_that_stay},
    labels,
    neutron::NeutronModel,
    wire::{Wire, Wired},
};
use crate::{
    engine::{Change, model, optional, rules},
    error::{Error, Result},
    lifecycle::{Filter, Needs, Operation, State},
    openstack::{Id, neutron::Network, quota::Quota},
};

model! {
    /// A private network. Servers can join it once it has a subnet.
    pub struct NetworkModel {
        /// The network's name.
        name: String = labels::name(),
        /// A free-form description.
        description: String = labels::description(),
        /// Neutron's tags.
        tags: BTreeSet<String> = labels::tags(),
        /// Whether it carries traffic.
        admin_state_up: bool = optional().default(true),
        /// Its largest packet, in bytes. By default the cloud chooses.
        mtu: i64 = optional().or_computed().rule(rules::between(68.0, 65535.0)),
        /// Whether new ports get security groups and protection against spoofing. By default the cloud chooses.
        port_security_enabled: bool = optional().or_computed(),
        /// The zone in which the cloud's DNS publishes its ports, or `""` for none. The last dot and letter case make
        /// no difference. If you leave it out, the current value stays.
        dns_domain: String = dns::argument(),
        /// The availability zones in which its DHCP servers may run. By default the cloud chooses.
        availability_zone_hints: BTreeSet<String> = optional().or_computed().forces_replacement().rule(rules::not_empty().for_each_element()),
        /// The type of its segment, such as `vlan`, `vxlan` or OVHcloud's `vrack`. Neutron's default policy lets only an
        /// admin set or see a network's segment.
        network_type: String = optional().or_computed().forces_replacement().rule(rules::not_empty()),
        /// The operator's name for the physical network under it.
        physical_network: String = optional().or_computed().forces_replacement().rule(rules::not_empty()),
        /// Its VLAN or tunnel id.
        segmentation_id: i64 = optional().or_computed().forces_replacement().rule(rules::between(0.0, u32::MAX as f64)),
    }
}

impl Wired for NetworkModel {
    fn wire(&mut self, wire: &mut Wire) {
        wire.field("name").text(&mut self.name);
        wire.field("admin_state_up").plain(&mut self.admin_state_up);
        wire.field("mtu").plain(&mut self.mtu);
        wire.field("port_security_enabled").plain(&mut self.port_security_enabled);
        wire.field("dns_domain").spelled(&mut self.dns_domain, |name| dns::domain(name), |name| name);
        wire.field("availability_zone_hints").create_only().empty_by_default().plain(&mut self.availability_zone_hints);
        wire.field("provider:network_type").create_only().maybe_hidden(&mut self.network_type);
        wire.field("provider:physical_network").create_only().maybe_hidden(&mut self.physical_network);
        wire.field("provider:segmentation_id").create_only().maybe_hidden(&mut self.segmentation_id);
    }
}

#[async_trait]
impl NeutronModel for NetworkModel {
    const NAME: &'static str = "steady_network";
    type Object = Network;

    fn needs(&self) -> Needs {
        Needs::one(Quota::NETWORKS)
    }

    fn filters() -> Vec<Filter<Network>> {
        vec![
            Filter::new("external", "Whether public addresses come from it.", |network| Some(network.external)),
            Filter::new("shared", "Whether other projects can use it.", |network| Some(network.shared)),
            Filter::new("subnet_ids", "The ids of its subnets, or of some of them.", |network| {
                Some(network.subnets.clone())
            }),
        ]
    }

    async fn check(op: &Operation<'_>, change: &Change<State<Self>>) -> Result<()> {
        let needs = [("dns_domain", dns::EXTENSION), ("availability_zone_hints", "network_availability_zone")];
        let config = &change.config.model;
        Error::all([
            labels::check_port_security(op, config.port_security_enabled).await,
            require_for(op, config, &needs).await,
        ])
    }

    /// Its subnets go first, and take it off the servers.
    async fn delete(&self, op: &Operation<'_>, id: &Id<Network>) -> Result<()> {
        let holders = || ports_that_stay(op, vec![("network_id", id.to_string())], |port| port.network_id == *id);
        delete_when_free::<Network, _>(op, op.networks().delete_call(id), holders).await
    }
}
