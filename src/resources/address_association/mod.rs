//! `steady_address_association`.

mod migration;

use async_trait::async_trait;

use super::shared::{
    addresses::{address_that_may_be_new, existing_address},
    occupied::occupant,
    target::{self, Target, address_to_import, is_ipv4, owning_server},
};
use crate::{
    engine::{Change, computed, model, optional, required, rules},
    error::{Error, Result},
    lifecycle::{self, Filter, Operation, Recognition, Resource, State, known},
    openstack::{
        Id, Kind,
        neutron::{Address, AddressAssociation, Port, address::explain_refusal},
        nova::Server,
        stamp::Stamp,
    },
};

model! {
    /// Attaches an existing floating IP to a server or a port. Destroying it detaches the address, and never releases
    /// it. An address that is attached already is refused. Its `id` is the address's.
    pub struct AddressAssociationModel {
        /// The id or the IP of the address. A `steady_address` for it must name no `server_id` or `port_id`.
        address: String = required().forces_replacement().rule(rules::not_empty()),
        /// The server to attach it to, on that server's first network. Set this or `port_id`.
        server_id: Id<Server> = optional().forces_replacement().conflicts_with(&["port_id"]).rule(rules::not_empty()),
        /// The port to attach it to.
        port_id: Id<Port> = optional().forces_replacement().rule(rules::not_empty()),
        /// The private IP that it forwards to. Defaults to the port's first IPv4 address.
        fixed_ip: String = optional().or_computed().forces_replacement().rule(is_ipv4()),
        /// The id of the address.
        address_id: Id<Address> = computed(),
        /// The public IP.
        ip: String = computed(),
    }
}

impl AddressAssociationModel {
    /// The natural key: the address leads to this target.
    async fn made(&self, op: &Operation<'_>) -> Result<Option<AddressAssociation>> {
        match op.addresses().get(known(&self.address_id)?).await? {
            Some(address) if Target::of(self).is_reached_by(op, &address).await? => Ok(Some(address.into())),
            _ => Ok(None),
        }
    }
}

pub struct AddressAssociationResource;

#[async_trait]
impl Resource for AddressAssociationResource {
    const NAME: &'static str = "steady_address_association";
    const RECOGNITION: Recognition = Recognition::NaturalKey;
    type Model = AddressAssociationModel;
    type Object = AddressAssociation;

    fn filters() -> Vec<Filter<AddressAssociation>> {
        vec![
            Filter::new("ip", "The public IP.", |each: &AddressAssociation| Some(each.address.ip.clone()))
                .sent_as("floating_ip_address"),
            Filter::new("port_id", "The id of the port.", |each: &AddressAssociation| each.address.port_id.clone())
                .sent_as("port_id"),
            Filter::new("fixed_ip", "The private IP.", |each| each.address.fixed_ip_address.clone()),
        ]
    }

    fn validate(config: &Self::Model) -> Result<()> {
        Target::of(config).require_named()
    }

    /// The id and the IP name the same address, and a server and its port the same target.
    async fn plan(op: &Operation<'_>, change: &mut Change<State<Self::Model>>) -> Result<()> {
        let Some(id) = change.prior.as_ref().and_then(|prior| prior.record.id()) else { return Ok(()) };
        if change.replacing.is_empty() {
            return Ok(());
        }
        let Some(address) = op.addresses().get(&id).await? else { return Ok(()) };
        let planned = &change.planned.model;
        if planned.address.iter().any(|text| id.is(text) || *text == address.ip) {
            change.replacing.remove("address");
        }
        if !planned.fixed_ip.is_unknown() && Target::of(planned).is_reached_by(op, &address).await? {
            change.replacing.retain(|name| !target::ARGUMENTS.contains(name));
        }
        target::replace_with_its_server(op, change).await
    }

    async fn check(op: &Operation<'_>, change: &Change<State<Self::Model>>) -> Result<()> {
        if let Some(text) = change.planned.model.address.as_ref_option().filter(|_| change.replaced_id.is_some()) {
            existing_address(op, text).await.map_err(|error| error.at("address"))?;
        }
        target::check_replacement(op, change).await
    }

