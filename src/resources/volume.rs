//! `steady_volume`.

use std::{collections::BTreeMap, time::Duration};

use async_trait::async_trait;
use serde_json::json;

use crate::{
    engine::{
        Attribute, Change, Value, computed, model, optional, required,
        rules::{self, Rule},
    },
    error::{Error, Result},
    lifecycle::{self, Resource, State, foresee, keep_if_respelled, known, respell},
    openstack::{
        Api, Id,
        image::Image,
        stamp::Stamp,
        volume::{RESERVED_KEYS, STAMP_KEY, Snapshot, Volume},
        volume_type::VolumeType,
    },
};

model! {
    /// A disk that outlives servers: empty, or a copy of an image, a snapshot or another volume.
    pub struct VolumeModel {
        /// The size in GiB. It grows in place, attached or not, and cannot shrink.
        size: i64 = required().rule(rules::between(1.0, i32::MAX as f64)),
        /// The volume's name.
        name: String = label(),
        /// A text for people.
        description: String = label(),
        /// Cinder's metadata.
        metadata: BTreeMap<String, String> = optional()
            .default_empty_map()
            .rule(rules::characters(1..=255).for_each_key())
            .rule(not_reserved().for_each_key())
            .rule(rules::characters(0..=255).for_each_element()),
        /// Name or id of its type. Left out, the cloud's default.
        volume_type: String = at_birth(),
        /// Cinder's availability zone. Left out, the cloud chooses.
        availability_zone: String = at_birth(),
        /// Name or id of the image to copy. A cloud that renames, hides or republishes it replaces nothing.
        image: String = at_birth().conflicts_with(&["snapshot_id", "source_volume_id"]),
        /// The id of the snapshot to copy.
        snapshot_id: Id<Snapshot> = at_birth().conflicts_with(&["source_volume_id"]),
        /// The id of the volume to copy.
        source_volume_id: Id<Volume> = at_birth(),
        /// The id of the image that its contents come from.
        image_id: Id<Image> = computed(),
    }
}

fn label() -> Attribute {
    let trimmed = Rule::text("have no white space at either end", |text| text.trim() == text);
    optional().default("").rule(rules::characters(0..=255)).rule(trimmed)
}

/// Taking such an argument out of the configuration keeps the volume.
fn at_birth() -> Attribute {
    optional().or_computed().forces_replacement().rule(rules::not_empty())
}

fn not_reserved() -> Rule {
    Rule::text(format!("be none of `{}`", RESERVED_KEYS.join("`, `")), |key| !RESERVED_KEYS.contains(&key))
}

/// Cinder would refuse it too, but only after a replacement has deleted the old volume.
async fn check_fits(api: &Api<'_>, config: &VolumeModel) -> Result<()> {
    let least = match (&config.snapshot_id, &config.source_volume_id) {
        (Value::Value(id), _) => Some(api.existing(id).await.map_err(|error| error.at("snapshot_id"))?.size),
        (_, Value::Value(id)) => Some(api.existing(id).await.map_err(|error| error.at("source_volume_id"))?.size),
        _ => foresee::<Image>(api, &config.image)
            .await
            .map_err(|error| error.at("image"))?
            .as_option()
            .and_then(|image| image.min_disk),
    };
    match (config.size, least) {
        (Value::Value(size), Some(least)) if size < least => {
            Err(Error::invalid(format!("`size` must be at least {least}, to hold what the volume copies.")).at("size"))
        }
        _ => Ok(()),
    }
}

/// Calls off a replacement for a type or a zone that the volume has by now, or has under another spelling.
async fn keep_if_already_so(api: &Api<'_>, change: &mut Change<State<VolumeModel>>) -> Result<()> {
    let id = change.prior.as_ref().and_then(|prior| prior.record.id::<Volume>());
    let Some(id) = id.filter(|_| !change.replacing.is_empty()) else { return Ok(()) };
    let (Some(volume), planned) = (api.get(&id).await?, &change.planned.model) else { return Ok(()) };
    if planned.availability_zone == volume.availability_zone.into() {
        change.replacing.remove("availability_zone");
    }
    if change.replacing.contains("volume_type") {
        let wanted = foresee::<VolumeType>(api, &planned.volume_type).await.map_err(|error| error.at("volume_type"))?;
        if wanted.map(|wanted| wanted.name) == volume.volume_type.into() {
            change.replacing.remove("volume_type");
        }
    }
    Ok(())
}

