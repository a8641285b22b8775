//! `steady_volume`.

mod feasibility;
mod migration;
mod model;

use std::time::Duration;

use async_trait::async_trait;
use serde_json::json;

use super::shared::{growth, holders::held_by, watched, wire::Wired};
use crate::{
    engine::{Change, Value},
    error::Result,
    ledger::{self, Member, OWN, Slow},
    lifecycle::{self, Filter, Needs, Operation, Resource, State, keep_if_respelled, known, respell},
    openstack::{
        Id, Kind,
        cinder::{Stored, Volume},
    },
};
use model::VolumeModel;

/// The image of a server that boots from a volume stands for a snapshot, and a copy shows only that.
async fn keep_if_same_snapshot(op: &Operation<'_>, change: &mut Change<State<VolumeModel>>) -> Result<()> {
    if change.replacing.contains("image")
        && let Some(held) = change.prior.as_ref().and_then(|prior| prior.model.snapshot_id.as_ref_option())
        && let Some(text) = change.planned.model.image.as_ref_option()
        && op.images().resolve(text).await.is_ok_and(|image| image.stands_for(held))
    {
        change.replacing.remove("image");
    }
    Ok(())
}

/// Ends a create or an update.
async fn conclude(op: &Operation<'_>, volume: Volume, state: &mut State<VolumeModel>) -> Result<()> {
    let (size, multiattach, grown_from) = (state.model.size, state.model.multiattach, state.ledger.grown_from);
    VolumeResource::update_model(op, volume, state).await?;
    growth::keep_if_rounded_up(&mut state.model.size, size);
    state.ledger.grown_from = grown_from;
    // A plan with no refresh cannot announce what an older state lacks.
    state.model.multiattach = if multiattach.is_null() { Value::Null } else { state.model.multiattach };
    Ok(())
}

async fn holders(op: &Operation<'_>, id: &Id<Volume>) -> Result<Vec<String>> {
    let servers =
        op.volumes().existing(id).await?.attachments.into_iter().filter_map(|attachment| attachment.server_id);
    let snapshots = op.snapshots().list(vec![("volume_id", id.to_string())]).await?;
    let snapshots =
        snapshots.iter().filter(|snapshot| id.is(&snapshot.volume_id)).map(|snapshot| snapshot.id().labelled());
    Ok(servers.map(|server| format!("server {server}")).chain(snapshots).collect())
}

/// Calls off a replacement for a zone that an operator has moved the volume to.
async fn keep_if_moved_there(op: &Operation<'_>, change: &mut Change<State<VolumeModel>>) -> Result<()> {
    if change.replacing.contains("availability_zone")
        && let Some(id) = change.prior.as_ref().and_then(|prior| prior.record.id::<Volume>())
        && let Some(volume) = op.of().get(&id).await?
        && change.planned.model.availability_zone == volume.availability_zone.into()
    {
        change.replacing.remove("availability_zone");
    }
    Ok(())
}

pub struct VolumeResource;

#[async_trait]
impl Resource for VolumeResource {
    const NAME: &'static str = "steady_volume";
    const CREATE_TIME: Duration = Duration::from_secs(30 * 60);
    const SLOW: Option<&'static dyn Slow> = Some(&ledger::Volumes);
    type Model = VolumeModel;
    type Object = Volume;

    fn needs(model: &Self::Model) -> Needs {
        Needs::default().and_volume(model.size.as_option(), false)
    }

    fn filters() -> Vec<Filter<Volume>> {
        vec![Filter::name()]
    }

    async fn plan(op: &Operation<'_>, change: &mut Change<State<VolumeModel>>) -> Result<()> {
        let Some(held) = change.prior.as_ref().map(|prior| prior.model.size) else { return Ok(()) };
        keep_if_respelled(op, change, "image", |state| (&state.model.image, &state.model.image_id)).await?;
        keep_if_same_snapshot(op, change).await?;
        keep_if_moved_there(op, change).await?;
        watched::keep_imported(change, |model| &mut model.metadata);
        if !change.replacing.is_empty() {
            return Ok(());
        }
        growth::plan(op, held, &mut change.planned.model.size, &change.planned.ledger).map_err(|error| error.at("size"))
    }

