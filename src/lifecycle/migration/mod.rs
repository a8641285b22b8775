//! Taking an object over from terraform-provider-openstack, through a `moved` block.
//!
//! The move itself has no network. It keeps the id and what only the old state knows, and the read that follows
//! fills in the rest as for an import. The plan of the move may do no harm. If the configuration only spells things
//! otherwise than the state, it plans no change at all, since Terraform would put off every data source that depends
//! on an update. So the ledger's note of the move lasts until the first real change.

pub mod draft;
pub mod expression;
mod row;
pub mod table;

use super::{
    operation::Operation,
    resource::Resource,
    state::{Record, State},
};
use crate::{
    engine::{Change, Dynamic, Field, Model, Presence},
    error::{Error, Result},
};
use table::{Mapping, Row, Table, named};

pub trait Migration: Resource {
    const TABLE: Table;
    /// Arguments whose default would cut traffic or switch power, if the new configuration left them out.
    const MUST_BE_EXPLICIT: &'static [&'static str] = &[];
    /// Lists whose order means nothing to the cloud.
    const UNORDERED: &'static [&'static str] = &[];

    /// The settings that Steady has no argument for, beside the table's `refused` rows.
    fn inexpressible(_saved: &Dynamic) -> Vec<String> {
        Vec::new()
    }

    /// What the cloud cannot tell, beside the table's `carried` rows.
    fn carry_over(_saved: &Dynamic, _state: &mut State<Self::Model>) {}

    /// Whether the planned value of this attribute differs from the prior one only in its spelling.
    fn is_respelled(_name: &str, _prior: &Self::Model, _change: &Change<State<Self::Model>>) -> bool {
        false
    }

    /// Amends or refuses a plan that follows the move.
    fn guard(_prior: &Self::Model, _change: &mut Change<State<Self::Model>>) -> Result<()> {
        Ok(())
    }
}

pub(super) fn take_over<R: Migration>(source_type: &str, saved: &Dynamic) -> Result<State<R::Model>> {
    if !R::TABLE.from.contains(&source_type) {
        return Err(Error::invalid(format!("Only {} can move to {}.", R::TABLE.from.join(" or "), R::NAME)));
    }
    let inexpressible = [refused(R::TABLE.rows, saved, ""), R::inexpressible(saved)].concat();
    if !inexpressible.is_empty() {
        return Err(Error::invalid(format!(
            "{} cannot express `{}`, so a later replacement would lose it. Leave this resource with its provider, \
             or take it over without that: `removed` with `destroy = false`, and `import`.",
            R::NAME,
            inexpressible.join("`, `")
        )));
    }
    let id = text(saved, "id")
        .ok_or_else(|| Error::invalid("The state has no `id`. Refresh it with its provider first."))?;
    let record = Record {
        id: id.to_owned().into(),
        region: text(saved, "region").map(str::to_owned).into(),
        timeouts: Field::read_value(saved.get("timeouts")),
        ..Record::default()
    };
    let mut state = State { record, model: Model::from_object(&carried(R::TABLE.rows, saved)), ..State::default() };
    state.ledger.moved_from = Some(source_type.to_owned());
    R::carry_over(saved, &mut state);
    Ok(state)
}

fn refused(rows: &'static [Row], saved: &Dynamic, prefix: &str) -> Vec<String> {
    let in_row = |(name, row): (&str, &Row)| match row.mapping {
        Mapping::Refused => Vec::from_iter(is_set(saved.get(name)).then(|| format!("{prefix}{name}"))),
        _ => blocks(saved, name).iter().flat_map(|block| refused(row.nested(), block, &format!("{name}."))).collect(),
    };
    named(rows).flat_map(in_row).collect()
}

/// The values of the `carried` rows, under Steady's names.
fn carried(rows: &'static [Row], saved: &Dynamic) -> Dynamic {
    let rows = named(rows).filter(|(name, row)| row.is_carried && saved.get(name).as_text() != Some(""));
    let entries = rows.filter_map(|(name, row)| {
        let value = match row.mapping {
            Mapping::Blocks(_, rows) => {
                blocks(saved, name).first()?;
                Dynamic::List(blocks(saved, name).iter().map(|block| carried(rows, block)).collect())
            }
            _ => saved.get(name).clone(),
        };
        Some((row.targets(name).first()?.to_string(), value))
    });
    Dynamic::Map(entries.collect())
}

fn moved<M: Clone>(change: &Change<State<M>>) -> Option<State<M>> {
    change.prior.clone().filter(|prior| prior.ledger.moved_from.is_some())
}

