//! Opens the state that earlier releases wrote.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::{
    resource::{Recognition, Resource},
    state::State,
};
use crate::{
    engine::{Dynamic, Field, Model},
    ledger::{Entry, OWN, Object, Proof, Search, Slot},
};

/// The format that this release writes.
pub(super) const FORMAT: i64 = 2;

/// One step, to the next format.
pub(super) fn upgrade<R: Resource>(from_format: i64, saved: Dynamic) -> Dynamic {
    match from_format {
        1 => with_ledger::<R>(&saved).to_object(),
        _ => saved,
    }
}

/// Format 1 has one record of unanswered requests for all of a resource's objects, in attributes of their own.
fn with_ledger<R: Resource>(saved: &Dynamic) -> State<R::Model> {
    let mut state = State::<R::Model>::from_object(saved);
    let State { model, record, ledger } = &mut state;
    ledger.key = saved.get("creation_key").as_text().and_then(|key| key.parse().ok()).unwrap_or_default();
    ledger.moved_from = String::read(saved.get("moved_from"));

    let own = search::<R>(saved.get("unanswered_create"));
    let was_held = !saved.get("unanswered_create").get("object_was_held").is_null();
    let object = match record.id.id() {
        Some(id) => Object::Known { id, unseen_until: Timestamp::read(saved.get("pending_until")) },
        None if was_held || own.is_none() => Object::Gone,
        None => Object::Sent,
    };
    // Which object a twin belongs to shows at the next look. Until then it only has to be planned for.
    let twins = BTreeSet::<String>::read(saved.get("twin_ids")).unwrap_or_default();
    ledger.put(OWN, Entry { object, search: own.clone(), twins });

    let server_name = String::read(saved.get("name")).unwrap_or_default();
    for companion in R::companions(model) {
        let is_volume = companion.kind.noun() == "volume";
        let object = companion.slot.id().map_or(Object::Sent, |id| Object::Known { id, unseen_until: None });
        let name = if is_volume { server_name.clone() } else { String::new() };
        // The own entry keeps the wait for requests that are still running.
        let search = own.clone().map(|own| Search { name, running_until: None, ..own });
        ledger.put(&companion.entry, Entry { object, search, twins: BTreeSet::new() });
        // With no `status`, no server ever ran on the boot volume.
        if is_volume && saved.get("status").is_null() && saved.get("boot_volume").get("id").is_null() {
            ledger.unused.insert(companion.entry);
        }
    }
    state
}

fn search<R: Resource>(unanswered: &Dynamic) -> Option<Search> {
    let time = |name| Timestamp::read(unanswered.get(name));
    let proof = match BTreeSet::read(unanswered.get("earlier_ids")) {
        Some(earlier) => Proof::NaturalKey { earlier },
        None if R::RECOGNITION == Recognition::Stamp => Proof::Stamp,
        None => Proof::NaturalKey { earlier: BTreeSet::new() },
    };
    Some(Search {
        requests: i64::read(unanswered.get("requests"))?.try_into().unwrap_or(0),
        from: time("from")?,
        until: time("until")?,
        running_until: time("running_until"),
        name: String::read(unanswered.get("name")).unwrap_or_default(),
        proof,
    })
}
