//! `steady_network`.

use std::collections::BTreeSet;

use async_trait::async_trait;

use super::{
    neutron::{self, Labels},
    neutron_resource::{Fields, NeutronModel},
};
use crate::{
    engine::{Change, model, optional, rules},
    error::Result,
    lifecycle::State,
    openstack::{Api, Id, network::Network},
};

model! {
    /// A private network. Servers can join it once it has a subnet.
    pub struct NetworkModel {
        /// The network's name.
        name: String = neutron::name(),
        /// A text for people.
        description: String = neutron::description(),
        /// Neutron's tags.
        tags: BTreeSet<String> = neutron::tags(),
        /// Whether it carries traffic.
        admin_state_up: bool = optional().default(true),
        /// Its largest packet, in bytes. Left out, the cloud chooses.
        mtu: i64 = optional().or_computed().rule(rules::between(68.0, 65535.0)),
        /// Whether new ports get security groups and a guard against spoofing. Left out, the cloud chooses.
        port_security_enabled: bool = optional().or_computed(),
    }
}

#[async_trait]
impl NeutronModel for NetworkModel {
    const NAME: &'static str = "steady_network";
    type Object = Network;

    fn labels(&self) -> Labels<'_> {
        Labels { description: &self.description, tags: &self.tags }
    }

    async fn plan(api: &Api<'_>, change: &mut Change<State<Self>>) -> Result<()> {
        neutron::check_port_security(api, change.config.model.port_security_enabled).await
    }

    fn fields(&self) -> Fields {
        Fields::default()
            .with("name", self.name.as_ref())
            .with("admin_state_up", self.admin_state_up)
            .with("mtu", self.mtu)
            .with("port_security_enabled", self.port_security_enabled)
    }

    fn show(&mut self, network: &Network) {
        (self.name, self.description, self.tags) = neutron::shown(&network.standard);
        self.admin_state_up = network.admin_state_up.into();
        self.mtu = network.mtu.into();
        self.port_security_enabled = network.port_security_enabled.into();
    }

    async fn delete(&self, api: &Api<'_>, id: &Id<Network>) -> Result<()> {
        api.delete_network(id).await
    }
}
