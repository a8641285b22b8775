//! `steady_router`.

mod migration;

use std::{collections::BTreeSet, net::IpAddr};

use async_trait::async_trait;
use serde_json::json;

use super::shared::{
    addresses::{check_external_network, external_network},
    extensions::require_for,
    fixed_ips::{self, FixedIp},
    holders::{addresses_through, delete_when_free, describe_address, held_by, ports_that_stay},
    labels,
    neutron::NeutronModel,
    wire::{Wire, Wired},
};
use crate::{
    engine::{Change, Value, computed, model, optional, rules},
    error::{Error, Result},
    lifecycle::{Needs, Operation, State, respell},
    openstack::{
        Id, Kind,
        neutron::{Network, Router, router::Gateway},
        quota::Quota,
        without_nulls,
    },
};

model! {
    /// A router, which joins subnets to each other and to an external network. Public addresses need one.
    pub struct RouterModel {
        /// The router's name.
        name: String = labels::name(),
        /// A free-form description.
        description: String = labels::description(),
        /// Neutron's tags.
        tags: BTreeSet<String> = labels::tags(),
        /// Whether it carries traffic.
        admin_state_up: bool = optional().default(true),
        /// Name or id of the external network for its gateway. Without it, the router has no gateway.
        external_network: String = optional().rule(rules::not_empty()),
        /// Whether the gateway does source NAT for servers that have no floating IP. Neutron's default policy lets only
        /// an admin turn that off. If you leave it out, the current value stays, and the cloud chooses for a new
        /// gateway.
        enable_snat: bool = optional().or_computed().follows(&["external_network"]),
        /// The gateway's IPs. Neutron's default policy lets only an admin ask for them. By default the cloud chooses.
        external_fixed_ips: Vec<FixedIp> = optional().or_computed().follows(&["external_network"]),
        /// The availability zones in which it may run. By default the cloud chooses.
        availability_zone_hints: BTreeSet<String> = optional().or_computed().forces_replacement().rule(rules::not_empty().for_each_element()),
        /// The id of `external_network`.
        external_network_id: Id<Network> = computed().follows(&["external_network"]),
        /// The gateway's IPs, which source NAT uses for servers that have no floating IP.
        external_ips: Vec<String> = computed().follows(&["external_network", "external_fixed_ips"]),
    }
}

/// Neutron gives a gateway an IP made from its MAC address on each subnet that uses SLAAC.
fn is_automatic(ip: IpAddr) -> bool {
    matches!(ip, IpAddr::V6(ip) if matches!(ip.octets(), [.., 0xff, 0xfe, _, _, _]))
}

impl RouterModel {
    /// Neutron's policy keeps a member from even naming `enable_snat`, so the usual `true` is left out.
    fn gateway_fields(&self) -> serde_json::Value {
        without_nulls(json!({
            "network_id": self.external_network_id.as_ref_option(),
            "enable_snat": self.enable_snat.as_option().filter(|is_on| !is_on),
            "external_fixed_ips": fixed_ips::to_wire(&self.external_fixed_ips),
        }))
    }

    fn read_gateway(&mut self, gateway: Option<Gateway>) {
        self.external_network_id = gateway.as_ref().map(|gateway| gateway.network_id.clone()).into();
        self.enable_snat = gateway.as_ref().and_then(|gateway| gateway.enable_snat).into();
        match gateway {
            Some(gateway) => {
                fixed_ips::update_model(gateway.external_fixed_ips, &mut self.external_fixed_ips, is_automatic)
            }
            None => self.external_fixed_ips = Value::Null,
        }
    }

    /// Whether the router's gateway is on the planned network, with the planned IPs.
    fn has_place_of(&self, router: &Router) -> bool {
        let Some(gateway) = &router.gateway else { return self.external_network_id.is_null() };
        self.external_network_id.contains(&gateway.network_id)
            && self
                .external_fixed_ips
                .iter()
                .all(|wishes| fixed_ips::is_granted(wishes, &gateway.external_fixed_ips, is_automatic))
    }

    fn has_snat_of(&self, router: &Router) -> bool {
        router.gateway.iter().all(|gateway| self.enable_snat.iter().all(|is_on| gateway.enable_snat == Some(*is_on)))
    }
}

async fn set_gateway(
    op: &Operation<'_>,
    router: Router,
    gateway: serde_json::Value,
    shows: impl Fn(&Router) -> bool + Send + Sync,
) -> Result<Router> {
    if shows(&router) {
        return Ok(router);
    }
    match op.routers().update(router.id(), json!({ "external_gateway_info": gateway }), shows).await {
        Err(error) if error.code() == Some("RouterExternalGatewayInUseByFloatingIp") => {
            let addresses = addresses_through(op, router.id()).await;
            Err(held_by(error, addresses.map(|all| all.iter().map(describe_address).collect())))
        }
        outcome => outcome,
    }
}

