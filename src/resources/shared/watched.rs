//! A map of which Steady manages only the keys that the configuration has had. The cloud may keep its own there too.

use std::collections::BTreeMap;

use crate::{
    engine::{Change, Value},
    ledger::Ledger,
    lifecycle::State,
};

type Map = BTreeMap<String, String>;

/// An import takes every key.
pub fn update(watched: &mut Value<Map>, mut shown: Map, ledger: &mut Ledger) {
    ledger.has_imported_metadata |= watched.is_null() && !shown.is_empty();
    shown.retain(|key, _| watched.as_ref_option().is_none_or(|watched| watched.contains_key(key)));
    *watched = shown.into();
}

/// An import cannot tell the user's keys from the cloud's, so a configuration with no such map keeps them all.
pub fn keep_imported<M>(change: &mut Change<State<M>>, map: fn(&mut M) -> &mut Value<Map>) {
    if let Some(prior) = change.prior.as_mut().filter(|prior| prior.ledger.has_imported_metadata)
        && map(&mut change.config.model).is_null()
    {
        *map(&mut change.planned.model) = map(&mut prior.model).clone();
    }
}

/// The keys that an update deletes.
pub fn dropped<'a>(held: &'a Value<Map>, planned: &Value<Map>) -> Vec<&'a String> {
    let is_planned = |key: &String| planned.iter().any(|planned| planned.contains_key(key));
    held.iter().flat_map(BTreeMap::keys).filter(|key| !is_planned(key)).collect()
}
