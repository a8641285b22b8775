//! `steady_address`.

mod migration;

use std::collections::BTreeSet;

use async_trait::async_trait;

use super::shared::{
    addresses::{check_external_network, external_network, point},
    dns,
    extensions::require_for,
    labels::{self, Labels},
    spelling::keep_if_same,
    target::{Target, address_to_import, is_ipv4, owning_server},
    wire::{Wire, Wired},
};
use crate::{
    engine::{Change, Value, computed, model, optional, rules},
    error::{Error, Result},
    lifecycle::{self, Filter, Needs, Operation, Resource, State, keep_if_respelled, respell},
    openstack::{
        Id,
        neutron::{Address, Network, Port, Subnet, address::explain_refusal},
        nova::Server,
        quota::Quota,
    },
};

model! {
    /// A public address (a Neutron floating IP) that can outlive a server and move between servers.
    pub struct AddressModel {
        /// Name or id of the external network. Defaults to the cloud's only external network, or its default one.
        network: String = optional().or_computed().forces_replacement().rule(rules::not_empty()),
        /// The server to attach it to, on that server's first network.
        server_id: Id<Server> = optional().conflicts_with(&["port_id"]).rule(rules::not_empty()),
        /// The port to attach it to. Taking this or `server_id` out of the configuration detaches the address.
        /// After that, or if it never had either, it leaves alone what a `steady_address_association` attaches.
        port_id: Id<Port> = optional().rule(rules::not_empty()),
        /// The private IP that it forwards to, with `server_id` or `port_id`. Defaults to the port's first IPv4
        /// address.
        fixed_ip: String = optional().or_computed().follows(&["server_id", "port_id"]).rule(is_ipv4()),
        /// The public IP. By default the cloud chooses. By default Neutron does not let a user with the `member` role
        /// ask for one.
        ip: String = optional().or_computed().forces_replacement().rule(is_ipv4()),
        /// The id of the external network's subnet to take the IP from. Taking it out, or naming the subnet that
        /// holds the IP, changes nothing.
        subnet_id: Id<Subnet> = optional().forces_replacement().rule(rules::not_empty()),
        /// The host name under which the cloud's DNS publishes the IP, with `dns_domain`. If you leave it out, the
        /// current value stays.
        dns_name: String = dns::argument().forces_replacement(),
        /// The zone for `dns_name`. The last dot and letter case make no difference.
        dns_domain: String = dns::argument().forces_replacement(),
        /// A free-form description.
        description: String = labels::description(),
        /// Neutron's tags.
        tags: BTreeSet<String> = labels::tags(),
        /// Neutron's status, which is `DOWN` for an address that carries no traffic.
        status: String = computed().volatile(),
        /// The id of the external network.
        network_id: Id<Network> = computed(),
    }
}

impl Wired for AddressModel {
    fn wire(&mut self, wire: &mut Wire) {
        wire.field("floating_ip_address").plain(&mut self.ip);
        // Neutron never shows it.
        wire.field("subnet_id").read_once(&mut self.subnet_id);
        wire.field("dns_name").spelled(&mut self.dns_name, |name| name.to_lowercase(), |name| name);
        wire.field("dns_domain").spelled(&mut self.dns_domain, |name| dns::domain(name), |name| name);
    }
}

pub struct AddressResource;

#[async_trait]
impl Resource for AddressResource {
    const NAME: &'static str = "steady_address";
    const PLURAL: Option<&'static str> = Some("steady_addresses");
    type Model = AddressModel;
    type Object = Address;

    fn needs(_: &Self::Model) -> Needs {
        Needs::one(Quota::ADDRESSES)
    }

    fn filters() -> Vec<Filter<Address>> {
        vec![
            Filter::new("ip", "Its public IP.", |address: &Address| Some(address.ip.clone()))
                .sent_as("floating_ip_address"),
            Filter::new("unattached", "Whether it is attached to nothing.", |address| Some(address.port_id.is_none())),
            Filter::tags(),
        ]
    }

    fn validate(config: &AddressModel) -> Result<()> {
        if config.fixed_ip.is_value() && !Target::of(config).is_named() {
            return Err(Error::invalid("`fixed_ip` needs `server_id` or `port_id`.").at("fixed_ip"));
        }
        let is_given = |text: &Value<String>| text.iter().any(|text| !text.is_empty());
        match (&config.dns_name, &config.dns_domain) {
            (name, _) if name.iter().any(|name| name.contains('.')) => {
                Err(Error::invalid("`dns_name` must have no dot. The rest goes in `dns_domain`.").at("dns_name"))
            }
            (name, domain) if !name.is_unknown() && !domain.is_unknown() && is_given(name) != is_given(domain) => {
                let given = if is_given(name) { "dns_name" } else { "dns_domain" };
                Err(Error::invalid("Set both `dns_name` and `dns_domain`, or neither.").at(given))
            }
            _ => Ok(()),
        }
    }