impl Wired for RouterModel {
    fn wire(&mut self, wire: &mut Wire) {
        wire.field("name").text(&mut self.name);
        wire.field("admin_state_up").plain(&mut self.admin_state_up);
        wire.field("availability_zone_hints").create_only().empty_by_default().plain(&mut self.availability_zone_hints);
        // `finish` sends a change, since it depends on what the router has.
        wire.field("external_gateway_info").create_only().custom(
            self,
            |model| Some(model.gateway_fields()),
            |gateway: Option<Gateway>, model| model.read_gateway(gateway),
        );
        wire.field("external_gateway_info").read_only(&mut self.external_ips, |gateway: Option<Gateway>| {
            Some(
                gateway
                    .iter()
                    .flat_map(|gateway| &gateway.external_fixed_ips)
                    .map(|fixed| fixed.ip_address.to_string())
                    .collect(),
            )
        });
    }
}

#[async_trait]
impl NeutronModel for RouterModel {
    const NAME: &'static str = "steady_router";
    type Object = Router;

    fn needs(&self) -> Needs {
        Needs::one(Quota::ROUTERS)
    }

    fn validate(&self) -> Result<()> {
        fixed_ips::validate("external_fixed_ips", &self.external_fixed_ips)?;
        let (argument, problem) = match &self.external_fixed_ips {
            Value::Value(wishes) if wishes.is_empty() => ("external_fixed_ips", "must not be empty. Leave it out"),
            _ if !self.external_network.is_null() => return Ok(()),
            Value::Value(_) => ("external_fixed_ips", "needs `external_network`"),
            _ if self.enable_snat.is_value() => ("enable_snat", "needs `external_network`"),
            _ => return Ok(()),
        };
        Err(Error::invalid(format!("`{argument}` {problem}.")).at(argument))
    }

    /// Keeps what follows the gateway known while that is only described anew, or whatever is built from it is replaced.
    async fn plan(op: &Operation<'_>, change: &mut Change<State<Self>>) -> Result<()> {
        let (config, planned) = (&change.config.model, &mut change.planned.model);
        let Some(State { model: prior, record, .. }) = &change.prior else { return Ok(()) };
        if planned.external_network_id.is_unknown()
            && let (Some(text), Some(held)) =
                (planned.external_network.as_ref_option(), prior.external_network_id.as_ref_option())
            && op.of().means(text, held).await?
        {
            planned.external_network_id = held.clone().into();
            if config.enable_snat.is_null() {
                planned.enable_snat = prior.enable_snat;
            }
            if config.external_fixed_ips.is_null() {
                planned.external_fixed_ips = prior.external_fixed_ips.clone();
            }
        }
        if planned.external_ips.is_unknown() && planned.external_network_id.is_value() {
            let mut stay = planned.external_fixed_ips == prior.external_fixed_ips;
            if !stay && let Some(id) = record.id() {
                let gateway = op.routers().get(&id).await?.and_then(|router| router.gateway);
                stay = gateway
                    .is_some_and(|held| fixed_ips::describe(&planned.external_fixed_ips, &held.external_fixed_ips));
            }
            if stay {
                planned.external_ips = prior.external_ips.clone();
            }
        }
        Ok(())
    }

    async fn check(op: &Operation<'_>, change: &Change<State<Self>>) -> Result<()> {
        if change.prior.is_none() {
            op.require_extension("router", "A router").await?;
        }
        let planned = &change.planned.model;
        if planned.external_network_id.is_unknown() && planned.external_network.is_value() {
            check_external_network(op, &planned.external_network)
                .await
                .map_err(|error| error.at("external_network"))?;
        }
        let needs = [("enable_snat", "ext-gw-mode"), ("availability_zone_hints", "router_availability_zone")];
        require_for(op, &change.config.model, &needs).await
    }

    async fn resolve(&mut self, op: &Operation<'_>) -> Result<()> {
        if self.external_network.is_null() {
            self.external_network_id = Value::Null;
        } else if !self.external_network_id.is_value() {
            let network = external_network(op, &self.external_network).await;
            self.external_network_id = network.map_err(|error| error.at("external_network"))?.into();
        }
        Ok(())
    }

    async fn update_model(&mut self, op: &Operation<'_>, router: &Router) -> Result<()> {
        match &router.gateway {
            Some(gateway) => {
                respell(op, &mut self.external_network, &mut self.external_network_id, &gateway.network_id).await?
            }
            None => self.external_network = Value::Null,
        }
        Ok(())
    }

    async fn finish(&self, op: &Operation<'_>, router: Router) -> Result<Router> {
        let router = set_gateway(op, router, self.gateway_fields(), |router| self.has_place_of(router)).await?;
        let snat = json!({ "network_id": self.external_network_id.as_ref_option(), "enable_snat": self.enable_snat.as_option() });
        set_gateway(op, router, snat, |router| self.has_snat_of(router)).await
    }

    async fn delete(&self, op: &Operation<'_>, id: &Id<Router>) -> Result<()> {
        let holders = || ports_that_stay(op, vec![("device_id", id.to_string())], |port| port.device_id == **id);
        delete_when_free::<Router, _>(op, op.routers().delete_call(id), holders).await
    }
}
