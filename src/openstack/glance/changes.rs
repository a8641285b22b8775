//! Writes to an image's record.

use std::collections::{BTreeMap, BTreeSet};

use reqwest::Method;
use serde_json::{Map, Value, json};

use super::image::Image;
use crate::{
    error::Result,
    openstack::{
        call::Call,
        collection::{Collection, without_nulls},
        kind::{Id, Kind},
        service::Service,
        stamp,
    },
};

/// All of an image that can change in place.
#[derive(Clone)]
pub struct Labels {
    pub name: String,
    pub visibility: String,
    pub protected: bool,
    pub hidden: bool,
    pub min_disk: i64,
    pub min_ram: i64,
    pub tags: BTreeSet<String>,
    pub properties: BTreeMap<String, String>,
}

impl Labels {
    pub fn of(image: &Image) -> Self {
        Self {
            name: image.name.clone().unwrap_or_default(),
            visibility: image.visibility.clone().unwrap_or_default(),
            protected: image.protected,
            hidden: image.os_hidden,
            min_disk: image.min_disk.unwrap_or_default(),
            min_ram: image.min_ram.unwrap_or_default(),
            tags: image.tags(),
            properties: image.users_properties(),
        }
    }

    /// As Glance has them, with Steady's `labels` among the tags.
    pub fn fields(&self, labels: &[String]) -> Map<String, Value> {
        let fields = [
            ("name", json!(self.name)),
            ("visibility", json!(self.visibility)),
            ("protected", json!(self.protected)),
            ("os_hidden", json!(self.hidden)),
            ("min_disk", json!(self.min_disk)),
            ("min_ram", json!(self.min_ram)),
            ("tags", json!(BTreeSet::from_iter(self.tags.iter().chain(labels)))),
        ];
        let properties = self.properties.iter().map(|(key, value)| (key.as_str(), json!(value)));
        properties.chain(fields).map(|(key, value)| (key.to_owned(), value)).collect()
    }

    /// The JSON patch that gives `image` these labels. It names nothing else, since a policy may forbid that.
    fn patch(&self, image: &Image, dropped: &[&String]) -> Vec<Value> {
        let (labels, path) =
            (image.steady_labels(), |key: &str| format!("/{}", key.replace('~', "~0").replace('/', "~1")));
        let held = Self::of(image).fields(&labels);
        let changed = self.fields(&labels).into_iter().filter(|(key, value)| held.get(key) != Some(value));
        let set = changed.map(|(key, value)| json!({ "op": "add", "path": path(&key), "value": value }));
        let dropped = dropped.iter().filter(|key| held.contains_key(**key));
        set.chain(dropped.map(|key| json!({ "op": "remove", "path": path(key) }))).collect()
    }
}

impl<'a> Collection<'a, Image> {
    /// Glance takes the fields with no wrapper.
    pub fn bare_create_call(self, mut fields: Map<String, Value>) -> Call<'a> {
        // An old Glance would take it for a property, which must be text.
        fields.retain(|key, value| key != "os_hidden" || *value == true);
        self.link.call(Service::Image, Method::POST, &self.path()).json(without_nulls(fields.into()))
    }

    /// Sets `wanted` and deletes the properties `dropped`. Every other property stays.
    pub async fn relabel(self, image: Image, wanted: &Labels, dropped: &[&String]) -> Result<Image> {
        let patch = wanted.patch(&image, dropped);
        if patch.is_empty() {
            return Ok(image);
        }
        let call = self.call_on(Method::PATCH, &image.id, &[]).json(patch.into());
        let call = call.header("content-type", "application/openstack-images-v2.1-json-patch");
        self.change(&image.id, call, |image| wanted.patch(image, dropped).is_empty()).await
    }

    pub async fn unfinished(self) -> Result<Vec<Image>> {
        self.list_own_and_hidden(vec![("tag", stamp::UNFINISHED.to_owned())]).await
    }

    /// Adds one of Steady's labels, or takes it off.
    pub async fn set_label(self, id: &Id<Image>, label: &str, is_wanted: bool) -> Result<()> {
        let call = self.call_on(if is_wanted { Method::PUT } else { Method::DELETE }, id, &["tags", label]);
        self.write_label(id, call, label, is_wanted).await
    }
}
