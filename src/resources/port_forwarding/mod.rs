//! `steady_port_forwarding`.

mod migration;

use std::net::IpAddr;

use async_trait::async_trait;
use serde_json::json;

use super::shared::{
    spelling::{ip, keep, keep_if_same},
    target::{self, Target, is_ipv4},
};
use crate::{
    engine::{Attribute, Change, model, optional, required, rules},
    error::{Error, Result},
    lifecycle::{self, Filter, Operation, Recognition, Resource, State, known, require_for_replacement},
    openstack::{
        Id, Kind,
        neutron::{
            Address, LONGEST_DESCRIPTION, Port, PortForwarding, address::explain_refusal, port_forwarding::Entry,
        },
        nova::Server,
        stamp::Stamp,
        without_nulls,
    },
    wait::Wait,
};

/// One plugin of Neutron's offers both.
const EXTENSIONS: [&str; 2] = ["floating-ip-port-forwarding", "expose-port-forwarding-in-fip"];
const PROTOCOLS: &[&str] = &["tcp", "udp", "sctp", "dccp"];

model! {
    /// Forwards one port of a floating IP to a private IP and port, so that several servers can share the address. The
    /// address itself must be unattached. Its `id` is `ADDRESS_ID/PROTOCOL/EXTERNAL_PORT`.
    pub struct PortForwardingModel {
        /// The id of the address.
        address_id: Id<Address> = required().forces_replacement().rule(rules::not_empty()),
        /// The protocol, in any letter case.
        protocol: String = optional().default("tcp").forces_replacement().rule(rules::one_of_in_any_case(PROTOCOLS)),
        /// The port on the public address.
        external_port: i64 = port_number().forces_replacement(),
        /// The server to forward to, on its first network. Set this or `port_id`.
        server_id: Id<Server> = optional().forces_replacement().conflicts_with(&["port_id"]).rule(rules::not_empty()),
        /// The id of the Neutron port to forward to.
        port_id: Id<Port> = optional().forces_replacement().rule(rules::not_empty()),
        /// The private IP to forward to. Defaults to the Neutron port's first IPv4 address.
        fixed_ip: String = optional().or_computed().forces_replacement().rule(is_ipv4()),
        /// The port on the private IP.
        internal_port: i64 = port_number(),
        /// A free-form description.
        description: String = optional().default("").rule(rules::characters(0..=LONGEST_DESCRIPTION)),
    }
}

fn port_number() -> Attribute {
    required().rule(rules::between(1.0, u16::MAX.into()))
}

impl PortForwardingModel {
    /// The natural key: a port of an address leads to one place.
    fn id(&self) -> Result<Id<PortForwarding>> {
        Ok(PortForwarding::id_of(known(&self.address_id)?, known(&self.protocol)?, *known(&self.external_port)?))
    }

    /// Whether the forwarding leads where this model says.
    async fn has_target_of(&self, op: &Operation<'_>, forwarding: &PortForwarding) -> Result<bool> {
        let Some(entry) = op.port_forwardings().target_entry(forwarding).await? else { return Ok(false) };
        Target::of(self).means(op, &entry.internal_port_id, Some(entry.internal_ip_address)).await
    }

    /// The Neutron port and the IP to lead to. If both are given, Neutron checks that they belong together.
    async fn target(&self, op: &Operation<'_>) -> Result<(Option<Id<Port>>, Option<IpAddr>)> {
        if let (Some(port), Some(ip)) = (self.port_id.as_ref_option(), ip(&self.fixed_ip)) {
            return Ok((Some(port.clone()), Some(ip)));
        }
        let port = Target::of(self).port(op).await?;
        Ok((port.as_ref().map(|port| port.id().clone()), port.as_ref().and_then(Port::first_ipv4)))
    }

    async fn show(&mut self, op: &Operation<'_>, forwarding: PortForwarding, entry: Option<Entry>) -> Result<()> {
        let entry = entry.ok_or_else(just_deleted)?;
        Target::update_model(op, Some(&entry.internal_port_id), Some(entry.internal_ip_address), self).await?;
        keep(&mut self.protocol, forwarding.protocol, |protocol| protocol.to_lowercase());
        self.address_id = forwarding.address_id.into();
        self.external_port = forwarding.external_port.into();
        self.internal_port = entry.internal_port.into();
        self.description = entry.description.unwrap_or_default().into();
        Ok(())
    }
}

pub struct PortForwardingResource;

#[async_trait]
impl Resource for PortForwardingResource {
    const NAME: &'static str = "steady_port_forwarding";
    const RECOGNITION: Recognition = Recognition::NaturalKey;
    type Model = PortForwardingModel;
    type Object = PortForwarding;

    fn filters() -> Vec<Filter<PortForwarding>> {
        vec![
            Filter::new("address_id", "The id of the address.", |each: &PortForwarding| Some(each.address_id.clone()))
                .sent_as("id"),
            Filter::new("protocol", "Its protocol.", |each| Some(each.protocol.clone())),
            Filter::new("external_port", "The port on the public address.", |each| Some(each.external_port)),
        ]
    }

