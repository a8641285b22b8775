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