    async fn create(op: &Operation<'_>, state: &mut State<Self::Model>) -> Result<()> {
        let target = Target::of(&state.model);
        let (address, port) = tokio::join!(address_that_may_be_new(op, known(&state.model.address)?), target.port(op));
        let address = address.map_err(|error| error.at("address"))?;
        // Neutron would move it without a word, and cut off whatever it leads to now.
        if address.port_id.is_some()
            && let Some(taken) = occupant::<AddressAssociation>(op, &Id::new(&**address.id())).await?
        {
            let port = taken.address.port_id.map(|port| port.labelled()).unwrap_or_default();
            let message = format!(
                "Address {} is attached to {port} already. Detach it, or import this resource by that IP. \
                 An association cannot use `create_before_destroy`.",
                address.ip
            );
            return Err(Error::invalid(message).at("address"));
        }
        let port = port?;
        state.model.address_id = address.id().clone().into();
        let call = op.addresses().point_call(address.id(), port.as_ref());
        let association = match lifecycle::create_in_free_place::<Self>(op, state, call).await {
            Ok(association) => association,
            Err(error) => made_despite(op, &error, state).await.ok_or_else(|| explain_refusal(error, port.as_ref()))?,
        };
        Self::update_model(op, association, state).await
    }

    async fn candidates(op: &Operation<'_>, _: &Stamp, model: &Self::Model) -> Result<Vec<AddressAssociation>> {
        Ok(Vec::from_iter(model.made(op).await?))
    }

    /// Until its first read, a resource that was moved may have an IP for its id.
    async fn find(
        op: &Operation<'_>,
        id: &Id<AddressAssociation>,
        _: &Self::Model,
    ) -> Result<Option<AddressAssociation>> {
        Ok(attached(op.addresses().find_by_ip_or_id(id).await?))
    }

    async fn find_for_import(
        op: &Operation<'_>,
        text: &str,
        model: &mut Self::Model,
    ) -> Result<Option<AddressAssociation>> {
        model.address = text.to_owned().into();
        Ok(attached(address_to_import(op, text).await?))
    }

    async fn is_importable(op: &Operation<'_>, association: &AddressAssociation) -> Result<bool> {
        Ok(owning_server(op, &association.address).await?.is_none())
    }

    async fn update_model(
        op: &Operation<'_>,
        association: AddressAssociation,
        state: &mut State<Self::Model>,
    ) -> Result<()> {
        let (address, model) = (association.address, &mut state.model);
        Target::update_model_from(op, &address, model).await?;
        state.record.id = address.id().to_string().into();
        model.address = model.address.take().or(address.id().to_string().into());
        model.address_id = address.id().clone().into();
        model.ip = address.ip.into();
        Ok(())
    }

    /// An address that has gone on to another port since the refresh is no longer this resource's to detach.
    async fn delete(op: &Operation<'_>, id: &Id<AddressAssociation>, model: &Self::Model) -> Result<()> {
        let Some(AddressAssociation { address, .. }) = op.of().get(id).await? else { return Ok(()) };
        if !Target::of(model).is_reached_by(op, &address).await? {
            return Ok(());
        }
        match op.addresses().point(address, None).await {
            // Its owner may be releasing it at the same moment.
            Err(_) if op.of().get(id).await?.is_none() => Ok(()),
            detached => detached.map(drop),
        }
    }

    fn title(association: &AddressAssociation) -> String {
        association.address.ip.clone()
    }
}

fn attached(address: Option<Address>) -> Option<AddressAssociation> {
    address.map(AddressAssociation::from).filter(|association| !association.is_gone())
}

/// To Neutron the request is an update, which can make no twin. So after a 5xx one look settles it, if it took effect.
async fn made_despite(
    op: &Operation<'_>,
    error: &Error,
    state: &mut State<AddressAssociationModel>,
) -> Option<AddressAssociation> {
    error.status().filter(|status| *status >= 500)?;
    let association = state.model.made(op).await.ok()??;
    state.record.id = association.id().to_string().into();
    state.ledger.entries.clear();
    Some(association)
}
