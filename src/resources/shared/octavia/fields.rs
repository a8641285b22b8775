//! Sends and reads the fields of any of Octavia's objects.

use std::net::IpAddr;

use serde_json::{Map, Value as Json, json};

use super::{super::wire::Wired, lineage::Lineage};
use crate::{
    engine::{Change, Model},
    error::Result,
    lifecycle::{Operation, State},
    openstack::{
        Kind, Served,
        octavia::{Entity, Shape},
        stamp,
    },
};

/// A model of one of Octavia's objects. It has `tags`.
pub trait Balanced: Model + Wired {
    type Shape: Shape;
    /// Fields that the work on other resources changes, so that an apply keeps what its plan showed.
    const SHIFTING: &'static [&'static str] = &[];
    /// Fields of which Octavia needs all again when one changes.
    const TOGETHER: &'static [&'static str] = &[];
}

/// Empty fields are left out, since an older Octavia refuses even the name of one that it lacks.
pub fn create_fields(model: &impl Balanced, words: Vec<String>) -> Json {
    let mut fields = model.create_fields();
    let empty = [json!(null), json!(""), json!([]), json!({}), json!(false)];
    add_tags(&mut fields, words);
    fields.retain(|name, value| name == "admin_state_up" || !empty.contains(value));
    fields.into()
}

fn add_tags(fields: &mut Map<String, Json>, words: Vec<String>) {
    if let Some(Json::Array(tags)) = fields.get_mut("tags") {
        tags.extend(words.into_iter().map(Json::from));
    }
}

/// `is_applying` keeps the fields that shift as the model has them.
pub fn read<M: Balanced>(op: &Operation<'_>, object: &Entity<M::Shape>, model: &mut M, is_applying: bool) {
    let mut shown = object.shown();
    if is_applying {
        shown.extend(model.update_fields().into_iter().filter(|(name, _)| M::SHIFTING.contains(&name.as_str())));
    }
    model.read_fields(&shown);
    if !object.is_healthy() && !is_applying {
        op.warn(
            format!("The {} is in ERROR", object.id.labelled()),
            "It may carry no traffic. `terraform apply -replace` makes it anew, or the cloud's operators can repair it.",
        );
    }
}

/// Sends what the plan changes, in one request. The caller has the balancer's turn.
///
/// `amend` has the last word on the fields.
pub async fn update<M: Balanced>(
    op: &Operation<'_>,
    lineage: &Lineage,
    object: Entity<M::Shape>,
    [prior, planned]: [&M; 2],
    amend: Map<String, Json>,
) -> Result<Entity<M::Shape>>
where
    Entity<M::Shape>: Served,
{
    let (before, wanted) = (prior.update_fields(), planned.update_fields());
    let mut changed = planned.fields_differing_from(&object.shown());
    changed.retain(|name, value| !M::SHIFTING.contains(&name.as_str()) || before.get(name) != Some(value));
    if changed.is_empty() {
        return Ok(object);
    }
    let mut fields = changed.clone();
    if M::TOGETHER.iter().any(|name| changed.contains_key(*name)) {
        fields.extend(
            wanted.into_iter().filter(|(name, value)| M::TOGETHER.contains(&name.as_str()) && !value.is_null()),
        );
    }
    for (name, value) in amend {
        changed.remove(&name).map(|_| fields.insert(name, value));
    }
    add_tags(&mut fields, object.own_tags());
    if let Some(Json::String(text)) = fields.get_mut("description") {
        *text = Some(stamp::join(text, &object.description().1))
            .filter(|all| all.chars().count() <= 255)
            .unwrap_or(text.clone());
    }
    let shows = |object: &Entity<M::Shape>| {
        planned.fields_differing_from(&object.shown()).keys().all(|name| !changed.contains_key(name))
    };
    let (objects, id) = (op.of::<Entity<M::Shape>>(), &object.id);
    let call = lineage.when_free(op, objects.update_call(id, fields.into()));
    // With nothing to show, only a repeat makes sure.
    if let Err(error) = objects.write(id, call, |object| !changed.is_empty() && shows(object)).await {
        return Err(lineage.explain(op, error).await);
    }
    objects.wait_until_active(id, shows).await
}

/// Calls off a replacement for a constant in another letter case, or an IP that is written in another way.
pub fn keep_if_respelled<M: Model>(change: &mut Change<State<M>>) {
    let Some(prior) = change.prior.as_ref().map(|prior| prior.model.to_object()) else { return };
    let planned = change.planned.model.to_object();
    change.replacing.retain(|name| match (prior.get(name).as_text(), planned.get(name).as_text()) {
        (Some(one), Some(other)) if ["protocol", "type"].contains(name) => !one.eq_ignore_ascii_case(other),
        (Some(one), Some(other)) => !one.parse::<IpAddr>().is_ok_and(|ip| other.parse() == Ok(ip)),
        _ => true,
    });
}
