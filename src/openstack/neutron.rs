//! What all of Neutron's objects have in common.

use std::collections::BTreeSet;

use jiff::Timestamp;
use reqwest::Method;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;

use super::{Api, Collection, Id, Kind, Origin, Service, kind::utc, stamp::Stamp};
use crate::error::{Error, Result};

pub const LONGEST_DESCRIPTION: usize = 255;

/// Most of these come from extensions, which a cloud may lack.
#[derive(Clone, Deserialize)]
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
}

impl<K> Standard<K> {
    /// Without the stamp.
    pub fn description(&self) -> String {
        Stamp::split(self.description.as_deref().unwrap_or_default()).0
    }

    pub(super) fn has_null_description(&self) -> bool {
        self.description.is_none()
    }

    pub fn stamp(&self) -> Option<Stamp> {
        Stamp::split(self.description.as_deref()?).1
    }
}

pub trait NeutronKind: DeserializeOwned + Clone + Send + Sync + 'static {
    const PLACE: Collection;

    fn standard(&self) -> &Standard<Self>;

    fn shared(&self) -> bool {
        false
    }

    /// See [`Kind::parent`].
    fn belongs_to(&self) -> Option<&str> {
        None
    }
}

pub const fn collection(
    noun: &'static str,
    path: &'static str,
    [one, many]: [&'static str; 2],
    not_found: &'static str,
) -> Collection {
    Collection { service: Service::Network, noun, path, detailed: false, one, many, not_found }
}

// No stamp filter: Neutron matches only a whole description, whose text may have been edited.
impl<K: NeutronKind> Kind for K {
    const COLLECTION: Collection = K::PLACE;

    fn id(&self) -> &Id<Self> {
        &self.standard().id
    }

    fn name(&self) -> Option<&str> {
        self.standard().name.as_deref()
    }

    fn origin(&self) -> Origin<'_> {
        let standard = self.standard();
        Origin { project_id: standard.project_id.as_deref(), created_at: standard.created_at, stamp: standard.stamp() }
    }

    fn is_shared(&self) -> bool {
        self.shared()
    }

    fn parent(&self) -> Option<&str> {
        self.belongs_to()
    }
}

#[derive(Clone, Deserialize)]
struct Extension {
    alias: Id<Self>,
}

impl Kind for Extension {
    const COLLECTION: Collection =
        collection("extension", "extensions", ["extension", "extensions"], "ExtensionNotFound");

    fn id(&self) -> &Id<Self> {
        &self.alias
    }

    fn name(&self) -> Option<&str> {
        None
    }
}

impl Api<'_> {
    /// A cloud with provider networks alone has no routers or floating IPs, and one may have no security groups.
    pub(super) async fn lacks_collection(&self, collection: &Collection) -> Result<bool> {
        Ok(match collection.path {
            "floatingips" | "routers" => !self.has_extension("router").await?,
            "security-groups" | "security-group-rules" => !self.has_extension("security-group").await?,
            _ => false,
        })
    }

    async fn has_extension(&self, alias: &str) -> Result<bool> {
        Ok(self.list_remembered::<Extension>().await?.iter().any(|extension| &*extension.alias == alias))
    }

    pub async fn require_extension(&self, alias: &str, purpose: &str) -> Result<()> {
        if self.has_extension(alias).await? {
            return Ok(());
        }
        Err(Error::invalid(format!("{purpose} needs Neutron's `{alias}` extension, which this cloud lacks.")))
    }

    /// Gives the object as it is afterwards. The stamp stays.
    pub async fn set_description<K: NeutronKind>(&self, object: K, text: &str) -> Result<K> {
        let standard = object.standard();
        if standard.description() == text {
            return Ok(object);
        }
        let fields = json!({ "description": Stamp::join(text, standard.stamp().as_ref()) });
        self.update(&standard.id, fields, |object| object.standard().description() == text).await
    }

    pub async fn set_tags<K: NeutronKind>(&self, object: K, tags: &BTreeSet<String>) -> Result<K> {
        if object.standard().tags == *tags {
            return Ok(object);
        }
        let call = self.call_on(Method::PUT, object.id(), &["tags"]).json(json!({ "tags": tags }));
        self.change(object.id(), call, |object| object.standard().tags == *tags).await
    }
}
