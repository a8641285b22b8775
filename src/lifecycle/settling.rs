//! Settles a resource's ledger, and says what the resource still holds.

use async_trait::async_trait;

use super::{
    operation::Operation,
    resource::{Companion, Resource},
    state::State,
};
use crate::{
    error::{ErrorKind, Result},
    ledger::{self, Candidate, Ledger, OWN, Slot, Slow, Tracked, Twins},
    openstack::{Id, Kind, Services, stamp::Stamp},
};

/// A resource's own object, as the ledger sees it.
pub(super) struct Own<'a, R: Resource>(pub &'a Operation<'a>, pub R::Model);

#[async_trait]
impl<R: Resource> Tracked for Own<'_, R> {
    fn noun(&self) -> &'static str {
        R::Object::LOCATION.noun
    }

    async fn candidates(&self, cloud: &Services<'_>, stamp: &Stamp) -> Result<Vec<Candidate>> {
        cloud.deadline.bound(R::candidates(self.0, stamp, &self.1)).await?.map(ledger::candidates)
    }

    async fn lookalikes(&self, cloud: &Services<'_>, name: &str) -> Result<Vec<Candidate>> {
        ledger::lookalikes::<R::Object>(cloud, name).await
    }

    async fn delete(&self, _: &Services<'_>, id: &str) -> Result<()> {
        R::delete(self.0, &Id::new(id), &self.1).await
    }
}

/// Makes no request when nothing is in doubt.
pub(super) async fn settle<R: Resource>(op: &Operation<'_>, state: &mut State<R::Model>, twins: Twins) -> Result<()> {
    if state.ledger.entries.is_empty() {
        return Ok(());
    }
    let State { model, record, ledger } = state;
    let own = Own::<R>(op, model.clone());
    settle_entry(op, ledger, OWN, &own, &mut record.id, twins).await?;
    for Companion { entry, kind, slot, .. } in R::companions(model) {
        settle_entry(op, ledger, &entry, kind, slot, twins).await?;
    }
    Ok(())
}

async fn settle_entry(
    op: &Operation<'_>,
    ledger: &mut Ledger,
    entry: &str,
    kind: &dyn Tracked,
    slot: &mut dyn Slot,
    twins: Twins,
) -> Result<()> {
    for id in ledger.settle(op, entry, kind, slot, twins).await? {
        let noun = kind.noun();
        op.warn(
            format!("The {noun} {id} may be a duplicate"),
            format!(
                "A request to create such a {noun} got no answer, and {id} appeared at that time. It has no stamp, so \
                 it could be someone else's, and Steady neither adopts nor deletes it. If it is yours, delete it."
            ),
        );
    }
    Ok(())
}

/// The kind and id of the object that may still be marked as unfinished.
pub(super) fn marked<R: Resource>(state: &mut State<R::Model>) -> Option<(&'static dyn Slow, Option<String>)> {
    match state.ledger.marked()? {
        OWN => Some((R::SLOW?, state.record.id.id())),
        name => R::companions(&mut state.model)
            .into_iter()
            .find(|each| each.entry == name)
            .map(|each| (each.kind, each.slot.id())),
    }
}

/// Takes off a mark that an earlier run could not. If another run has taken the objects over, forgets them.
pub(super) async fn secure<R: Resource>(op: &Operation<'_>, state: &mut State<R::Model>) -> Result<()> {
    let Some((kind, id)) = marked::<R>(state) else { return Ok(()) };
    match state.ledger.unmark(op, kind, id).await {
        Err(lost) if lost.kind == ErrorKind::TakenOver => {
            op.warn("Another run has taken this resource over", lost.note("This state no longer holds it.").message);
            forget_all::<R>(state);
            Ok(())
        }
        outcome => outcome.map(drop),
    }
}

pub(super) fn forget_all<R: Resource>(state: &mut State<R::Model>) {
    state.record.id.hold(None);
    R::companions(&mut state.model).into_iter().for_each(|companion| companion.slot.hold(None));
    state.ledger = Ledger::default();
}

/// The companions that exist and must go with the resource.
pub(super) fn dependents<'a, R: Resource>(model: &'a mut R::Model, ledger: &Ledger) -> Vec<Companion<'a>> {
    let mut all = R::companions(model);
    all.retain(|each| each.slot.id().is_some() && (!each.outlives || ledger.unused.contains(&each.entry)));
    all
}

/// For a resource whose own object is gone, or was never made.
pub(super) async fn release_companions<R: Resource>(op: &Operation<'_>, state: &mut State<R::Model>) -> Result<()> {
    for Companion { entry, kind, slot, .. } in dependents::<R>(&mut state.model, &state.ledger) {
        if let Some(id) = slot.id()
            && (state.ledger.may_be_unseen(&entry, op.now()) || kind.is_left(op, &id).await?)
        {
            kind.delete(op, &id).await?;
        }
        slot.hold(None);
    }
    Ok(())
}

/// Whether anything exists, or may come to exist, that the state must not forget.
pub(super) fn holds_anything<R: Resource>(state: &mut State<R::Model>) -> bool {
    state.record.id.is_value()
        || state.ledger.running_until().is_some()
        || !state.ledger.twins().is_empty()
        || !dependents::<R>(&mut state.model, &state.ledger).is_empty()
}
