//! The data sources `steady_image` and `steady_images`.

use async_trait::async_trait;
use regex::Regex;

use super::model::{ImageModel, VISIBILITIES};
use crate::{
    engine::{
        Attribute, DataSource, Described, Dynamic, Model, computed, model,
        rules::{self, Rule},
    },
    error::Result,
    lifecycle::{
        Context, Filter, Operation, State,
        data_source::{Lookup, plural, single},
    },
    openstack::{
        Kind, Service,
        glance::{BOOTABLE, Image},
    },
};

model! {
    /// Not on the resource, whose value would be out of date as soon as its create had ended.
    struct Extras {
        /// When it was last changed.
        updated_at: String = computed(),
    }
}

/// Unlike the data source that other resources get, it finds other projects' images too.
#[derive(Clone, Default)]
struct AnyImage(State<ImageModel>, Extras);

impl Model for AnyImage {
    const DESCRIPTION: &'static str = ImageModel::DESCRIPTION;

    fn attributes() -> Vec<Attribute> {
        State::<ImageModel>::attributes().into_iter().chain(Extras::attributes()).collect()
    }

    fn from_object(object: &Dynamic) -> Self {
        Self(Model::from_object(object), Model::from_object(object))
    }

    fn entries(&self) -> Vec<(&'static str, Dynamic)> {
        [self.0.entries(), self.1.entries()].concat()
    }
}

pub fn data_source() -> Described<dyn DataSource<Context>> {
    single::<AnyImage>(
        "One image. A server whose `image` is this `id` is replaced when the cloud republishes the name.",
    )
}

pub fn plural_data_source() -> Described<dyn DataSource<Context>> {
    plural::<AnyImage>("images", "Each image that the project can use, by name.")
}

#[async_trait]
impl Lookup for AnyImage {
    type Object = Image;
    type Found = Self;
    const LISTS_SHARED: bool = true;

    fn filters() -> Vec<Filter<Image>> {
        let most_recent = Filter::condition(
            "most_recent",
            "Picks only active images. `steady_image` then takes the newest.",
            |is_on: bool| move |image: &Image| !is_on || image.status == BOOTABLE,
        );
        filters().into_iter().chain([most_recent]).collect()
    }

    fn choose(found: Vec<Image>, config: &Dynamic) -> Vec<Image> {
        if *config.get("most_recent") != true.into() {
            return found;
        }
        // The id settles a tie the same way in every plan.
        Vec::from_iter(found.into_iter().max_by_key(|image| (image.created_at.clone(), image.id.clone())))
    }

    async fn describe(op: &Operation<'_>, image: Image) -> Result<Self> {
        let updated_at = image.origin().updated_at.map(|time| time.to_string()).into();
        let mut found = State::<ImageModel>::default();
        found.model.read(&image);
        (found.model.name, found.model.properties) = (image.name.clone().into(), image.properties().into());
        (found.record.id, found.record.project_id) = (image.id.to_string().into(), image.owner.into());
        found.record.region = op.region_of(Service::Image).await?.into();
        Ok(Self(found, Extras { updated_at }))
    }
}

pub fn filters() -> Vec<Filter<Image>> {
    let matches = |pattern: String| {
        let pattern = Regex::new(&pattern);
        move |image: &Image| pattern.as_ref().is_ok_and(|pattern| pattern.is_match(image.name().unwrap_or_default()))
    };
    vec![
        Filter::name(),
        Filter::condition("name_regex", "A regular expression that a part of its name matches.", matches)
            .rule(Rule::text("be a regular expression", |text| Regex::new(text).is_ok())),
        Filter::tags(),
        Filter::new("properties", "Matches only what has all of these properties.", |image| Some(image.properties())),
        Filter::new(
            "visibility",
            "Its visibility. A `community` image is found only by this or by its id.",
            |image: &Image| image.visibility.clone(),
        )
        .sent_as("visibility")
        .rule(rules::one_of(VISIBILITIES)),
        Filter::new("owner", "The id of the project that published it.", |image: &Image| image.owner.clone())
            .sent_as("owner"),
    ]
}
