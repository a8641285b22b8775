//! The steps that surround a resource's own create.

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::{
    operation::Operation,
    resource::{Recognition, Resource},
    settling::{self, Own, marked, settle},
    state::{Record, State},
};
use crate::{
    error::{Error, ErrorKind, Result},
    ledger::{Ledger, OWN, Order, Proof, Tracked, Twins},
    openstack::{Call, Id, Kind},
};

/// For taking the mark off, which must happen even after the time limit.
const UNMARK_TIME: Duration = Duration::from_secs(120);
/// The same after Ctrl-C or a timeout, when someone has waited long enough.
const UNMARK_TIME_WHEN_STOPPED: Duration = Duration::from_secs(3);
/// The plugin outlives Terraform by little more.
const MARK_AGAIN_TIME: Duration = Duration::from_secs(1);

/// Creates the resource's own object, records its id at once, and waits until it is ready.
pub async fn create<R: Resource>(op: &Operation<'_>, state: &mut State<R::Model>, call: Call<'_>) -> Result<R::Object> {
    let (kind, stamp) = (Own::<R>(op, state.model.clone()), state.ledger.stamp(op, OWN));
    let earlier = async {
        let objects = kind.candidates(op, &stamp).await?;
        Result::<_>::Ok(objects.into_iter().map(|object| object.id).collect())
    };
    let proof = match R::RECOGNITION {
        Recognition::Stamp => Proof::Stamp,
        Recognition::NaturalKey => Proof::NaturalKey { earlier: earlier.await? },
        Recognition::None => Proof::None { earlier: earlier.await? },
    };
    create_with::<R>(op, state, call, proof).await
}

/// The same for a resource with a natural key, which has just seen that no object has that key.
pub async fn create_in_free_place<R: Resource>(
    op: &Operation<'_>,
    state: &mut State<R::Model>,
    call: Call<'_>,
) -> Result<R::Object> {
    create_with::<R>(op, state, call, Proof::NaturalKey { earlier: Default::default() }).await
}

async fn create_with<R: Resource>(
    op: &Operation<'_>,
    state: &mut State<R::Model>,
    call: Call<'_>,
    proof: Proof,
) -> Result<R::Object> {
    let (kind, name) = (Own::<R>(op, state.model.clone()), state.name().unwrap_or_default());
    let order = Order { entry: OWN, kind: &kind, call, name: &name, proof };
    let wait = |id: Id<R::Object>| async move { R::wait_until_ready(op, &id).await };
    let object = state.ledger.create(op, order, &mut state.record.id, wait).await?;
    op.of().remember_name(&name, object.id().clone());
    Ok(object)
}

/// One try. `state` starts as the plan.
pub(super) async fn attempt<R: Resource>(op: &Operation<'_>, state: &mut State<R::Model>) -> Result<()> {
    state.record = Record { timeouts: state.record.timeouts.take(), ..Record::default() };
    state.ledger = Ledger::default();
    state.ledger.key = Uuid::new_v4();
    state.record.check_place::<R::Object>(op).await?;

    let outcome = R::create(op, state).await;
    // Terraform saves nothing of a fleet until all its members are done.
    if op.membership.is_some() && state.ledger.marked().is_some() && state.record.id.is_value() && !is_lost(&outcome) {
        return outcome;
    }
    conclude::<R>(op, state, outcome).await
}

fn is_lost(outcome: &Result<()>) -> bool {
    outcome.as_ref().is_err_and(|error| error.kind == ErrorKind::TakenOver)
}

