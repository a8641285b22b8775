//! Makes an image's record, fills it, and checks what arrived.

use std::sync::Arc;

use serde_json::json;

use super::{contents::Source, model::ImageModel, unfinished::Images};
use crate::{
    error::{Error, ErrorKind, Result},
    ledger::{Ledger, Member, OWN, Slot},
    lifecycle::{Operation, State},
    openstack::{
        Call, Id,
        glance::{Image, Labels, QUEUED},
    },
};

/// Takes over what a killed run has left of the same image, if anything. Gives the request that makes the record.
pub async fn begin<'a>(op: &'a Operation<'_>, state: &mut State<ImageModel>) -> Result<Call<'a>> {
    let State { model, record, ledger } = state;
    // It is protected only once it is verified, so that a failed one can be deleted.
    let labels = Labels { protected: false, ..model.labels()? };
    let container = model.container_format.as_deref_option().unwrap_or("bare");
    let formats = [("disk_format", json!(model.disk_format.as_ref_option())), ("container_format", json!(container))];
    // A signed URL has another query in each run. `discard_if_stale` compares the contents.
    let place = model.file.clone().as_option().or(model.parsed_url().ok().map(|url| {
        match model.web_download.contains(&true) {
            true => url.into(),
            false => url.path().to_owned(),
        }
    }));
    let request = json!([labels.fields(&[]), formats, place, model.image_id.as_ref_option()]);
    let member = Member { entry: OWN, kind: &Images, name: &labels.name, slot: &mut record.id };
    op.begin_slow_create(ledger, &request, &mut [member]).await?;

    // With an id of our choosing, no repeat of the request can make a second image.
    let id = model.image_id.as_ref_option().map_or(ledger.key.to_string(), |id| id.to_ascii_lowercase());
    let mut fields = labels.fields(&ledger.labels(op, OWN));
    fields.extend(formats.into_iter().chain([("id", json!(id))]).map(|(key, value)| (key.to_owned(), value)));
    Ok(op.images().bare_create_call(fields).making(&id))
}

/// Deletes an image that was taken over, if its data is not what the source has now.
pub async fn discard_if_stale(op: &Operation<'_>, source: &Source, state: &mut State<ImageModel>) -> Result<bool> {
    let Some(id) = state.record.id::<Image>().filter(|_| !state.model.web_download.contains(&true)) else {
        return Ok(false);
    };
    let Some(held) = shown(&op.images().existing(&id).await?).digests().next() else { return Ok(false) };
    if op.deadline.bound(source.digest(held.algorithm)).await?? == held {
        return Ok(false);
    }
    state.ledger.confirm_hold(op, &Images, &id).await?;
    discard(op, &id).await?;
    state.record.id.hold(None);
    state.ledger = Ledger::default();
    Ok(true)
}

/// Gives the image once it is active and verified. One that cannot be that is deleted.
pub async fn fill(op: &Operation<'_>, image: Image, source: &Source, state: &mut State<ImageModel>) -> Result<Image> {
    let id = image.id.clone();
    // No twin can turn up, so nothing is left to look for.
    state.ledger.entries.remove(OWN);
    state.ledger.confirm_hold(op, &Images, &id).await?;
    let filled = match state.model.web_download.contains(&true) {
        true => import(op, image, &state.model).await,
        false => upload(op, image, source).await,
    };
    let error = match filled {
        Err(error) if !error.ends_operation() => error,
        outcome => return outcome,
    };
    state.ledger.confirm_hold(op, &Images, &id).await?;
    if let Err(stuck) = discard(op, &id).await {
        return Err(error.note(format!("Deleting the unfinished image failed too: {stuck}")));
    }
    state.record.id.hold(None);
    // As a plain failure it is not tried again for every resource that the same apply deletes.
    let kind = if matches!(error.status(), Some(400..500)) { ErrorKind::Failed } else { error.kind.clone() };
    Err(Error { kind, ..error }.note("Steady deleted the unfinished image."))
}

async fn discard(op: &Operation<'_>, id: &Id<Image>) -> Result<()> {
    if let Some(image) = op.images().get(id).await? {
        let unprotected = Labels { protected: false, ..Labels::of(&image) };
        op.images().relabel(image, &unprotected, &[]).await?;
    }
    op.images().delete(id).await
}

async fn upload(op: &Operation<'_>, mut image: Image, source: &Source) -> Result<Image> {
    if image.status == QUEUED {
        let uploaded = op.images().upload(&image.id, Arc::new(source.clone()), source.size(), || source.may_repeat());
        image =
            uploaded.await.map_err(|error| source.failure().filter(|_| !error.ends_operation()).unwrap_or(error))?;
    }
    let Some(held) = shown(&image).digests().next() else {
        op.warn("An image is not verified", format!("Glance reports no digest of {}.", image.id.labelled()));
        return Ok(image);
    };
    match op.deadline.bound(source.digest(held.algorithm)).await?? {
        sent if sent == held => Ok(image),
        sent => Err(Error::failed(format!("Glance holds other data than the source has: {held}, and not {sent}."))),
    }
}

async fn import(op: &Operation<'_>, mut image: Image, model: &ImageModel) -> Result<Image> {
    if image.status == QUEUED {
        image = op.images().import(&image.id, &model.parsed_url()?).await?;
    }
    match model.expected_digest() {
        Some(expected) if shown(&image).digests().all(|held| held != expected) => {
            let held = Vec::from_iter(shown(&image).digests().map(|held| held.to_string())).join(" and ");
            let message = format!("What Glance has fetched does not match `source_checksum`. Its digests: {held}.");
            Err(Error::invalid(message).at("source_checksum"))
        }
        _ => Ok(image),
    }
}

fn shown(image: &Image) -> ImageModel {
    let mut model = ImageModel::default();
    model.read(image);
    model
}
