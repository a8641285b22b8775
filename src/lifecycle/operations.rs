//! The steps that surround each resource's own create, read, update, delete and import.

use tokio::time::Instant;
use uuid::Uuid;

use super::{Record, Resource, State, Twins, settling::settle};
use crate::{
    engine::{Change, Value},
    error::{Error, ErrorKind, Result},
    openstack::{Api, Kind},
    wait::poll_gap,
};

pub async fn plan<R: Resource>(api: &Api<'_>, change: &mut Change<State<R::Model>>) -> Result<()> {
    let record = &mut change.planned.record;
    match &change.prior {
        Some(prior) if prior.record.id.is_null() => {
            record.id = Value::Unknown;
            change.replacing.insert("id");
            return Ok(());
        }
        Some(_) if record.twin_ids.is_value() => {
            record.twin_ids = Value::Null;
            (record.unanswered_create, record.pending_until) = (Value::Unknown, Value::Unknown);
        }
        Some(_) => {}
        // Null whenever a create succeeds.
        None => (record.pending_until, record.twin_ids) = (Value::Null, Value::Null),
    }
    match R::plan(api, change).await {
        Err(error) if error.kind == ErrorKind::Unconfigured => Ok(()),
        planned => planned,
    }
}

pub async fn create<R: Resource>(api: &Api<'_>, state: &mut State<R::Model>) -> Result<()> {
    state.record = Record {
        creation_key: Uuid::new_v4().to_string().into(),
        timeouts: state.record.timeouts.take(),
        ..Record::default()
    };
    state.record.check_place(api).await?;
    let Err(error) = R::create(api, state).await else {
        finish_creating::<R>(api, state).await;
        return Ok(());
    };
    let surely_refused = state.record.id.is_null() && state.record.pending_until.is_null();
    if surely_refused
        && !error.ends_operation()
        && let Err(stuck) = R::release_parts(api, &mut state.model).await
    {
        return Err(error.note(format!("Releasing what was reserved for it failed too: {stuck}")));
    }
    Err(error)
}

/// Looks once more for twins. If that fails the work is still good, and the next refresh looks again.
async fn finish_creating<R: Resource>(api: &Api<'_>, state: &mut State<R::Model>) {
    if let Err(error) = settle::<R>(api, state, Twins::deleted()).await {
        tracing::warn!("could not look for twins: {}", error.message.replace('\n', " "));
    }
    state.record.pending_until = Value::Null;
}

pub async fn read<R: Resource>(api: &Api<'_>, state: &mut State<R::Model>) -> Result<()> {
    let place_was_known = state.record.project_id.is_value();
    state.record.check_place(api).await?;
    let mut object = find::<R>(api, state).await?;
    if object.is_none() && !place_was_known {
        return Err(Error::invalid(
            "The object is not in this project and region, and the state does not say where it was. \
             Check `cloud` and `region`; if it is really gone, `terraform state rm` forgets it.",
        ));
    }
    if let Some(object) = object.as_ref().filter(|_| !place_was_known) {
        require_own(api, object).await?;
    }
    if state.record.id.is_value() {
        let may_yet_appear = state.record.pending_until.take().as_option().filter(|until| api.now() < *until);
        match (&object, may_yet_appear) {
            (Some(_), _) => {}
            (None, None) => state.record.id = Value::Null,
            (None, Some(until)) => {
                state.record.pending_until = until.into();
                return Ok(());
            }
        }
    }
    settle::<R>(api, state, Twins::reported()).await?;
    if let (None, Some(adopted)) = (&object, state.record.id()) {
        object = Some(api.wait_until_found(&adopted).await?);
    }
    match object {
        Some(object) => R::absorb(api, object, state).await,
        None => R::refresh_parts(api, &mut state.model).await,
    }
}

async fn find<R: Resource>(api: &Api<'_>, state: &State<R::Model>) -> Result<Option<R::Object>> {
    let Some(id) = state.record.id() else { return Ok(None) };
    R::find(api, &id, &state.model).await
}

pub async fn update<R: Resource>(api: &Api<'_>, planned: &R::Model, state: &mut State<R::Model>) -> Result<()> {
    state.record.check_place(api).await?;
    settle::<R>(api, state, Twins::deleted()).await?;
    let object = find::<R>(api, state).await?;
    let object = object.ok_or_else(|| Error::failed("It has been deleted since the plan was made. Plan again."))?;
    let doubted_before = state.record.unanswered_create.clone();
    R::update(api, object, planned, state).await?;
    if state.record.unanswered_create != doubted_before {
        finish_creating::<R>(api, state).await;
    }
    Ok(())
}

pub async fn delete<R: Resource>(api: &Api<'_>, state: &mut State<R::Model>) -> Result<()> {
    state.record.check_place(api).await?;
    let started = Instant::now();
    loop {
        settle::<R>(api, state, Twins::deleted()).await?;
        let unanswered = state.record.unanswered_create.as_ref_option();
        let Some(until) = unanswered.and_then(|search| search.running_until.as_option()) else { break };
        let waiting = format!("Steady was waiting until {until:.0} for a create request that may still be running.");
        api.deadline.sleep(poll_gap(started.elapsed()) * 4).await.map_err(|over| over.note(waiting))?;
    }
    if let Some(id) = state.record.id() {
        R::destroy(api, &id, &mut state.model).await?;
        state.record.id = Value::Null;
    }
    R::release_parts(api, &mut state.model).await
}

/// Gives only the record. The read that Terraform makes next fills in the rest.
pub async fn import<R: Resource>(api: &Api<'_>, text: &str) -> Result<State<R::Model>> {
    let (session, noun) = (api.session().await?, R::Object::COLLECTION.noun);
    let object = R::find_for_import(api, text.trim()).await?;
    let object =
        object.ok_or_else(|| Error::invalid(format!("There is no {noun} {text:?} in this project and region.")))?;
    require_own(api, &object).await?;
    Ok(State { model: Default::default(), record: Record::of(&object, &session.region, &session.project_id) })
}

/// An admin can read other projects' objects too.
async fn require_own<K: Kind>(api: &Api<'_>, object: &K) -> Result<()> {
    let (own, noun) = (&api.session().await?.project_id, K::COLLECTION.noun);
    match object.origin().project_id.filter(|project| project != own) {
        Some(other) => {
            Err(Error::invalid(format!("That {noun} is in project {other}, and the provider is signed in to {own}.")))
        }
        None => Ok(()),
    }
}

/// The state that an import of this object would end in.
pub async fn observe<R: Resource>(api: &Api<'_>, object: R::Object) -> Result<State<R::Model>> {
    let session = api.session().await?;
    let mut state =
        State { model: Default::default(), record: Record::of(&object, &session.region, &session.project_id) };
    R::absorb(api, object, &mut state).await?;
    Ok(state)
}

/// Whether anything exists, or may come to exist, that the state must not forget.
pub fn holds_anything<R: Resource>(state: &State<R::Model>) -> bool {
    let record = &state.record;
    record.id.is_value()
        || record.pending_until.is_value()
        || record.twin_ids.is_value()
        || !R::parts(&state.model).is_empty()
}