    async fn plan(op: &Operation<'_>, change: &mut Change<State<AddressModel>>) -> Result<()> {
        keep_if_same(change, &["dns_name"], |model| Some(model.dns_name.as_ref_option()?.to_lowercase()));
        keep_if_same(change, &["dns_domain"], |model| Some(dns::domain(model.dns_domain.as_ref_option()?)));
        keep_if_in_subnet(op, change).await?;
        keep_if_respelled(op, change, "network", |state| (&state.model.network, &state.model.network_id)).await
    }

    async fn check(op: &Operation<'_>, change: &Change<State<AddressModel>>) -> Result<()> {
        let network = match change.prior {
            None => check_external_network(op, &change.config.model.network).await,
            Some(_) => Ok(()),
        };
        let dns = require_for(op, &change.config.model, &[("dns_name", dns::EXTENSION)]).await;
        Error::all([Labels::check(op, change).await, network.map_err(|error| error.at("network")), dns])
    }

    async fn create(op: &Operation<'_>, state: &mut State<AddressModel>) -> Result<()> {
        let (labels, port) = (Labels::of(&state.model), Target::of(&state.model).port(op).await?);
        let network = external_network(op, &state.model.network).await.map_err(|error| error.at("network"))?;
        let description = labels.stamped(op, &state.ledger).await;
        let call = op.addresses().reserve_call_with(&network, description, port.as_ref(), state.model.create_fields());
        let created = lifecycle::create::<Self>(op, state, call).await;
        let address = created.map_err(|error| explain_refusal(error, port.as_ref()))?;
        state.model.ip = address.ip.clone().into();
        Self::update_model(op, labels.apply(op, address).await?, state).await
    }

    async fn update_model(op: &Operation<'_>, address: Address, state: &mut State<AddressModel>) -> Result<()> {
        let model = &mut state.model;
        // An import or a lookup shows where it leads. After a move, an association may hold that.
        let is_first_sight = model.description.is_null() && state.ledger.moved_from.is_none();
        if is_first_sight || Target::of(model).is_named() {
            Target::update_model_from(op, &address, model).await?;
        } else {
            model.fixed_ip = Value::Null;
        }
        respell(op, &mut model.network, &mut model.network_id, &address.network_id).await?;
        Labels::update_model(&address, model);
        model.read_fields(&address);
        model.status = address.status.to_string().into();
        Ok(())
    }

    async fn update(
        op: &Operation<'_>,
        address: Address,
        planned: &AddressModel,
        state: &mut State<AddressModel>,
    ) -> Result<()> {
        let (address, target) = (Labels::of(planned).apply(op, address).await?, Target::of(planned));
        let stays = match target.is_named() {
            true => target.is_reached_by(op, &address).await?,
            // A move cannot tell whether this block or an association has attached it.
            false => !Target::of(&state.model).is_named() || state.ledger.moved_from.is_some(),
        };
        let address = if stays { address } else { point(op, address, target.port(op).await?.as_ref()).await? };
        state.model = planned.clone();
        Self::update_model(op, address, state).await
    }

    async fn find_for_import(op: &Operation<'_>, text: &str, _: &mut AddressModel) -> Result<Option<Address>> {
        address_to_import(op, text).await
    }

    async fn is_importable(op: &Operation<'_>, address: &Address) -> Result<bool> {
        Ok(owning_server(op, address).await?.is_none())
    }

    fn title(address: &Address) -> String {
        address.ip.clone()
    }
}

/// Neutron does not say which subnet an address came from, so a state that was imported has none.
async fn keep_if_in_subnet(op: &Operation<'_>, change: &mut Change<State<AddressModel>>) -> Result<()> {
    let Some(prior) = change.prior.as_ref().filter(|_| change.replacing.contains("subnet_id")) else { return Ok(()) };
    let stays = match &change.planned.model.subnet_id {
        Value::Value(id) => match op.subnets().look_up_id(id).await? {
            Some(subnet) => prior.model.ip.iter().any(|ip| subnet.holds(ip)),
            // A cloud may hide the subnets of its external network.
            None => prior.model.subnet_id.is_null(),
        },
        other => other.is_null(),
    };
    if stays {
        change.replacing.remove("subnet_id");
    }
    Ok(())
}
