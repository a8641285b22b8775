//! `steady_router`.

use std::collections::BTreeSet;

use async_trait::async_trait;
use serde_json::json;

use super::{
    address::{check_external_network, external_network},
    neutron::{self, Labels},
    neutron_resource::{Fields, NeutronModel},
};
use crate::{
    engine::{Change, Value, computed, model, optional, rules},
    error::{Error, Result},
    lifecycle::{State, respell},
    openstack::{
        Api, Id,
        network::Network,
        router::{GATEWAY_IN_USE, Router},
        without_nulls,
    },
};

model! {
    /// A router, which joins subnets to each other and to an external network. Public addresses need one.
    pub struct RouterModel {
        /// The router's name.
        name: String = neutron::name(),
        /// A text for people.
        description: String = neutron::description(),
        /// Neutron's tags.
        tags: BTreeSet<String> = neutron::tags(),
        /// Whether it carries traffic.
        admin_state_up: bool = optional().default(true),
        /// Name or id of the external network for its gateway. Left out, it has no gateway.
        external_network: String = optional().rule(rules::not_empty()),
        /// The id of that network.
        external_network_id: Id<Network> = computed().follows(&["external_network"]),
        /// The gateway's IPs, from which the traffic of servers without a public address seems to come.
        external_ips: Vec<String> = computed().follows(&["external_network"]),
    }
}

#[async_trait]
impl NeutronModel for RouterModel {
    const NAME: &'static str = "steady_router";
    const UPDATE_HELD_UP: &'static [&'static str] = GATEWAY_IN_USE;
    type Object = Router;

    fn labels(&self) -> Labels<'_> {
        Labels { description: &self.description, tags: &self.tags }
    }

    async fn plan(api: &Api<'_>, change: &mut Change<State<Self>>) -> Result<()> {
        if change.prior.is_none() {
            api.require_extension("router", "A router").await?;
        }
        let planned = &mut change.planned.model;
        if planned.external_network_id.is_unknown()
            && let (Some(prior), Some(text)) = (&change.prior, planned.external_network.as_ref_option())
            && let Some(held) = prior.model.external_network_id.as_ref_option()
            && api.means(text, held).await?
        {
            // Were they unknown, whatever is built from them would be replaced.
            planned.external_network_id = held.clone().into();
            planned.external_ips = prior.model.external_ips.clone();
        }
        if planned.external_network_id.is_unknown() && planned.external_network.is_value() {
            check_external_network(api, &planned.external_network)
                .await
                .map_err(|error| error.at("external_network"))?;
        }
        Ok(())
    }

    async fn resolve(&mut self, api: &Api<'_>) -> Result<()> {
        if self.external_network.is_null() {
            self.external_network_id = Value::Null;
        } else if !self.external_network_id.is_value() {
            let network = external_network(api, &self.external_network).await;
            self.external_network_id = network.map_err(|error| error.at("external_network"))?.into();
        }
        Ok(())
    }

    fn fields(&self) -> Fields {
        let gateway = without_nulls(json!({ "network_id": self.external_network_id.as_ref_option() }));
        Fields::default()
            .with("name", self.name.as_ref())
            .with("admin_state_up", self.admin_state_up)
            .with("external_gateway_info", Value::Value(gateway))
    }

    async fn respell(&mut self, api: &Api<'_>, router: &Router) -> Result<()> {
        match &router.gateway {
            Some(gateway) => {
                respell(api, &mut self.external_network, &mut self.external_network_id, &gateway.network_id).await?
            }
            None => self.external_network = Value::Null,
        }
        Ok(())
    }

    fn show(&mut self, router: &Router) {
        (self.name, self.description, self.tags) = neutron::shown(&router.standard);
        self.admin_state_up = router.admin_state_up.into();
        self.external_network_id = router.gateway.as_ref().map(|gateway| gateway.network_id.clone()).into();
        let ips = router.gateway.iter().flat_map(|gateway| &gateway.external_fixed_ips);
        self.external_ips = Value::Value(ips.map(|fixed| fixed.ip_address.to_string()).collect());
    }

    async fn explain_refused_update(api: &Api<'_>, id: &Id<Router>, error: Error) -> Error {
        api.explain_gateway_in_use(id, error).await
    }

    async fn delete(&self, api: &Api<'_>, id: &Id<Router>) -> Result<()> {
        api.delete_router(id).await
    }
}