    fn validate(config: &Self::Model) -> Result<()> {
        Target::of(config).require_named()
    }

    /// A server and its port are the same target.
    async fn plan(op: &Operation<'_>, change: &mut Change<State<Self::Model>>) -> Result<()> {
        keep_if_same(change, &["protocol"], |model| Some(model.protocol.as_ref_option()?.to_lowercase()));
        if change.replacing.iter().any(|name| target::ARGUMENTS.contains(name))
            && !change.planned.model.fixed_ip.is_unknown()
            && let Some(id) = change.prior.as_ref().and_then(|prior| prior.record.id())
            && let Some(forwarding) = op.port_forwardings().get(&id).await?
            && change.planned.model.has_target_of(op, &forwarding).await?
        {
            change.replacing.retain(|name| !target::ARGUMENTS.contains(name));
        }
        target::replace_with_its_server(op, change).await
    }

    async fn check(op: &Operation<'_>, change: &Change<State<Self::Model>>) -> Result<()> {
        for alias in EXTENSIONS.into_iter().filter(|_| change.prior.is_none()) {
            op.require_extension(alias, "A port forwarding").await?;
        }
        require_for_replacement(op, change, "address_id", &change.planned.model.address_id).await?;
        target::check_replacement(op, change).await
    }

    async fn create(op: &Operation<'_>, state: &mut State<Self::Model>) -> Result<()> {
        let planned = state.model.clone();
        let (port, ip) = planned.target(op).await?;
        let description = planned.description.as_ref_option().filter(|text| !text.is_empty());
        let fields = without_nulls(json!({
            "protocol": known(&planned.protocol)?.to_lowercase(),
            "external_port": known(&planned.external_port)?,
            "internal_port_id": port,
            "internal_ip_address": ip,
            "internal_port": known(&planned.internal_port)?,
            // Older clouds take none.
            "description": description,
        }));
        let call = op.addresses().forward_call(known(&planned.address_id)?, fields).making(&planned.id()?);
        let forwarding =
            lifecycle::create::<Self>(op, state, call).await.map_err(|error| explain_refusal(error, None))?;
        let entry = match description {
            Some(_) => op.port_forwardings().whole_entry(&forwarding).await?,
            None => op.port_forwardings().target_entry(&forwarding).await?,
        };
        state.model.show(op, forwarding, entry).await
    }

    async fn wait_until_found(op: &Operation<'_>, id: &Id<PortForwarding>) -> Result<PortForwarding> {
        Wait::on(id.labelled(), &op.deadline, || op.port_forwardings().get_together(id)).until_found().await
    }

    async fn candidates(op: &Operation<'_>, _: &Stamp, model: &Self::Model) -> Result<Vec<PortForwarding>> {
        match op.port_forwardings().get_together(&model.id()?).await? {
            Some(forwarding) if model.has_target_of(op, &forwarding).await? => Ok(vec![forwarding]),
            _ => Ok(Vec::new()),
        }
    }

    async fn update_model(
        op: &Operation<'_>,
        forwarding: PortForwarding,
        state: &mut State<Self::Model>,
    ) -> Result<()> {
        let entry = op.port_forwardings().whole_entry(&forwarding).await?;
        state.model.show(op, forwarding, entry).await
    }

    async fn update(
        op: &Operation<'_>,
        forwarding: PortForwarding,
        planned: &Self::Model,
        state: &mut State<Self::Model>,
    ) -> Result<()> {
        let (entries, port) = (op.addresses().forwardings(&forwarding.address_id), *known(&planned.internal_port)?);
        let mut entry = op.port_forwardings().whole_entry(&forwarding).await?.ok_or_else(just_deleted)?;
        let text = known(&planned.description)?.as_str();
        let fields = without_nulls(json!({
            "internal_port": (entry.internal_port != Some(port)).then_some(port),
            "description": (entry.description.as_deref().unwrap_or_default() != text).then_some(text),
        }));
        if fields != json!({}) {
            let changed = entries.update(entry.id(), fields, |entry| {
                entry.internal_port == Some(port) && entry.description.as_deref().unwrap_or_default() == text
            });
            entry = changed.await?;
        }
        state.model = planned.clone();
        state.model.show(op, forwarding, Some(entry)).await
    }

    async fn delete(op: &Operation<'_>, id: &Id<PortForwarding>, _: &Self::Model) -> Result<()> {
        let Some(forwarding) = op.port_forwardings().get_together(id).await? else { return Ok(()) };
        let Some(entry) = op.port_forwardings().target_entry(&forwarding).await? else { return Ok(()) };
        op.addresses().forwardings(&forwarding.address_id).delete(entry.id()).await
    }
}

fn just_deleted() -> Error {
    Error::failed("The port forwarding was deleted a moment ago. Plan again.")
}