/// Makes the state fit to be saved, after a create that has come to `outcome`.
pub(super) async fn conclude<R: Resource>(
    op: &Operation<'_>,
    state: &mut State<R::Model>,
    mut outcome: Result<()>,
) -> Result<()> {
    if outcome.is_ok() {
        outcome = delete_twins::<R>(op, state).await;
    }
    let handed_over = if is_lost(&outcome) { outcome.clone() } else { hand_over::<R>(op, state).await };
    match handed_over {
        lost if is_lost(&lost) => {
            settling::forget_all::<R>(state);
            return lost;
        }
        Err(error) if state.record.id.is_value() => op.warn(
            "The new object is still marked as unfinished",
            error.note("The next refresh takes the mark off. Until then, another run of the same configuration could take it over.").message,
        ),
        _ => {}
    }
    let Err(error) = outcome else { return Ok(()) };
    let is_surely_refused = state.record.id.is_null() && state.ledger.running_until().is_none();
    if is_surely_refused
        && !error.ends_operation()
        && let Err(stuck) = settling::release_companions::<R>(op, state).await
    {
        return Err(error.note(format!("Releasing what was reserved for it failed too: {stuck}")));
    }
    Err(error)
}

/// Looks once more for twins. If that fails the work is still good, and the next refresh looks again.
pub(super) async fn delete_twins<R: Resource>(op: &Operation<'_>, state: &mut State<R::Model>) -> Result<()> {
    if let (false, Some((kind, Some(id)))) = (state.ledger.entries.is_empty(), marked::<R>(state)) {
        state.ledger.confirm_hold(op, kind, &id).await?;
    }
    if let Err(error) = settle::<R>(op, state, Twins::Delete).await {
        tracing::warn!("could not look for duplicates: {}", error.message.replace('\n', " "));
    }
    Ok(())
}

/// Takes the mark off what Terraform is about to save, however the create has ended. If Terraform is gone, the mark
/// stays or comes back, so that the next run takes the objects over.
async fn hand_over<R: Resource>(op: &Operation<'_>, state: &mut State<R::Model>) -> Result<()> {
    let (signals, Some((kind, id))) = (op.signals, marked::<R>(state)) else { return Ok(()) };
    if signals.abandoned.is_cancelled() {
        return Ok(());
    }
    let cut_short = async {
        op.deadline.passed().await;
        tokio::time::sleep(UNMARK_TIME_WHEN_STOPPED).await;
    };
    let last_step = op.afterwards(UNMARK_TIME, &signals.abandoned);
    let unmarked = tokio::select! {
        unmarked = state.ledger.unmark(&last_step, kind, id.clone()) => unmarked,
        () = cut_short => Err(op.deadline.passed().await),
    };
    if signals.abandoned.is_cancelled() && !unmarked.as_ref().is_err_and(|error| error.kind == ErrorKind::TakenOver) {
        for id in unmarked.clone().unwrap_or_else(|_| Vec::from_iter(id)) {
            Ledger::mark_again(&op.afterwards(MARK_AGAIN_TIME, &CancellationToken::new()), kind, &id).await?;
        }
    }
    unmarked.map(drop)
}

/// Adds what exists after a failed create, and what to do next.
pub(super) fn with_aftermath<R: Resource>(error: Error, state: &mut State<R::Model>) -> Error {
    let noun = R::Object::LOCATION.noun;
    let held = settling::dependents::<R>(&mut state.model, &state.ledger).into_iter();
    let held = held.map(|each| {
        let (initial, rest) = each.role.split_at_checked(1).unwrap_or_default();
        format!(
            "{}{rest} {} is in the state.",
            initial.to_uppercase(),
            each.title.or(each.slot.id()).unwrap_or_default()
        )
    });
    let mut lines = Vec::from_iter(held);
    match state.record.id::<R::Object>() {
        Some(id) => lines.push(format!(
            "The {noun} ({id}) is in the state as tainted, so the next apply replaces it. \
             If it turns out to be healthy, `terraform untaint` keeps it."
        )),
        None if state.ledger.running_until().is_some() => lines.push(
            "What the cloud made is not known yet, so the state holds a pending record. \
             Run `terraform refresh` to see what exists, then apply again."
                .into(),
        ),
        None if lines.is_empty() => return error,
        None => lines.push(format!("No {noun} was made. The next apply or destroy releases the rest.")),
    }
    error.note(lines.join("\n"))
}
