//! The attributes of `steady_load_balancer`.

use std::collections::BTreeSet;

use crate::{
    engine::{Attribute, computed, model, optional, rules},
    openstack::{
        Id,
        neutron::{Address, Network, Port, SecurityGroup, Subnet},
        octavia::shapes,
    },
    resources::shared::{
        octavia::{
            Balanced,
            arguments::{self, uuid},
        },
        public_address::{Addressed, Owned},
        wire::{Wire, Wired},
    },
};

model! {
    /// A load balancer, with a public address if you ask for one. Listeners and pools say what it does.
    pub struct BalancerModel {
        /// Its name.
        name: String = arguments::label(),
        /// A free-form description. Steady keeps 33 of Octavia's 255 characters for taking over from a killed run.
        description: String = arguments::label_of_up_to(222),
        /// Its tags.
        tags: BTreeSet<String> = arguments::tags(),
        /// The id of the subnet that its IP comes from. Set this, `network_id` or `port_id`.
        subnet_id: Id<Subnet> = chosen().rule(uuid()),
        /// The id of the network that its IP comes from.
        network_id: Id<Network> = chosen().rule(uuid()),
        /// The id of the Neutron port that has its IP. One that you give stays when the balancer goes.
        port_id: Id<Port> = chosen().rule(uuid()),
        /// Its IP. By default the cloud chooses.
        private_ip: String = chosen().rule(rules::ip_address()),
        /// Whether it gets a floating IP of its own, which is released with it.
        public_address: bool = optional().default(false),
        /// The name or id of the external network for that address. Defaults to the cloud's default external network.
        public_network: String = optional().rule(rules::not_empty()),
        /// The ids of the security groups of its port. If you leave it out, the current value stays.
        security_group_ids: BTreeSet<Id<SecurityGroup>> = optional().or_computed().rule(uuid().for_each_element()),
        /// Whether it carries traffic.
        admin_state_up: bool = optional().default(true),
        /// Octavia's provider, such as `amphora` or `ovn`. By default the cloud chooses.
        provider_name: String = chosen().rule(rules::characters(1..=64)),
        /// The id of one of Octavia's flavors. By default the cloud chooses.
        flavor_id: String = chosen().rule(uuid()),
        /// One of Octavia's availability zones. By default the cloud chooses.
        availability_zone: String = chosen().rule(rules::characters(1..=255)),
        /// The id of a QoS policy for its port, or `""` for none. If you leave it out, the current value stays.
        qos_policy_id: Id<QosPolicy> = optional().or_computed(),
        /// The public address that it owns.
        public_ip: String = computed(),
        /// The id of that address.
        public_address_id: Id<Address> = computed(),
        /// `ACTIVE`, or `ERROR` if the cloud has failed at it.
        status: String = computed().volatile(),
    }
}

/// Steady manages none, and only passes the id on.
pub enum QosPolicy {}

fn chosen() -> Attribute {
    optional().or_computed().forces_replacement()
}

impl Wired for BalancerModel {
    fn wire(&mut self, wire: &mut Wire) {
        wire.field("name").text(&mut self.name);
        wire.field("description").text(&mut self.description);
        wire.field("tags").or_empty(&mut self.tags);
        wire.field("vip_subnet_id").create_only().plain(&mut self.subnet_id);
        wire.field("vip_network_id").create_only().plain(&mut self.network_id);
        wire.field("vip_port_id").create_only().plain(&mut self.port_id);
        wire.field("vip_address").create_only().ip(&mut self.private_ip);
        wire.field("admin_state_up").plain(&mut self.admin_state_up);
        // Octavia answers an alias, such as `octavia`, with the provider's own name.
        wire.field("provider").create_only().read_once(&mut self.provider_name);
        wire.field("flavor_id").create_only().plain(&mut self.flavor_id);
        wire.field("availability_zone").create_only().plain(&mut self.availability_zone);
        wire.field("vip_qos_policy_id").id_or_none(&mut self.qos_policy_id);
    }
}

impl Balanced for BalancerModel {
    type Shape = shapes::LoadBalancer;
}

impl Addressed for BalancerModel {
    const NOUN: &'static str = "load balancer";

    fn address(&mut self) -> Owned<'_> {
        Owned {
            is_wanted: &mut self.public_address,
            network: &mut self.public_network,
            id: &mut self.public_address_id,
            ip: &mut self.public_ip,
        }
    }
}
