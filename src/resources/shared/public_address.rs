//! The public address that a server or a load balancer owns.

use super::{
    addresses::{external_network, point},
    labels::stamped_description,
};
use crate::{
    engine::{Change, Value},
    error::{Error, Result},
    ledger::{self, Ledger, Member, Order, Proof},
    lifecycle::{Companion, Operation, State},
    openstack::{
        Id, Kind,
        neutron::{Address, Network, Port},
        stamp::Stamp,
    },
};

/// Its name in the ledger.
pub const ENTRY: &str = "address";

/// `public_address`, `public_network`, `public_address_id` and `public_ip`.
pub struct Owned<'a> {
    pub is_wanted: &'a mut Value<bool>,
    pub network: &'a mut Value<String>,
    pub id: &'a mut Value<Id<Address>>,
    pub ip: &'a mut Value<String>,
}

/// The model of a resource that can own an address.
pub trait Addressed: Clone + Send + Sync {
    const NOUN: &'static str;

    fn address(&mut self) -> Owned<'_>;
}

/// A copy of the attributes that decide what is to be done.
struct Asked {
    is_wanted: Value<bool>,
    network: Value<String>,
    id: Value<Id<Address>>,
}

impl Asked {
    fn of(model: &impl Addressed) -> Self {
        let mut model = model.clone();
        let Owned { is_wanted, network, id, .. } = model.address();
        Self { is_wanted: *is_wanted, network: network.clone(), id: id.clone() }
    }

    fn is_wanted(&self) -> bool {
        self.is_wanted.contains(&true)
    }
}

pub fn companion<'a>(ip: &Value<String>, slot: &'a mut Value<Id<Address>>) -> Companion<'a> {
    let title = ip.clone().as_option();
    Companion { entry: ENTRY.to_owned(), role: "address", kind: &ledger::Addresses, title, outlives: false, slot }
}

/// Its part in a slow create.
pub fn member(slot: &mut Value<Id<Address>>) -> Member<'_> {
    Member { entry: ENTRY, kind: &ledger::Addresses, name: "", slot }
}

pub fn plan(change: &mut Change<State<impl Addressed>>) {
    let (prior, planned) = (change.prior.as_ref().map(|prior| Asked::of(&prior.model)), change.planned.model.address());
    let changes =
        |prior: Asked| planned.is_wanted.is_unknown() || prior.id.is_null() || prior.network != *planned.network;
    if planned.is_wanted.contains(&false) {
        (*planned.id, *planned.ip) = (Value::Null, Value::Null);
    } else if prior.is_some_and(changes) {
        (*planned.id, *planned.ip) = (Value::Unknown, Value::Unknown);
    }
}

/// Keeps the address when `public_network` is merely spelled another way.
pub async fn keep_if_respelled(op: &Operation<'_>, change: &mut Change<State<impl Addressed>>) -> Result<()> {
    let planned = Asked::of(&change.planned.model);
    if let Some(prior) = change.prior.as_ref().filter(|_| planned.is_wanted() && planned.id.is_unknown())
        && !planned.network.is_unknown()
        && let Some(held) = find(op, &mut prior.model.clone()).await?
        && external_network(op, &planned.network).await.is_ok_and(|network| network == held.network_id)
    {
        hold(Some(&held), &mut change.planned.model);
    }
    Ok(())
}

pub fn hold(address: Option<&Address>, model: &mut impl Addressed) {
    let own = model.address();
    *own.id = address.map(|address| address.id().clone()).into();
    *own.ip = address.map(|address| address.ip.clone()).into();
}

/// Reads the address that the state holds, and forgets it if it is gone.
pub async fn find(op: &Operation<'_>, model: &mut impl Addressed) -> Result<Option<Address>> {
    let Some(id) = model.address().id.as_ref_option() else { return Ok(None) };
    let address = op.of().find(id).await?;
    hold(address.as_ref(), model);
    Ok(address)
}

/// Where the address is to come from, if there is to be one.
pub async fn network(op: &Operation<'_>, planned: &impl Addressed) -> Result<Option<Id<Network>>> {
    let planned = Asked::of(planned);
    if !planned.is_wanted() {
        return Ok(None);
    }
    external_network(op, &planned.network).await.map(Some).map_err(|error| error.at("public_network"))
}

pub async fn reserve(
    op: &Operation<'_>,
    network: Option<Id<Network>>,
    model: &mut impl Addressed,
    ledger: &mut Ledger,
) -> Result<Option<Address>> {
    let Some(network) = network else { return Ok(None) };
    let call =
        op.addresses().reserve_call(&network, stamped_description(op, "", &ledger.labels(op, ENTRY)).await, None);
    let order = Order { entry: ENTRY, kind: &ledger::Addresses, call, name: "", proof: Proof::Stamp };
    let wait = |id: Id<Address>| async move { op.addresses().wait_until_found(&id).await };
    let address = ledger.create(op, order, model.address().id, wait).await?;
    hold(Some(&address), model);
    Ok(Some(address))
}

