//! The steps that surround a resource's own refresh and import.

use super::{
    operation::Operation,
    resource::{Companion, Resource},
    settling::{dependents, secure, settle},
    state::{Record, State},
};
use crate::{
    Locked,
    engine::Dynamic,
    error::{Error, Result},
    ledger::{self, OWN, Slot, Slow, Twins},
    openstack::{Kind, stamp},
};

pub(super) async fn read<R: Resource>(op: &Operation<'_>, state: &mut State<R::Model>) -> Result<()> {
    read_listed::<R>(op, state, None).await
}

/// `listed` is the resource's object, if a listing has just shown it.
pub(super) async fn read_listed<R: Resource>(
    op: &Operation<'_>,
    state: &mut State<R::Model>,
    listed: Option<R::Object>,
) -> Result<()> {
    let place_was_known = state.record.project_id.is_value();
    state.record.check_place::<R::Object>(op).await?;
    let mut object = if listed.is_some() { listed } else { find::<R>(op, state).await? };
    match &object {
        None if !place_was_known => {
            return Err(Error::invalid(
                "The object is not in this project and region, and the state does not say where it was. \
                 Check `cloud` and `region`; if it is really gone, `terraform state rm` forgets it.",
            ));
        }
        Some(object) if !place_was_known => require_own(op, object).await?,
        Some(object) => state.ledger.set_unseen(OWN, object.id(), None),
        None if state.ledger.may_be_unseen(OWN, op.now()) => return Ok(()),
        None => state.record.id.hold(None),
    }
    for Companion { entry, slot, .. } in R::companions(&mut state.model) {
        if let Some(id) = slot.id().filter(|_| !state.ledger.may_be_unseen(&entry, op.now())) {
            state.ledger.set_unseen(&entry, &id, None);
        }
    }
    settle::<R>(op, state, Twins::Report).await?;
    secure::<R>(op, state).await?;
    // A tag outlives the description that overrules it, and a storage driver may write back a volume's old metadata.
    if let (Some(kind), Some(held)) = (R::SLOW, object.as_ref().filter(|_| state.record.id.is_value()))
        && held.steady_labels().iter().any(|label| label == stamp::UNFINISHED)
        && held.is_healthy()
        && !held.is_busy()
    {
        let _the_next_refresh_tries_again = kind.set_label(op, held.id(), stamp::UNFINISHED, false).await;
    }
    match (state.record.id(), object.take()) {
        (Some(_), Some(object)) => R::update_model(op, object, state).await,
        (Some(adopted), None) => R::update_model(op, R::wait_until_found(op, &adopted).await?, state).await,
        (None, _) => {
            let mut may_be_unseen = false;
            for Companion { entry, kind, slot, .. } in dependents::<R>(&mut state.model, &state.ledger) {
                may_be_unseen |= state.ledger.may_be_unseen(&entry, op.now());
                if let Some(id) = slot.id().filter(|_| !may_be_unseen)
                    && !kind.is_left(op, &id).await?
                    // What a member's successor has taken is still the fleet's.
                    && (op.membership.is_none() || kind.get(op, &id).await?.is_none())
                {
                    slot.hold(None);
                }
            }
            if may_be_unseen { Ok(()) } else { R::update_model_without_object(op, state).await }
        }
    }
}

pub(super) async fn find<R: Resource>(op: &Operation<'_>, state: &State<R::Model>) -> Result<Option<R::Object>> {
    let Some(id) = state.record.id() else { return Ok(None) };
    R::find(op, &id, &state.model).await
}

/// The id and the region of an import, which may be written as `ID@REGION`. A name may have an `@` of its own.
pub(super) async fn split_region<'a>(op: &Operation<'_>, identity: &'a Dynamic) -> (&'a str, Dynamic) {
    let (text, region) = (identity.get("id").as_text().unwrap_or_default(), identity.get("region"));
    match text.trim().rsplit_once('@').filter(|_| region.is_null()) {
        Some((id, region)) if op.session().await.is_ok_and(|session| session.require_region(region).is_ok()) => {
            (id, region.into())
        }
        _ => (text, region.clone()),
    }
}

/// Gives little more than the record. The read that Terraform makes next fills in the rest.
pub(super) async fn import<R: Resource>(op: &Operation<'_>, text: &str, names_region: bool) -> Result<State<R::Model>> {
    let (noun, mut model) = (R::Object::LOCATION.noun, R::Model::default());
    let object = R::find_for_import(op, text.trim(), &mut model).await?;
    let Some(object) = object else {
        let region = op.region_of(R::Object::LOCATION.service).await?;
        return Err(Error::invalid(format!(
            "There is no {noun} {text:?} in this project, in region {region:?}. `ID@REGION` names another region."
        )));
    };
    require_own(op, &object).await?;
    op.run.imported.locked().insert(R::key_in_run(object.id()));
    // The command `terraform import` plans nothing, so only a warning can come before the replacement.
    if !names_region && object.name() == Some(object.id()) && op.session().await?.has_several_regions() {
        let (name, region) = (object.id(), op.region_of(R::Object::LOCATION.service).await?);
        op.warn(
            format!("The {noun} is imported from region {region:?}"),
            format!(
                "Each region has its own names. If the resource has another `region`, import \"{name}@REGION\" instead."
            ),
        );
    }
    if let Some(stamp) = object.stamp().filter(|stamp| R::SLOW.is_some() || stamp.part.is_some()) {
        let kinds: [&dyn Slow; 3] = [&ledger::Addresses, &ledger::Volumes, &ledger::Servers { force_delete: false }];
        let own = R::SLOW.filter(|own| kinds.iter().all(|kind| kind.noun() != own.noun()));
        for kind in kinds.into_iter().chain(own) {
            ledger::unmark_imported(op, kind, &op.unfinished.of(op, kind).await?, stamp.key).await?;
        }
    }
    Ok(State { model, ..located::<R>(op, &object).await? })
}

/// An admin can read other projects' objects too.
pub(super) async fn require_own<K: Kind>(op: &Operation<'_>, object: &K) -> Result<()> {
    let (own, noun) = (&op.session().await?.project_id, K::LOCATION.noun);
    match object.origin().project_id.filter(|project| project != own) {
        Some(other) => {
            Err(Error::invalid(format!("That {noun} is in project {other}, and the provider is signed in to {own}.")))
        }
        None => Ok(()),
    }
}

/// A state that says only which object it is.
pub(super) async fn located<R: Resource>(op: &Operation<'_>, object: &R::Object) -> Result<State<R::Model>> {
    let session = op.session().await?;
    let record = Record {
        id: object.id().to_string().into(),
        region: op.region_of(R::Object::LOCATION.service).await?.into(),
        project_id: object.origin().project_id.unwrap_or(&session.project_id).to_owned().into(),
        ..Record::default()
    };
    Ok(State { record, ..State::default() })
}
