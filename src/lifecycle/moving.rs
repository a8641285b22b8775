//! Taking an object over from terraform-provider-openstack, through a `moved` block.
//!
//! The move itself has no network. It keeps the id and what only the old state knows, and the read that follows
//! fills in the rest as for an import. Until the first apply, `moved_from` keeps the plan from doing harm.

use super::{Record, Resource, State, operations};
use crate::{
    engine::{Change, Dynamic, Model, Value},
    error::{Error, Result},
    openstack::Api,
};

pub trait Counterpart: Resource {
    /// The types that can move to this one.
    const SOURCES: &'static [&'static str];
    /// Arguments whose default would cut traffic or switch power, if the new configuration left them out.
    const VITAL: &'static [&'static str] = &[];

    /// The settings that Steady has no argument for.
    fn inexpressible(_saved: &Dynamic) -> Vec<String> {
        Vec::new()
    }

    /// What the cloud cannot tell.
    fn carry_over(_saved: &Dynamic, _state: &mut State<Self::Model>) {}

    /// Amends or refuses a plan that follows the move.
    fn guard(_prior: &Self::Model, _change: &mut Change<State<Self::Model>>) -> Result<()> {
        Ok(())
    }
}

pub fn take_over<R: Counterpart>(source_type: &str, saved: &Dynamic) -> Result<State<R::Model>> {
    if !R::SOURCES.contains(&source_type) {
        return Err(Error::invalid(format!("Only {} can move to {}.", R::SOURCES.join(" or "), R::NAME)));
    }
    let inexpressible = R::inexpressible(saved);
    if !inexpressible.is_empty() {
        return Err(Error::invalid(format!(
            "{} cannot express `{}`, so a later replacement would lose it. Leave this resource with its provider, \
             or take it over without that: `removed` with `destroy = false`, and `import`.",
            R::NAME,
            inexpressible.join("`, `")
        )));
    }
    let text = |name| saved.get(name).as_text().filter(|text| !text.is_empty()).map(str::to_owned);
    let id = text("id").ok_or_else(|| Error::invalid("The state has no `id`. Refresh it with its provider first."))?;
    let record = Record {
        id: id.into(),
        region: text("region").into(),
        moved_from: source_type.to_owned().into(),
        ..Record::default()
    };
    let mut state = State { record, model: Default::default() };
    R::carry_over(saved, &mut state);
    Ok(state)
}

pub async fn plan<R: Counterpart>(api: &Api<'_>, change: &mut Change<State<R::Model>>) -> Result<()> {
    change.planned.record.moved_from = Value::Null;
    let moved = change.prior.clone().filter(|prior| prior.record.moved_from.is_value() && prior.record.id.is_value());
    let Some(prior) = moved else { return operations::plan::<R>(api, change).await };
    if prior.record.project_id.is_null() {
        return Err(Error::invalid(
            "A moved resource has to be read before it is planned. Leave out `-refresh=false`, and give the \
             provider block only values that are known before apply.",
        ));
    }
    operations::plan::<R>(api, change).await?;
    R::guard(&prior.model, change)?;
    let [held, config, planned] = [&prior, &change.config, &change.planned].map(Model::to_object);
    if let Some(name) = R::VITAL.iter().find(|name| config.get(name).is_null() && held.get(name) != planned.get(name)) {
        return Err(Error::invalid(format!(
            "`{name}` is left out, and its default would change the object.{} Write `{name}` out.",
            quote(held.get(name))
        ))
        .at(name));
    }
    let Some(&name) = change.replacing.first() else { return Ok(()) };
    let held = quote(held.get(name));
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
