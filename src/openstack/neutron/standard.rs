//! What all of Neutron's objects have in common.

use std::{collections::BTreeSet, time::Duration};

use jiff::Timestamp;
use reqwest::Method;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::json;

use crate::{
    error::Result,
    openstack::{
        collection::Collection,
        kind::{Id, Kind, Location, Origin, utc},
        service::Service,
        stamp,
    },
    wait::poll_gap,
};

pub const LONGEST_DESCRIPTION: usize = 255;

/// Most of these come from extensions, which a cloud may lack.
#[derive(Clone, Deserialize, Serialize)]
#[serde(bound = "")]
pub struct Standard<K> {
    pub id: Id<K>,
    pub name: Option<String>,
    description: Option<String>,
    #[serde(default)]
    pub tags: BTreeSet<String>,
    project_id: Option<String>,
    #[serde(default, deserialize_with = "utc")]
    pub created_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "utc")]
    updated_at: Option<Timestamp>,
    pub revision_number: Option<u64>,
}

impl<K> Standard<K> {
    /// Without the stamp.
    pub fn description(&self) -> String {
        stamp::split(self.description.as_deref().unwrap_or_default()).0
    }

    pub(super) fn has_null_description(&self) -> bool {
        self.description.is_none()
    }
}

pub trait NeutronKind: DeserializeOwned + Serialize + Clone + Send + Sync + 'static {
    const PLACE: Location;

    fn standard(&self) -> &Standard<Self>;

    fn shared(&self) -> bool {
        false
    }

    /// See [`Kind::parent`].
    fn belongs_to(&self) -> Option<&str> {
        None
    }
}

pub const fn location(
    noun: &'static str,
    path: &'static str,
    keys: [&'static str; 2],
    not_found: &'static str,
) -> Location {
    Location { not_found, ..Location::new(Service::Network, noun, path, keys) }
}

// No stamp filter: Neutron matches only a whole description, whose text may have been edited.
impl<K: NeutronKind> Kind for K {
    const LOCATION: Location = K::PLACE;

    fn id(&self) -> &Id<Self> {
        &self.standard().id
    }

    fn name(&self) -> Option<&str> {
        self.standard().name.as_deref()
    }

    fn origin(&self) -> Origin<'_> {
        let standard = self.standard();
        Origin {
            project_id: standard.project_id.as_deref(),
            created_at: standard.created_at,
            updated_at: standard.updated_at,
        }
    }

    fn steady_labels(&self) -> Vec<String> {
        stamp::split(self.standard().description.as_deref().unwrap_or_default()).1
    }

    fn tags(&self) -> BTreeSet<String> {
        self.standard().tags.clone()
    }

    fn is_shared(&self) -> bool {
        self.shared()
    }

    fn parent(&self) -> Option<&str> {
        self.belongs_to()
    }
}

impl<K: NeutronKind> Collection<'_, K> {
    /// Gives the object as it is afterwards. The stamp stays.
    pub async fn set_description(self, object: K, text: &str) -> Result<K> {
        if object.standard().description() == text {
            return Ok(object);
        }
        let fields = json!({ "description": stamp::join(text, &object.steady_labels()) });
        self.update(object.id(), fields, |object| object.standard().description() == text).await
    }

    pub async fn set_tags(self, object: K, tags: &BTreeSet<String>) -> Result<K> {
        if object.standard().tags == *tags {
            return Ok(object);
        }
        let call = self.call_on(Method::PUT, object.id(), &["tags"]).json(json!({ "tags": tags }));
        self.change(object.id(), call, |object| object.standard().tags == *tags).await
    }

    /// Adds one of Steady's labels to the description, or takes it off, and loses no change made meanwhile.
    pub async fn set_label(self, id: &Id<K>, label: &str, is_wanted: bool) -> Result<()> {
        let shows = |object: &K| object.steady_labels().iter().any(|own| own == label) == is_wanted;
        while let Some(object) = self.get(id).await?.filter(|object| !shows(object)) {
            let mut labels = object.steady_labels();
            labels.retain(|own| own != label);
            labels.extend(is_wanted.then(|| label.to_owned()));
            let fields = json!({ "description": stamp::join(&object.standard().description(), &labels) });
            match self.write(id, self.update_call(id, fields).if_match(object.standard().revision_number), shows).await
            {
                Err(changed) if changed.status() == Some(412) => self.deadline.sleep(poll_gap(Duration::ZERO)).await?,
                written => return written,
            }
        }
        Ok(())
    }
}