pub struct VolumeResource;

#[async_trait]
impl Resource for VolumeResource {
    const NAME: &'static str = "steady_volume";
    const CREATE_TIME: Duration = Duration::from_secs(30 * 60);
    type Model = VolumeModel;
    type Object = Volume;

    async fn plan(api: &Api<'_>, change: &mut Change<State<VolumeModel>>) -> Result<()> {
        let Some(held) = change.prior.as_ref().map(|prior| prior.model.size) else {
            foresee::<VolumeType>(api, &change.config.model.volume_type)
                .await
                .map_err(|error| error.at("volume_type"))?;
            return check_fits(api, &change.config.model).await;
        };
        keep_if_respelled(api, change, "image", |state| (&state.model.image, &state.model.image_id)).await?;
        keep_if_already_so(api, change).await?;
        match (held, change.planned.model.size) {
            (Value::Value(held), Value::Value(asked)) if asked < held && change.replacing.is_empty() => {
                Err(Error::invalid(format!(
                    "The volume has {held} GiB, and a volume cannot shrink to {asked}. Set `size` to {held} or more."
                ))
                .at("size"))
            }
            _ => Ok(()),
        }
    }

    async fn create(api: &Api<'_>, state: &mut State<VolumeModel>) -> Result<()> {
        let planned = &mut state.model;
        if let Some(image) = planned.image.as_ref_option() {
            planned.image_id = api.resolve::<Image>(image).await.map_err(|error| error.at("image"))?.id.into();
        }
        let mut metadata = known(&planned.metadata)?.clone();
        metadata.insert(STAMP_KEY.into(), Stamp::join("", Some(&state.record.stamp(api)?)));
        let call = api.create_call::<Volume>(json!({
            "size": known(&planned.size)?,
            "name": known(&planned.name)?,
            "description": known(&planned.description)?,
            "metadata": metadata,
            "volume_type": planned.volume_type.as_ref_option(),
            "availability_zone": planned.availability_zone.as_ref_option(),
            "imageRef": planned.image_id.as_ref_option(),
            "snapshot_id": planned.snapshot_id.as_ref_option(),
            "source_volid": planned.source_volume_id.as_ref_option(),
        }));
        let volume = lifecycle::create::<Self>(api, state, call).await?;
        Self::absorb(api, volume, state).await
    }

    async fn wait_until_ready(api: &Api<'_>, id: &Id<Volume>) -> Result<Volume> {
        api.wait_until_available(id).await
    }

    async fn absorb(api: &Api<'_>, volume: Volume, state: &mut State<VolumeModel>) -> Result<()> {
        let model = &mut state.model;
        // A copy inherits the image of its source.
        let is_copy = volume.snapshot_id.is_some() || volume.source_volid.is_some();
        match volume.image_id() {
            Some(image) if !is_copy && !model.image.is_value() => {
                respell(api, &mut model.image, &mut model.image_id, image).await?
            }
            image => fill(&mut model.image_id, image.cloned()),
        }
        model.metadata = volume.users_metadata().into();
        model.size = volume.size.into();
        model.name = volume.name.unwrap_or_default().into();
        model.description = volume.description.unwrap_or_default().into();
        fill(&mut model.volume_type, volume.volume_type);
        fill(&mut model.availability_zone, volume.availability_zone);
        fill(&mut model.snapshot_id, volume.snapshot_id);
        fill(&mut model.source_volume_id, volume.source_volid);
        Ok(())
    }

    async fn update(
        api: &Api<'_>,
        volume: Volume,
        planned: &VolumeModel,
        state: &mut State<VolumeModel>,
    ) -> Result<()> {
        api.label_volume(&volume, known(&planned.name)?, known(&planned.description)?, known(&planned.metadata)?)
            .await?;
        let size = *known(&planned.size)?;
        if size > volume.size {
            api.grow_volume(&volume.id, size).await?;
        }
        state.model = planned.clone();
        Ok(())
    }

    async fn delete(api: &Api<'_>, id: &Id<Volume>, _: &VolumeModel) -> Result<()> {
        api.delete_volume(id).await
    }
}

/// Reads an argument only once. An operator may move or retype a volume, and that must not plan away its data.
fn fill<T>(held: &mut Value<T>, shown: Option<T>) {
    if !held.is_value() {
        *held = shown.into();
    }
}