    async fn check(op: &Operation<'_>, change: &Change<State<VolumeModel>>) -> Result<()> {
        feasibility::check(op, change).await
    }

    async fn create(op: &Operation<'_>, state: &mut State<VolumeModel>) -> Result<()> {
        let planned = &mut state.model;
        if let Some(image) = planned.image.as_ref_option() {
            planned.image_id = op.images().resolve(image).await.map_err(|error| error.at("image"))?.id.into();
        }
        let mut fields = json!(planned.create_fields());
        (fields["metadata"], fields["imageRef"]) =
            (json!(known(&planned.metadata)?), json!(planned.image_id.as_ref_option()));
        let member =
            Member { entry: OWN, kind: &ledger::Volumes, name: known(&planned.name)?, slot: &mut state.record.id };
        op.begin_slow_create(&mut state.ledger, &fields, &mut [member]).await?;

        let call = op.volumes().stamped_create_call(fields, state.ledger.labels(op, OWN));
        let volume = lifecycle::create::<Self>(op, state, call).await?;
        conclude(op, volume, state).await
    }

    async fn wait_until_ready(op: &Operation<'_>, id: &Id<Volume>) -> Result<Volume> {
        op.volumes().wait_until_available(id).await
    }

    async fn update_model(
        op: &Operation<'_>,
        volume: Volume,
        State { model, ledger, .. }: &mut State<VolumeModel>,
    ) -> Result<()> {
        match volume.image_id() {
            Some(image) if !volume.is_copy() && !model.image.is_value() => {
                respell(op, &mut model.image, &mut model.image_id, image).await?
            }
            image if !model.image_id.is_value() => model.image_id = image.cloned().into(),
            _ => {}
        }
        if let Some(text) = model.volume_type.as_ref_option()
            && op.volume_types().differs_from(&volume, text).await?
        {
            model.volume_type = Value::Null;
        }
        watched::update(&mut model.metadata, volume.users_metadata(), ledger);
        growth::update_size(&mut model.size, volume.size, ledger);
        model.multiattach = volume.multiattach.into();
        model.read_fields(&volume);
        Ok(())
    }

    async fn update(
        op: &Operation<'_>,
        mut volume: Volume,
        planned: &VolumeModel,
        state: &mut State<VolumeModel>,
    ) -> Result<()> {
        let (volumes, id, wanted) = (op.volumes(), &volume.id.clone(), known(&planned.metadata)?);
        let labels = planned.fields_differing_from(&volume);
        if !labels.is_empty() {
            volume =
                volumes.update(id, json!(labels), |volume| planned.fields_differing_from(volume).is_empty()).await?;
        }
        let dropped = watched::dropped(&state.model.metadata, &planned.metadata);
        volume = volumes.edit_metadata(volume, wanted, &dropped).await?;
        state.ledger.has_imported_metadata &= state.model.metadata == planned.metadata;
        state.model.metadata = planned.metadata.clone();
        if let Some(text) = planned
            .volume_type
            .as_ref_option()
            .filter(|text| !state.model.volume_type.contains(*text) && !volume.shows_type(text))
        {
            let wanted = op.volume_types().resolve(text).await.map_err(|error| error.at("volume_type"))?;
            volume = volumes.retype(id, &wanted).await?;
        }
        state.model.volume_type = planned.volume_type.clone();
        if *known(&planned.size)? > volume.size {
            volume = volumes.grow(id, *known(&planned.size)?).await?;
            state.ledger.grown_from = None;
        }
        state.model = planned.clone();
        conclude(op, volume, state).await
    }

    async fn delete(op: &Operation<'_>, id: &Id<Volume>, _: &VolumeModel) -> Result<()> {
        match op.volumes().delete_and_wait(id).await {
            Err(refusal) if refusal.status() == Some(400) => Err(held_by(refusal, holders(op, id).await)),
            outcome => outcome,
        }
    }

    /// A server's own volume is imported with that server.
    async fn is_importable(_: &Operation<'_>, volume: &Volume) -> Result<bool> {
        Ok(volume.attachments.is_empty() || volume.stamp().is_none_or(|stamp| !stamp.marks_companion()))
    }
}
