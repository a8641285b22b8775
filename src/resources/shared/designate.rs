//! What DNS zones and record sets do alike.

use serde_json::{Map, Value as Json, json};

use super::{
    labels,
    text::storable,
    wire::{Wire, Wired},
};
use crate::{
    engine::{Attribute, Change, Value, optional, rules},
    error::{Error, Result},
    ledger::{Ledger, OWN},
    lifecycle::{Filter, Operation, PlannedAction, State},
    openstack::{
        Id, Kind, Served,
        designate::{DesignateKind, LONGEST_DESCRIPTION, name},
        stamp,
    },
};

pub fn description() -> Attribute {
    labels::description_within(LONGEST_DESCRIPTION).rule(storable())
}

pub fn ttl() -> Attribute {
    optional().rule(rules::between(0.0, i32::MAX.into()))
}

pub fn disable_status_check() -> Attribute {
    optional().default(false).unreadable()
}

pub fn name_filter<K: Kind>() -> Filter<K> {
    let description = "Its name. The last dot and letter case make no difference.";
    Filter::new("name", description, |object: &K| object.name().map(str::to_owned)).spelled_by(name::absolute)
}

/// The stamp never shows in the attribute.
pub fn wire_description(wire: &mut Wire, description: &mut Value<String>) {
    let read = |shown: String, description: &mut Value<String>| *description = stamp::split(&shown).0.into();
    wire.field("description").custom(description, |description| description.clone().as_option(), read);
}

/// Plans nothing for a configuration that only spells the state in another way.
///
/// An apply plans each change again, and must come to the same values, also where the plan knew only some elements of
/// a set. So any real change takes the configuration's spelling, and so does a run that has not refreshed.
pub fn ignore_respelling<M: Clone + PartialEq>(
    op: &Operation<'_>,
    change: &mut Change<State<M>>,
    canonical: fn(M) -> M,
) {
    let Some(prior) = &change.prior else { return };
    let meaning = |state: &State<M>| State { model: canonical(state.model.clone()), ..state.clone() };
    if *prior != change.planned
        && prior.record.id.iter().any(|id| op.run.has_refreshed(id))
        && meaning(prior) == meaning(&change.planned)
    {
        change.planned.model = prior.model.clone();
    }
}

/// Refuses a replacement whose name is taken, while the old object still stands.
pub async fn check_name_is_free<M, K: Kind>(
    op: &Operation<'_>,
    change: &Change<M>,
    holders: impl Future<Output = Result<Vec<K>>>,
) -> Result<()> {
    // Without a refresh, the run does not know which of them it deletes.
    let Some(replaced) = change.replaced_id.as_ref().filter(|id| op.run.has_refreshed(id)) else { return Ok(()) };
    for holder in holders.await?.iter().filter(|holder| !holder.id().is(replaced)) {
        if matches!(op.run.final_planned_action(holder.id()).await, None | Some(PlannedAction::Stays)) {
            return Err(Error::invalid(taken_by(holder)).at("name"));
        }
    }
    Ok(())
}

/// Adds to a refusal what has the name already. That is a courtesy, so a failure to find it changes nothing.
pub async fn explain_refusal<K: Kind>(error: Error, holders: impl Future<Output = Result<Vec<K>>>) -> Error {
    if !matches!(error.code(), Some("duplicate_zone" | "duplicate_recordset" | "invalid_recordset_location")) {
        return error;
    }
    holders.await.unwrap_or_default().iter().fold(error, |error, holder| error.note(taken_by(holder)))
}

fn taken_by<K: Kind>(holder: &K) -> String {
    let maker = match holder.stamp() {
        Some(_) => "Steady made it: for another resource or workspace, or in a run that was killed.",
        None => "Steady did not make it.",
    };
    format!(
        "The name {:?} is taken by {}. {maker} It is not taken over. If it is meant to be this resource, import it by \
         that id.",
        holder.name().unwrap_or_default(),
        holder.id().labelled()
    )
}

/// The body of the create request.
pub fn stamped_fields(op: &Operation<'_>, model: &impl Wired, ledger: &Ledger) -> Json {
    with_labels(model.create_fields(), &ledger.labels(op, OWN))
}

fn with_labels(mut fields: Map<String, Json>, labels: &[String]) -> Json {
    if let Some(Json::String(description)) = fields.get_mut("description") {
        *description = stamp::join(description, labels);
    }
    json!(fields)
}

/// Follows a create.
pub async fn published<K: DesignateKind + Served>(op: &Operation<'_>, object: K, skips_wait: Value<bool>) -> Result<K> {
    if skips_wait.unwrap_or_default() || object.standard().is_active() {
        return Ok(object);
    }
    op.of().wait_until_published(object.id(), |_| true).await
}

/// Sends what differs, and gives the object once it shows that.
pub async fn update<K: DesignateKind + Served>(
    op: &Operation<'_>,
    object: K,
    planned: &(impl Wired + Sync),
    skips_wait: Value<bool>,
) -> Result<K> {
    let (id, changed) = (object.id(), planned.fields_differing_from(&object));
    if changed.is_empty() {
        return Ok(object);
    }
    let fields = with_labels(changed.clone(), &object.steady_labels());
    let shows = |object: &K| planned.fields_differing_from(object).keys().all(|name| !changed.contains_key(name));
    let call = op.of::<K>().set_fields_call(id, fields);
    if skips_wait.unwrap_or_default() {
        return op.of().change(id, call, shows).await;
    }
    op.of().write(id, call, &shows).await?;
    op.of().wait_until_published(id, shows).await
}

/// Follows a delete.
pub async fn withdrawn<K: DesignateKind + Served>(
    op: &Operation<'_>,
    id: &Id<K>,
    skips_wait: Value<bool>,
) -> Result<()> {
    if skips_wait.unwrap_or_default() { Ok(()) } else { op.of().wait_until_withdrawn(id).await }
}
