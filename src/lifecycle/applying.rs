//! Runs a create, an update or a delete among the others of one apply.

use std::time::Duration;

use jiff::Timestamp;

use super::{
    creating,
    operation::Operation,
    reading::{find, read},
    resource::Resource,
    settling::{holds_anything, release_companions, secure, settle},
    state::State,
};
use crate::{
    error::{Error, ErrorKind, Result},
    ledger::{Ledger, OWN, Slot, Twins},
    openstack::Kind,
    wait::{Looks, poll_gap},
};

/// For reading what a failed update has left, even if the update used up its time.
const AFTERMATH_TIME: Duration = Duration::from_secs(20);

/// Decides whether a refused operation is tried again. Terraform runs unrelated operations side by side, so the name,
/// port, IP or quota that one needs may be held by what another is just removing.
struct Collisions<'a> {
    op: &'a Operation<'a>,
    releases: u64,
    /// Grows, so that a true refusal is not sent again for each of a thousand deletes.
    patience: Duration,
}

impl<'a> Collisions<'a> {
    fn watch(op: &'a Operation<'a>) -> Self {
        Self { op, releases: op.run.releases(), patience: poll_gap(Duration::ZERO) }
    }

    async fn may_have_cleared(&mut self, refusal: &Error) -> bool {
        if !matches!(refusal.status(), Some(400 | 403 | 409 | 413)) || refusal.is_about_provider {
            return false;
        }
        let has_cleared = self.op.deadline.bound(self.op.run.outlast_others(self.releases, self.patience)).await;
        (self.releases, self.patience) = (self.op.run.releases(), self.patience * 2);
        has_cleared.unwrap_or(false)
    }
}

/// `state` starts as the plan.
pub async fn create<R: Resource>(op: &Operation<'_>, state: &mut State<R::Model>) -> Result<()> {
    let (planned, mut collisions) = (state.clone(), Collisions::watch(op));
    while let Err(error) = creating::attempt::<R>(op, state).await {
        if error.kind == ErrorKind::TakenOver {
            op.warn(
                "Another run has taken over what this one was building",
                error.note("Steady builds another.").message,
            );
        } else if holds_anything::<R>(state) || !collisions.may_have_cleared(&error).await {
            return Err(if op.membership.is_some() { error } else { creating::with_aftermath::<R>(error, state) });
        }
        *state = planned.clone();
    }
    Ok(())
}

/// `state` starts as the prior state.
pub async fn update<R: Resource>(op: &Operation<'_>, planned: &R::Model, state: &mut State<R::Model>) -> Result<()> {
    let mut collisions = Collisions::watch(op);
    while let Err(error) = in_turn(op, state.record.id.id(), try_update::<R>(op, planned, state)).await {
        let mut reread = state.clone();
        if read::<R>(&op.afterwards(AFTERMATH_TIME, &op.signals.stop), &mut reread).await.is_ok() {
            *state = reread;
        }
        if !collisions.may_have_cleared(&error).await {
            return Err(error);
        }
    }
    state.ledger.moved_from = None;
    Ok(())
}

pub async fn delete<R: Resource>(op: &Operation<'_>, state: &mut State<R::Model>) -> Result<()> {
    let mut collisions = Collisions::watch(op);
    while let Err(error) = in_turn(op, state.record.id.id(), try_delete::<R>(op, state)).await {
        if !collisions.may_have_cleared(&error).await {
            return Err(error);
        }
    }
    Ok(())
}

/// Runs `work` as the only writer of the object, and tells operations that wait when it is done.
async fn in_turn(op: &Operation<'_>, id: Option<String>, work: impl Future<Output = Result<()>>) -> Result<()> {
    let _at_work = op.run.at_work();
    let _turn = match id {
        Some(id) => Some(op.deadline.bound(op.run.turn(&id)).await?),
        None => None,
    };
    work.await.inspect(|()| op.run.note_release())
}

/// Settles the ledger again and again, for as long as `until` gives a time.
pub(super) async fn settle_until<R: Resource>(
    op: &Operation<'_>,
    state: &mut State<R::Model>,
    until: fn(&Ledger) -> Option<Timestamp>,
) -> Result<()> {
    let looks = Looks::start();
    loop {
        secure::<R>(op, state).await?;
        settle::<R>(op, state, Twins::Delete).await?;
        let Some(until) = until(&state.ledger) else { return Ok(()) };
        looks.pause_for_request(&op.deadline, until).await?;
    }
}

async fn try_update<R: Resource>(op: &Operation<'_>, planned: &R::Model, state: &mut State<R::Model>) -> Result<()> {
    state.record.check_place::<R::Object>(op).await?;
    // Asking again for an object that may yet turn up would make a twin.
    settle_until::<R>(op, state, Ledger::awaited_until).await?;
    let object = find::<R>(op, state).await?;
    let object = object.ok_or_else(|| Error::failed("It has been deleted since the plan was made. Plan again."))?;
    let (id, before) = (object.id().clone(), state.ledger.entries.clone());
    R::update(op, object, planned, state).await?;
    state.name().inspect(|name| op.of().remember_name(name, id));
    if state.ledger.entries == before { Ok(()) } else { creating::delete_twins::<R>(op, state).await }
}

async fn try_delete<R: Resource>(op: &Operation<'_>, state: &mut State<R::Model>) -> Result<()> {
    state.record.check_place::<R::Object>(op).await?;
    let looks = Looks::start();
    settle_until::<R>(op, state, Ledger::running_until).await?;
    if let Some(id) = state.record.id() {
        // A delete that came before the object could be seen would take its 404 for success.
        while state.ledger.may_be_unseen(OWN, op.now()) && find::<R>(op, state).await?.is_none() {
            looks.pause(&op.deadline).await?;
        }
        R::destroy(op, &id, state).await?;
        state.record.id.hold(None);
    }
    release_companions::<R>(op, state).await
}
