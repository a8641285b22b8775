//! Finds out what unanswered create requests have made: adopts the first, and reports or deletes its twins.

use std::collections::BTreeSet;

use super::{Record, Resource, State, record::Unanswered};
use crate::{
    engine::Value,
    error::Result,
    openstack::{Api, Id, Kind, stamp::Part},
};

/// What one round of settling has found.
pub struct Twins {
    /// A refresh never deletes.
    delete: bool,
    left: BTreeSet<String>,
    /// The requests whose object has been adopted or deleted.
    accounted: i64,
}

impl Twins {
    pub fn reported() -> Self {
        Self { delete: false, left: BTreeSet::new(), accounted: 0 }
    }

    pub fn deleted() -> Self {
        Self { delete: true, ..Self::reported() }
    }

    /// Fills `held` with the best of `made` if it is empty, and deals with the rest.
    async fn sort_out<K: Kind, F: Future<Output = Result<()>>>(
        &mut self,
        made: Vec<K>,
        held: &mut Option<Id<K>>,
        may_be_twin: impl Fn(&K) -> bool,
        delete: impl Fn(Id<K>) -> F,
    ) -> Result<()> {
        for object in made {
            let id = object.id().clone();
            match held {
                None => (*held, self.accounted) = (Some(id), self.accounted + 1),
                Some(held) if *held == id || !may_be_twin(&object) => {}
                Some(_) if self.delete => {
                    tracing::warn!("deleting {}, the twin of a repeated create", id.labelled());
                    delete(id).await?;
                    self.accounted += 1;
                }
                Some(_) => drop(self.left.insert(id.to_string())),
            }
        }
        Ok(())
    }
}

/// Does nothing for a record without an unanswered create.
pub(super) async fn settle<R: Resource>(api: &Api<'_>, state: &mut State<R::Model>, mut twins: Twins) -> Result<()> {
    let Some(mut search) = state.record.unanswered_create.clone().as_option() else { return Ok(()) };
    // Read before looking: what lands after the look must not count as never coming.
    let now = api.now();

    let (mut made, mut held) = (best_first(R::candidates(api, state).await?, &search), state.record.id());
    made.retain(|object| search.object_was_held.is_null() || search.asked_for_name_of(object));
    let model = &state.model;
    let delete = |id| async move { R::delete(api, &id, model).await };
    let sorted = twins.sort_out(made, &mut held, |object| search.asked_for_name_of(object), delete).await;
    state.record.id = held.map(|id| id.to_string()).into();
    sorted?;
    R::settle_parts(api, state, &mut twins).await?;

    let record = &mut state.record;
    let unaccounted = search.requests.unwrap_or(0) - twins.accounted;
    let all_seen = unaccounted <= twins.left.len() as i64;
    search.running_until = search.running_until.filter(|until| !all_seen && now < *until);
    search.object_was_held = search.object_was_held.or(record.id.is_value().then_some(true).into());
    record.pending_until = search.running_until.filter(|_| record.id.is_null());
    let may_still_come = !all_seen && search.until.as_option().is_some_and(|until| now < until);
    search.requests = unaccounted.into();
    record.unanswered_create = (may_still_come || !twins.left.is_empty()).then_some(search).into();
    record.twin_ids = Value::Value(twins.left).filter(|left| !left.is_empty());
    Ok(())
}

pub async fn settle_part<K: Kind, F: Future<Output = Result<()>>>(
    api: &Api<'_>,
    record: &Record,
    part: Part,
    held: &mut Value<Id<K>>,
    twins: &mut Twins,
    delete: impl Fn(Id<K>) -> F,
) -> Result<()> {
    let Some(search) = record.unanswered_create.as_ref_option() else { return Ok(()) };
    let made = best_first(api.stamped(&record.stamp(api)?.for_part(part)).await?, search);
    let mut id = held.take().as_option();
    let sorted = twins.sort_out(made, &mut id, |_| true, delete).await;
    *held = id.into();
    sorted
}

/// The other objects that the resource's own create request has made.
pub(super) async fn twins<R: Resource>(api: &Api<'_>, state: &State<R::Model>) -> Result<Vec<R::Object>> {
    let Some(search) = state.record.unanswered_create.as_ref_option() else { return Ok(Vec::new()) };
    let mut made = best_first(R::candidates(api, state).await?, search);
    made.retain(|object| search.asked_for_name_of(object));
    Ok(made)
}

/// Keeps the candidates that the request can have made. People copy stamps to clones.
pub(super) fn best_first<K: Kind>(mut candidates: Vec<K>, search: &Unanswered) -> Vec<K> {
    candidates.retain(|object| {
        let in_time = object.origin().created_at.is_none_or(|created| {
            search.from.as_option().is_none_or(|from| from <= created)
                && search.until.as_option().is_none_or(|until| created <= until)
        });
        in_time && !search.earlier_ids.as_ref_option().is_some_and(|earlier| earlier.contains(&**object.id()))
    });
    candidates
        .sort_by_key(|object| (!search.asked_for_name_of(object), !object.is_healthy(), object.origin().created_at));
    candidates
}

impl Unanswered {
    fn asked_for_name_of<K: Kind>(&self, object: &K) -> bool {
        object.name().unwrap_or_default() == self.name.as_deref_option().unwrap_or_default()
    }
}
