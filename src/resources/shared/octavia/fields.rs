//! Sends and reads the fields of any of Octavia's objects.

use std::net::IpAddr;

use serde_json::{Map, Value as Json, json};

use super::{super::wire::Wired, arguments::tag_key, lineage::Lineage};
use crate::{
    engine::{Change, Model},
    error::Result,
    lifecycle::{Operation, State},
    openstack::{
        Id, Kind, Served,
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
    /// Fields whose old value Octavia checks the others against, even in the request that takes them away.
    const CLEARED_FIRST: &'static [&'static str] = &[];
}

/// Empty fields are left out, since an older Octavia refuses even the name of one that it lacks.
pub fn create_fields(model: &impl Balanced, labels: Vec<String>) -> Json {
    let mut fields = model.create_fields();
    let empty = [json!(null), json!(""), json!([]), json!({}), json!(false)];
    add_tags(&mut fields, labels);
    fields.retain(|name, value| name == "admin_state_up" || !empty.contains(value));
    fields.into()
}

fn add_tags(fields: &mut Map<String, Json>, labels: Vec<String>) {
    if let Some(Json::Array(tags)) = fields.get_mut("tags") {
        tags.extend(labels.into_iter().map(Json::from));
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

/// Sends what the plan changes. The caller has the balancer's turn.
///
/// `overrides` are sent in place of the model's fields.
pub async fn update<M: Balanced>(
    op: &Operation<'_>,
    lineage: &Lineage,
    object: Entity<M::Shape>,
    [prior, planned]: [&M; 2],
    overrides: Map<String, Json>,
) -> Result<Entity<M::Shape>>
where
    Entity<M::Shape>: Served,
{
    let (before, wanted) = (prior.update_fields(), planned.update_fields());
    let mut changed = planned.fields_differing_from(&object.shown());
    changed.retain(|name, value| !M::SHIFTING.contains(&name.as_str()) || before.get(name) != Some(value));
    if changed.is_empty() && overrides.is_empty() {
        return Ok(object);
    }
    let mut fields = changed.clone();
    if M::TOGETHER.iter().any(|name| changed.contains_key(*name)) {
        fields.extend(
            wanted.into_iter().filter(|(name, value)| M::TOGETHER.contains(&name.as_str()) && !value.is_null()),
        );
    }
    for (name, value) in overrides {
        changed.remove(&name);
        fields.insert(name, value);
    }
    let (objects, id) = (op.of::<Entity<M::Shape>>(), &object.id);
    let first = in_the_way::<M>(&object, &fields);
    if !first.is_empty() {
        send(op, lineage, id, first, |_| false).await?;
        objects.wait_until_active(id, |_| true).await?;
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
    // With nothing to show, only a repeat makes sure.
    send(op, lineage, id, fields, |object| !changed.is_empty() && shows(object)).await?;
    objects.wait_until_active(id, shows).await
}

async fn send<S: Shape>(
    op: &Operation<'_>,
    lineage: &Lineage,
    id: &Id<Entity<S>>,
    fields: Map<String, Json>,
    is_done: impl Fn(&Entity<S>) -> bool + Send + Sync,
) -> Result<()>
where
    Entity<S>: Served,
{
    let objects = op.of::<Entity<S>>();
    match objects.write(id, lineage.when_free(op, objects.update_call(id, fields.into())), is_done).await {
        Err(error) => Err(lineage.explain(op, error).await),
        Ok(()) => Ok(()),
    }
}

/// The request that takes away what Octavia would refuse `fields` for.
fn in_the_way<M: Balanced>(object: &Entity<M::Shape>, fields: &Map<String, Json>) -> Map<String, Json> {
    let is_cleared = |(name, value): &(&String, &Json)| M::CLEARED_FIRST.contains(&name.as_str()) && value.is_null();
    let cleared = fields.iter().filter(is_cleared).filter(|_| fields.len() > 1);
    let mut first = Map::from_iter(cleared.map(|(name, value)| (name.clone(), value.clone())));
    // Its database adds the new tags before it drops the old, and takes two spellings for one key.
    let wanted =
        Vec::from_iter(fields.get("tags").and_then(Json::as_array).into_iter().flatten().flat_map(Json::as_str));
    let is_respelled = |old: &String| wanted.iter().any(|new| new != old && tag_key(new) == tag_key(old));
    if object.tags().iter().any(is_respelled) {
        let staying = object.tags().into_iter().filter(|old| !is_respelled(old));
        first.insert("tags".into(), staying.chain(object.own_tags()).collect());
    }
    first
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
