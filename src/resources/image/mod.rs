//! The data sources `steady_image` and `steady_images`.

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use regex::Regex;

use crate::{
    engine::{
        DataSource, Described, Dynamic, computed, model,
        rules::{self, Rule},
    },
    error::Result,
    lifecycle::{
        Context, Filter, Operation,
        data_source::{Lookup, plural, single},
    },
    openstack::{
        Kind,
        glance::{BOOTABLE, Image},
    },
};

model! {
    pub struct ImageFacts {
        /// The image's id.
        id: String = computed(),
        /// Its name.
        name: String = computed(),
        /// Glance's status, such as `active`.
        status: String = computed(),
        /// The smallest disk that it boots on, in GiB.
        min_disk: i64 = computed(),
        /// The least memory that it boots with, in MiB.
        min_ram: i64 = computed(),
        /// When it was published.
        created_at: String = computed(),
        /// `public`, `private`, `shared` or `community`.
        visibility: String = computed(),
        /// The id of the project that published it.
        owner: String = computed(),
        /// The format of its data, such as `qcow2`.
        disk_format: String = computed(),
        /// The size of its data, in bytes.
        size_bytes: i64 = computed(),
        /// Glance's tags.
        tags: BTreeSet<String> = computed(),
        /// Its properties, such as `os_distro`.
        properties: BTreeMap<String, String> = computed(),
    }
}

pub fn data_source() -> Described<dyn DataSource<Context>> {
    single::<ImageFacts>(
        "One image. A server whose `image` is this `id` is replaced when the cloud republishes the name.",
    )
}

pub fn plural_data_source() -> Described<dyn DataSource<Context>> {
    plural::<ImageFacts>("images", "Each image that the project can use, by name.")
}

#[async_trait]
impl Lookup for ImageFacts {
    type Object = Image;
    type Found = Self;

    fn filters() -> Vec<Filter<Image>> {
        let matches = |pattern: String| {
            let pattern = Regex::new(&pattern);
            move |image: &Image| {
                pattern.as_ref().is_ok_and(|pattern| pattern.is_match(image.name().unwrap_or_default()))
            }
        };
        vec![
            Filter::name(),
            Filter::condition("name_regex", "A regular expression that a part of its name matches.", matches)
                .rule(Rule::text("be a regular expression", |text| Regex::new(text).is_ok())),
            Filter::tags(),
            Filter::new("properties", "Properties that it has, all of them.", |image| Some(image.properties())),
            Filter::new(
                "visibility",
                "Its visibility. A `community` image is found only by this or by its id.",
                |image: &Image| image.visibility.clone(),
            )
            .sent_as("visibility")
            .rule(rules::one_of(&["public", "private", "shared", "community"])),
            Filter::new("owner", "The id of the project that published it.", |image: &Image| image.owner.clone())
                .sent_as("owner"),
            Filter::condition(
                "most_recent",
                "Picks only active images. `steady_image` then takes the newest.",
                |is_on: bool| move |image: &Image| !is_on || image.status == BOOTABLE,
            ),
        ]
    }

    fn choose(found: Vec<Image>, config: &Dynamic) -> Vec<Image> {
        if *config.get("most_recent") != true.into() {
            return found;
        }
        // The id settles a tie the same way in every plan.
        Vec::from_iter(found.into_iter().max_by_key(|image| (image.created_at.clone(), image.id.clone())))
    }

    async fn describe(_: &Operation<'_>, image: Image) -> Result<Self> {
        Ok(Self {
            tags: image.tags().into(),
            properties: image.properties().into(),
            visibility: image.visibility.into(),
            owner: image.owner.into(),
            disk_format: image.disk_format.into(),
            size_bytes: image.size.and_then(|size| size.try_into().ok()).into(),
            id: image.id.to_string().into(),
            name: image.name.into(),
            status: image.status.to_string().into(),
            min_disk: image.min_disk.into(),
            min_ram: image.min_ram.into(),
            created_at: image.created_at.into(),
        })
    }
}
