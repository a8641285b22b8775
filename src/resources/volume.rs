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
        Api, Id, Service,
        image::{BOOTABLE, Image},
        volume::{RESERVED_KEYS, Volume, check_growth},
        volume_snapshot::Snapshot,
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
        /// Name or id of its type. Left out, the cloud's default. It changes in place, and Cinder moves the data if
        /// need be, which may take a longer `timeouts.update`.
        volume_type: String = optional().or_computed().rule(rules::not_empty()),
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
        _ => match foresee::<Image>(api, &config.image).await.map_err(|error| error.at("image"))?.as_option() {
            Some(image) if image.status != BOOTABLE => {
                let message = format!("Image {} is {}, so nothing can copy it.", image.id, image.status);
                return Err(Error::invalid(message).at("image"));
            }
            image => image.and_then(|image| image.min_disk),
        },
    };
    match (config.size, least) {
        (Value::Value(size), Some(least)) if size < least => {
            Err(Error::invalid(format!("`size` must be at least {least}, to hold what the volume copies.")).at("size"))
        }
        _ => Ok(()),
    }
}

/// Calls off a replacement for a zone that an operator has moved the volume to.
async fn keep_if_moved_there(api: &Api<'_>, change: &mut Change<State<VolumeModel>>) -> Result<()> {
    if change.replacing.contains("availability_zone")
        && let Some(id) = change.prior.as_ref().and_then(|prior| prior.record.id::<Volume>())
        && let Some(volume) = api.get(&id).await?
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
    type Model = VolumeModel;
    type Object = Volume;

    async fn plan(api: &Api<'_>, change: &mut Change<State<VolumeModel>>) -> Result<()> {
        let (prior, planned) = (change.prior.as_ref().map(|prior| &prior.model), &change.planned.model);
        if prior.is_none_or(|prior| prior.volume_type != planned.volume_type) {
            foresee::<VolumeType>(api, &planned.volume_type).await.map_err(|error| error.at("volume_type"))?;
        }
        let Some(held) = prior.map(|prior| prior.size) else {
            if let Some(zone) = planned.availability_zone.as_ref_option() {
                api.check_zone(Service::Volume, zone).await?;
            }
            return check_fits(api, &change.config.model).await;
        };
        keep_if_respelled(api, change, "image", |state| (&state.model.image, &state.model.image_id)).await?;
        keep_if_moved_there(api, change).await?;
        match (held, change.planned.model.size) {
            (Value::Value(held), Value::Value(asked)) if change.replacing.is_empty() => {
                check_growth(held, asked).map_err(|error| error.at("size"))
            }
            _ => Ok(()),
        }
    }

    async fn create(api: &Api<'_>, state: &mut State<VolumeModel>) -> Result<()> {
        let planned = &mut state.model;
        if let Some(image) = planned.image.as_ref_option() {
            planned.image_id = api.resolve::<Image>(image).await.map_err(|error| error.at("image"))?.id.into();
        }
        let fields = json!({
            "size": known(&planned.size)?,
            "name": known(&planned.name)?,
            "description": known(&planned.description)?,
            "metadata": known(&planned.metadata)?,
            "volume_type": planned.volume_type.as_ref_option(),
            "availability_zone": planned.availability_zone.as_ref_option(),
            "imageRef": planned.image_id.as_ref_option(),
            "snapshot_id": planned.snapshot_id.as_ref_option(),
            "source_volid": planned.source_volume_id.as_ref_option(),
        });
        let call = api.create_volume_call(fields, &state.record.stamp(api)?);
        let volume = lifecycle::create::<Self>(api, state, call).await?;
        Self::absorb(api, volume, state).await
    }

    async fn wait_until_ready(api: &Api<'_>, id: &Id<Volume>) -> Result<Volume> {
        api.wait_until_available(id).await
    }

    async fn absorb(api: &Api<'_>, volume: Volume, state: &mut State<VolumeModel>) -> Result<()> {
        let model = &mut state.model;
        match volume.image_id() {
            Some(image) if !volume.is_copy() && !model.image.is_value() => {
                respell(api, &mut model.image, &mut model.image_id, image).await?
            }
            image => fill(&mut model.image_id, image.cloned()),
        }
        if let Some(text) = model.volume_type.as_ref_option()
            && api.has_other_type(&volume, text).await?
        {
            model.volume_type = Value::Null;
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
        if let Some(text) = planned.volume_type.as_ref_option().filter(|text| !state.model.volume_type.contains(*text))
        {
            api.retype_volume(&volume.id, text).await.map_err(|error| error.at("volume_type"))?;
            state.model.volume_type = planned.volume_type.clone();
        }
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

/// Reads an argument only once. An operator may move a volume, and that must not plan away its data.
fn fill<T>(held: &mut Value<T>, shown: Option<T>) {
    if !held.is_value() {
        *held = shown.into();
    }
}