pub(super) fn require_read<M: Clone>(change: &Change<State<M>>) -> Result<()> {
    if moved(change).is_some_and(|prior| prior.record.project_id.is_null()) {
        return Err(Error::invalid(
            "A moved resource has to be read before it is planned. Leave out `-refresh=false`, and give the \
             provider block only values that are known before apply.",
        ));
    }
    Ok(())
}

pub(super) fn guard<R: Migration>(op: &Operation<'_>, change: &mut Change<State<R::Model>>) -> Result<()> {
    let Some(prior) = moved(change) else { return Ok(()) };
    let key = R::key_in_run(prior.record.id.as_deref_option().unwrap_or_default());
    let is_first_read = op.run.before_drift(&key).is_some_and(|before| before.get("project_id").is_null());
    match refuse_harm::<R>(&prior, change) {
        Err(harm) if is_first_read => return Err(harm),
        // A refresh saves a move just as an apply does, so this configuration may never have been checked.
        Err(harm) => op.warn(
            "This is the first change since the move from terraform-provider-openstack",
            format!("Make sure that you mean it. The plan of the move itself would have said: {}", harm.message),
        ),
        // An apply plans again without a refresh, and has to keep to the update that it was given.
        Ok(()) if op.run.has_refreshed(&key) && changes_nothing::<R>(&prior, change) => {
            (change.planned, change.keeps_prior) = (prior, true);
        }
        Ok(()) => {}
    }
    Ok(())
}

fn changes_nothing<R: Migration>(prior: &State<R::Model>, change: &Change<State<R::Model>>) -> bool {
    let [held, config, planned] = [prior, &change.config, &change.planned].map(Model::to_object);
    State::<R::Model>::attributes().iter().filter(|each| !each.bookkeeping).all(|attribute| {
        let name = attribute.name;
        let (before, after) = (held.get(name), planned.get(name));
        let id = text(&held, &format!("{name}_id"));
        let (old, new) = (blocks(&held, name), blocks(&planned, name));
        let is_reordered = old.len() == new.len() && old.iter().all(|each| new.contains(each));
        before == after
            // It follows an argument, which is judged by itself.
            || (*after == Dynamic::Unknown && config.get(name).is_null() && !attribute.follows.is_empty())
            || after.as_text().zip(id).is_some_and(|(text, id)| text.eq_ignore_ascii_case(id))
            // The resource's own plan has called the replacement off.
            || (attribute.forces_replacement && attribute.presence != Presence::Computed && !before.is_null() && after.is_wholly_known())
            || (R::UNORDERED.contains(&name) && after.is_wholly_known() && is_reordered)
            || R::is_respelled(name, &prior.model, change)
    })
}

fn refuse_harm<R: Migration>(prior: &State<R::Model>, change: &mut Change<State<R::Model>>) -> Result<()> {
    R::guard(&prior.model, change)?;
    let [held, config, planned] = [prior, &change.config, &change.planned].map(Model::to_object);
    if let Some(name) =
        R::MUST_BE_EXPLICIT.iter().find(|name| config.get(name).is_null() && held.get(name) != planned.get(name))
    {
        return Err(Error::invalid(format!(
            "`{name}` is left out, and its default would change the object.{} Write `{name}` out.",
            quote(held.get(name))
        ))
        .at(name));
    }
    let Some(&name) = change.replacing.first() else { return Ok(()) };
    let is_secret = R::Model::attributes().iter().any(|each| each.name == name && each.sensitive);
    let held = if is_secret { String::new() } else { quote(held.get(name)) };
    let names = Vec::from_iter(change.replacing.iter().copied()).join("`, `");
    Err(Error::invalid(format!(
        "`{names}` would replace this resource, which a move never does.{held} \
         Make the configuration match and apply the move; change it afterwards."
    ))
    .at(name))
}

fn quote(held: &Dynamic) -> String {
    match held {
        Dynamic::Null => " It has none.".to_owned(),
        held => serde_json::to_string(held).map(|json| format!(" It has {json}.")).unwrap_or_default(),
    }
}

/// That provider saves an argument that was left out as null, or as the zero value of its type.
pub fn is_set(value: &Dynamic) -> bool {
    match value {
        Dynamic::Null | Dynamic::Unknown => false,
        Dynamic::Bool(flag) => *flag,
        Dynamic::Number(number) => *number != 0.0,
        Dynamic::Text(text) => !text.is_empty(),
        Dynamic::List(items) => items.iter().any(is_set),
        Dynamic::Map(entries) => entries.values().any(is_set),
    }
}

pub fn blocks<'a>(saved: &'a Dynamic, name: &str) -> &'a [Dynamic] {
    if let Dynamic::List(items) = saved.get(name) { items } else { &[] }
}

pub fn text<'a>(saved: &'a Dynamic, name: &str) -> Option<&'a str> {
    saved.get(name).as_text().filter(|text| !text.is_empty())
}
