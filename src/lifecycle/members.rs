//! The steps of a resource's life, for a resource that is made of many others and takes each through them.

use std::time::Duration;

use futures::future::BoxFuture;

use super::{
    applying, creating, list,
    managed::{DELETE_TIME, Managed, UPDATE_TIME},
    operation::{Context, Operation, READ_TIME},
    planning,
    quota::Demand,
    reading,
    report::report,
    resource::Resource,
    run::PlannedAction,
    settling,
    state::{Record, State, chosen_timeout},
    upgrade,
};
pub use super::{
    applying::{create, delete, update},
    managed::{importing, judge_plan, judge_read},
    planning::require_region,
    state::region,
};
use crate::{
    engine::{Change, Diagnostics, Dynamic, Model, Schema},
    error::Result,
    ledger::{Ledger, Slot},
    openstack::Kind,
};

/// Reads a few at a time, and keeps the order.
pub fn for_each<'a, K: Send + 'a, T: Send + 'a, F: Future<Output = Result<T>> + Send + 'a>(
    all: Vec<K>,
    read: impl Fn(K) -> F + Send + 'a,
) -> BoxFuture<'a, Result<Vec<T>>> {
    Box::pin(list::for_each(all, read))
}

pub const FORMAT: i64 = upgrade::FORMAT;

fn usual_time<R: Resource>(setting: &str) -> Duration {
    match setting {
        "create" => R::CREATE_TIME,
        "update" => UPDATE_TIME,
        "delete" => DELETE_TIME,
        _ => READ_TIME,
    }
}

/// Takes the object that names the region, and the one that has the `timeouts`.
pub async fn operation<'a, R: Resource>(
    context: &'a Context,
    of: [&Dynamic; 2],
    setting: &'static str,
) -> Operation<'a> {
    Managed::<R>::operation(context, of, setting, usual_time::<R>(setting)).await
}

/// The same operation, with the whole time that the `timeouts` of `timed` give one member.
pub fn renewed<'a, R: Resource>(op: &Operation<'a>, timed: &Dynamic, setting: &'static str) -> Operation<'a> {
    op.renewed(chosen_timeout(timed, setting).unwrap_or(usual_time::<R>(setting)), setting)
}

/// `doing` completes "… while".
pub fn conclude(op: &Operation<'_>, outcome: Result<()>, doing: &str, diagnostics: &mut Diagnostics) {
    op.report_warnings(diagnostics);
    outcome.unwrap_or_else(|error| report(op.suspect_region(error), doing, diagnostics));
}

/// Refuses a state of another project, and notes the project and the region in it.
pub async fn check_place<R: Resource>(op: &Operation<'_>, object: &mut Dynamic) -> Result<()> {
    let mut record = Record::from_object(object);
    record.check_place::<R::Object>(op).await?;
    record.entries().into_iter().for_each(|(name, value)| object.set(name, value));
    Ok(())
}

/// Passes a check that could not be made, because the provider block has unknown values.
pub fn if_configured(outcome: Result<()>) -> Result<()> {
    planning::until_unconfigured(outcome).map(drop)
}

pub async fn plan<R: Resource>(
    op: &Operation<'_>,
    schema: &Schema,
    prior: Option<&State<R::Model>>,
    config: Dynamic,
) -> Result<Change<State<R::Model>>> {
    let mut change = schema.propose(&prior.map(Model::to_object).unwrap_or_default(), config);
    if_configured(R::plan(op, &mut change).await)?;
    Ok(change)
}

pub async fn take_quota<R: Resource>(op: &Operation<'_>, change: &Change<State<R::Model>>) -> Result<()> {
    let demand = Demand::of::<R>(change);
    demand.ask_for_quotas(op).await;
    if_configured(demand.review(op, true).await)
}

pub fn note_planned_action<M>(op: &Operation<'_>, state: &State<M>, action: PlannedAction) {
    state.record.id.iter().for_each(|id| op.run.note_planned_action(id, action));
}

/// With no refresh, nothing else tells the quotas of a member that goes.
pub fn note_dropped<R: Resource>(op: &Operation<'_>, state: &State<R::Model>) {
    if let Some(id) = state.record.id.as_deref_option().filter(|id| !op.run.has_refreshed(id)) {
        op.run.budget.note_dropped(id, R::needs(&state.model));
    }
}

/// Tells the run of the refresh of all members as one, since they are planned only after the last.
pub struct Reading<'a>(&'a Operation<'a>, Vec<String>);

impl<'a> Reading<'a> {
    pub fn begin<'m, M: 'm>(op: &'a Operation<'a>, members: impl Iterator<Item = &'m State<M>>) -> Self {
        let ids = Vec::from_iter(members.filter_map(|member| member.record.id.id()));
        ids.iter().for_each(|id| op.run.note_reading(id, "", None));
        Self(op, ids)
    }

    pub fn end<'m, R: Resource>(self, members: impl Iterator<Item = &'m State<R::Model>>) {
        let Self(op, ids) = self;
        for State { model, record, .. } in members {
            record.id.iter().for_each(|id| op.run.budget.note_held(id, R::needs(model)));
        }
        ids.iter().for_each(|id| op.run.note_refresh(id, None));
    }
}

/// `listed` is its object, if a listing has just shown that.
pub async fn read<R: Resource>(
    op: &Operation<'_>,
    state: &mut State<R::Model>,
    listed: Option<R::Object>,
) -> Result<()> {
    // It is where the resource that holds it is.
    state.record.check_place::<R::Object>(op).await?;
    reading::read_listed::<R>(op, state, listed).await
}

pub async fn import<R: Resource>(op: &Operation<'_>, object: R::Object) -> Result<State<R::Model>> {
    let mut state = reading::import::<R>(op, object.id(), true).await?;
    read::<R>(op, &mut state, Some(object)).await.map(|()| state)
}

/// Like `import`, but it writes nothing.
pub async fn look_up<R: Resource>(op: &Operation<'_>, object: R::Object) -> Result<State<R::Model>> {
    let mut state = reading::located::<R>(op, &object).await?;
    R::update_model(op, object, &mut state).await.map(|()| state)
}

/// Ends a `create` that has left its mark on. Fails with `TakenOver` if another run has taken the objects meanwhile.
pub async fn hand_over<R: Resource>(op: &Operation<'_>, state: &mut State<R::Model>) -> Result<()> {
    creating::conclude::<R>(op, state, Ok(())).await
}

/// Waits for the create requests that may still be running, and deletes their twins.
pub async fn settle<R: Resource>(op: &Operation<'_>, state: &mut State<R::Model>) -> Result<()> {
    applying::settle_until::<R>(op, state, Ledger::running_until).await
}

/// Of its object and its companions.
pub fn ids<R: Resource>(state: &State<R::Model>) -> Vec<String> {
    let mut model = state.model.clone();
    let companions = R::companions(&mut model).into_iter().filter_map(|companion| companion.slot.id());
    companions.chain(state.record.id.id()).collect()
}

/// Unlike a resource, a member is kept for a companion that would outlive it, too.
pub fn holds_anything<R: Resource>(state: &mut State<R::Model>) -> bool {
    settling::holds_anything::<R>(state) || !ids::<R>(state).is_empty()
}
