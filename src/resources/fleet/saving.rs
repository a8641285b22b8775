//! A fleet's state, as Terraform holds it.

use super::{
    key::FleetId,
    model::{FleetState, Member},
    roster::Roster,
    spec::Spec,
};
use crate::{
    engine::{Dynamic, Field, Model},
    error::{Error, Result},
};

pub fn open(object: &Dynamic) -> Result<(FleetId, Roster)> {
    let FleetState { model, record, .. } = FleetState::from_object(object);
    let id = record.id.as_deref_option().and_then(|id| id.parse().ok());
    let id = id.ok_or_else(|| Error::invalid("The fleet's `id` is damaged. Restore a backup of the state."))?;
    Ok((FleetId(id), Roster::read(&model.records)?))
}

/// The arguments of `spec`, with what the roster holds.
pub fn save(spec: &Spec<'_>, roster: &Roster) -> Dynamic {
    let members = roster.slots.iter().enumerate().map(|(index, slot)| slot.member(spec.name(index)));
    let mut object = spec.arguments.clone();
    object.set("id", Dynamic::Text(spec.id.0.to_string()));
    object.set("members", Vec::<Member>::from_iter(members).write());
    object.set("records", Dynamic::Text(roster.write()));
    object
}

/// After an update that has succeeded. What it found of a killed run beside a member that it was not to touch shows at
/// the next refresh, since Terraform holds an apply to its plan.
pub fn save_as_planned(spec: &Spec<'_>, roster: &Roster) -> Dynamic {
    let mut object = save(spec, roster);
    let reached = Vec::<Member>::read(object.get("members")).unwrap_or_default().into_iter();
    let pairs = reached.zip(spec.own.members.iter().flatten());
    let members = pairs.map(|(reached, planned)| if planned.status.is_unknown() { reached } else { planned.clone() });
    object.set("members", Vec::from_iter(members).write());
    object
}
