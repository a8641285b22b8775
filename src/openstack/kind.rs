//! What the shared machinery needs to know about a kind of object.

use std::{cmp::Ordering, fmt, hash, marker::PhantomData, ops::Deref};

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};

use super::{Service, stamp::Stamp};

pub type Query = Vec<(&'static str, String)>;

/// Where a kind lives in its service's API.
pub struct Collection {
    pub service: Service,
    /// What messages call one.
    pub noun: &'static str,
    pub path: &'static str,
    /// Whether full rows are listed under `<path>/detail`.
    pub detailed: bool,
    /// The keys around one object and around a list. Empty when one object has no wrapper.
    pub one: &'static str,
    pub many: &'static str,
    /// The typed code of the service's own 404 for this kind.
    pub not_found: &'static str,
}

pub const fn nova_collection(noun: &'static str, path: &'static str, [one, many]: [&'static str; 2]) -> Collection {
    Collection { service: Service::Compute, noun, path, detailed: false, one, many, not_found: "itemNotFound" }
}

/// Who made an object, and when, as far as its API tells.
#[derive(Default)]
pub struct Origin<'a> {
    pub project_id: Option<&'a str>,
    pub created_at: Option<Timestamp>,
    pub stamp: Option<Stamp>,
}

pub trait Kind: DeserializeOwned + Clone + Send + Sync + 'static {
    const COLLECTION: Collection;

    fn id(&self) -> &Id<Self>;
    fn name(&self) -> Option<&str>;

    /// The id in the reply to a create.
    fn id_in_reply(body: &serde_json::Value) -> Option<&str> {
        body[Self::COLLECTION.one]["id"].as_str()
    }

    fn origin(&self) -> Origin<'_> {
        Origin::default()
    }

    /// Whether other projects may refer to it.
    fn is_shared(&self) -> bool {
        false
    }

    /// For a service that still shows what it has deleted.
    fn is_gone(&self) -> bool {
        false
    }

    /// Of twins, a healthy one is kept.
    fn is_healthy(&self) -> bool {
        true
    }

    /// The id by which a shared listing groups this kind.
    fn parent(&self) -> Option<&str> {
        None
    }

    /// Filters that shorten a listing. Each is only a hint: the rows are checked again here.
    fn name_filter(name: &str) -> Query {
        vec![("name", name.to_owned())]
    }

    fn stamp_filter(_stamp: &Stamp) -> Query {
        Query::new()
    }
}

/// The id of one kind of object, which cannot be mistaken for another kind's.
#[derive(Deserialize, Serialize)]
#[serde(transparent, bound = "")]
pub struct Id<K>(String, #[serde(skip)] PhantomData<fn() -> K>);

impl<K> Id<K> {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into(), PhantomData)
    }
}

impl<K: Kind> Id<K> {
    /// Such as `server 5c1f…`, for messages.
    pub fn labelled(&self) -> String {
        format!("{} {self}", K::COLLECTION.noun)
    }
}

impl<K> Deref for Id<K> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<K> Clone for Id<K> {
    fn clone(&self) -> Self {
        Self::new(&self.0)
    }
}

impl<K> PartialEq for Id<K> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<K> Eq for Id<K> {}

impl<K> PartialOrd for Id<K> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<K> Ord for Id<K> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

impl<K> hash::Hash for Id<K> {
    fn hash<H: hash::Hasher>(&self, hasher: &mut H) {
        self.0.hash(hasher);
    }
}

impl<K> fmt::Display for Id<K> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// Reads a time in UTC. Cinder, and parts of Nova, leave the zone out.
pub fn utc<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Timestamp>, D::Error> {
    let parse = |text: String| text.parse().or_else(|_| format!("{text}Z").parse()).map_err(serde::de::Error::custom);
    Option::deserialize(deserializer)?.map(parse).transpose()
}
