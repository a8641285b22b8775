//! `steady_image`.

mod contents;
mod create;
mod lookup;
mod migration;
mod model;
mod plan;
mod unfinished;

use std::time::Duration;

use async_trait::async_trait;
pub use lookup::{data_source, plural_data_source};

use super::shared::watched;
use crate::{
    engine::Change,
    error::Result,
    ledger::Slow,
    lifecycle::{self, Filter, Needs, Operation, Resource, State},
    openstack::{Id, Kind, glance::Image, quota::Quota, stamp::Stamp},
};
use model::ImageModel;

pub struct ImageResource;

#[async_trait]
impl Resource for ImageResource {
    const NAME: &'static str = "steady_image";
    const CREATE_TIME: Duration = Duration::from_secs(60 * 60);
    const SLOW: Option<&'static dyn Slow> = Some(&unfinished::Images);
    type Model = ImageModel;
    type Object = Image;

    fn filters() -> Vec<Filter<Image>> {
        lookup::filters()
    }

    fn needs(_: &ImageModel) -> Needs {
        Needs::one(Quota::IMAGES)
    }

    fn validate(config: &ImageModel) -> Result<()> {
        plan::validate(config)
    }

    async fn plan(op: &Operation<'_>, change: &mut Change<State<ImageModel>>) -> Result<()> {
        watched::keep_imported(change, |model| &mut model.properties);
        plan::plan(op, change).await
    }

    async fn check(op: &Operation<'_>, change: &Change<State<ImageModel>>) -> Result<()> {
        plan::check(op, change).await
    }

    async fn create(op: &Operation<'_>, state: &mut State<ImageModel>) -> Result<()> {
        let (source, labels) = (state.model.source(op)?, state.model.labels()?);
        let mut call = create::begin(op, state).await?;
        if create::discard_if_stale(op, &source, state).await? {
            call = create::begin(op, state).await?;
        }
        let image = lifecycle::create::<Self>(op, state, call).await.map_err(|error| match error.status() {
            Some(409) if state.model.image_id.is_value() => {
                error.note("Glance never takes an id twice, even after a delete. Choose another `image_id`, or none.")
            }
            _ => error,
        })?;
        let image = create::fill(op, image, &source, state).await?;
        Self::update_model(op, op.images().relabel(image, &labels, &[]).await?, state).await
    }

    /// The request has chosen the id, so no listing is needed, and none can lag.
    async fn candidates(op: &Operation<'_>, stamp: &Stamp, model: &ImageModel) -> Result<Vec<Image>> {
        let id = model.image_id.clone().unwrap_or_else(|| stamp.key.to_string());
        let image = op.images().get(&Id::new(id)).await?;
        Ok(Vec::from_iter(image.filter(|image| image.stamp().is_some_and(|own| own.marks_same_create(stamp)))))
    }

    async fn update_model(_: &Operation<'_>, image: Image, state: &mut State<ImageModel>) -> Result<()> {
        watched::update(&mut state.model.properties, image.users_properties(), &mut state.ledger);
        state.model.read(&image);
        Ok(())
    }

    async fn update(
        op: &Operation<'_>,
        image: Image,
        planned: &ImageModel,
        state: &mut State<ImageModel>,
    ) -> Result<()> {
        let dropped = watched::dropped(&state.model.properties, &planned.properties);
        let image = op.images().relabel(image, &planned.labels()?, &dropped).await?;
        state.ledger.has_imported_metadata &= state.model.properties == planned.properties;
        state.model = planned.clone();
        Self::update_model(op, image, state).await
    }

    async fn delete(op: &Operation<'_>, id: &Id<Image>, model: &ImageModel) -> Result<()> {
        op.images().delete(id).await.map_err(|error| match error.status() {
            Some(403) if model.protected.contains(&true) => error.note("Apply `protected = false` first."),
            Some(409) => error.note("On some storage, an image cannot be deleted while a server or a volume uses it."),
            _ => error,
        })
    }
}