pub async fn attach(op: &Operation<'_>, address: Option<Address>, port: Option<&Port>) -> Result<()> {
    let Some(address) = address else { return Ok(()) };
    let port = port.ok_or_else(|| Error::failed("It has no port for its public address."))?;
    point(op, address, Some(port)).await.map(drop)
}

pub async fn release(op: &Operation<'_>, model: &mut impl Addressed) -> Result<()> {
    if let Some(id) = model.address().id.as_ref_option() {
        op.addresses().delete(id).await?;
    }
    hold(None, model);
    Ok(())
}

pub fn needs_work<M: Addressed>(planned: &M, model: &M) -> bool {
    let [planned, held] = [planned, model].map(Asked::of);
    (planned.is_wanted, planned.id) != (held.is_wanted, held.id)
}

pub async fn update<M: Addressed>(
    op: &Operation<'_>,
    planned: &M,
    port: Option<&Port>,
    state: &mut State<M>,
) -> Result<()> {
    let (asked, mut held) = (Asked::of(planned), find(op, &mut state.model).await?);
    if let Some(address) = &held {
        let moves_network = asked.is_wanted()
            && asked.id.is_unknown()
            && address.network_id != external_network(op, &asked.network).await?;
        if moves_network || !asked.is_wanted() {
            release(op, &mut state.model).await?;
            held = None;
        }
    }
    if held.is_none() && asked.id.is_value() {
        let message = format!("The {}'s public address has been deleted since the plan was made. Plan again.", M::NOUN);
        return Err(Error::failed(message));
    }
    if held.is_none() {
        if asked.is_wanted() {
            name_leftovers(op, M::NOUN, &state.ledger).await?;
        }
        *state.model.address().network = asked.network;
        held = reserve(op, network(op, planned).await?, &mut state.model, &mut state.ledger).await?;
    }
    attach(op, held, port).await
}

/// A run that was killed in this very step has left one. So has a user who made an old one a `steady_address`.
async fn name_leftovers(op: &Operation<'_>, noun: &str, ledger: &Ledger) -> Result<()> {
    for address in op.addresses().stamped(&ledger.stamp(op, ENTRY)).await? {
        op.warn(
            format!("Address {} was reserved for this {noun} before", address.ip),
            "Steady reserves another. If no state holds that one, release it: `terraform-provider-steady orphans` tells.",
        );
    }
    Ok(())
}

/// An address that is off the port reads as `false`, so that the next apply puts it back.
pub fn update_model(address: Option<&Address>, port: Option<&Port>, model: &mut impl Addressed) {
    let is_attached = |address: &Address| port.is_none_or(|port| address.port_id.as_ref() == Some(port.id()));
    *model.address().is_wanted = address.is_some_and(is_attached).into();
}

/// An attached address belongs to the owner with this `stamp` only if its own stamp says so.
pub async fn import(
    op: &Operation<'_>,
    stamp: Option<Stamp>,
    port: Option<&Port>,
    model: &mut impl Addressed,
) -> Result<()> {
    let mut owned = find(op, model).await?;
    if let (None, Some(stamp), Some(port)) = (&owned, stamp, port) {
        let (stamp, attached) = (stamp.for_part(ENTRY), op.addresses().on_port(port.id()).await?);
        owned = attached.into_iter().find(|address| address.stamp().is_some_and(|own| own.marks_same_create(&stamp)));
    }
    if let Some(address) = &owned
        && !op.networks().default_external_network().await.is_ok_and(|default| *default.id() == address.network_id)
    {
        *model.address().network = op.of().spelling(&address.network_id).await?.into();
    }
    hold(owned.as_ref(), model);
    *model.address().is_wanted = owned.is_some().into();
    Ok(())
}

/// The address of what a killed run was building may not be attached yet.
pub async fn import_unfinished(op: &Operation<'_>, stamp: Option<Stamp>, model: &mut impl Addressed) -> Result<()> {
    let Some(stamp) = stamp.map(|stamp| stamp.for_part(ENTRY)) else { return Ok(()) };
    let mut unfinished = op.unfinished.of(op, &ledger::Addresses).await?.into_iter();
    let own = unfinished.find(|address| Stamp::among(&address.labels).is_some_and(|own| own.marks_same_create(&stamp)));
    *model.address().id = own.map(|address| Id::new(address.id)).into();
    Ok(())
}

/// Shows any address on the port, if the resource owns none.
pub async fn show_any(op: &Operation<'_>, port: Option<Id<Port>>, model: &mut impl Addressed) -> Result<()> {
    if let Some(port) = port.filter(|_| !model.address().ip.is_value()) {
        hold(op.addresses().on_port(&port).await?.last(), model);
    }
    Ok(())
}
