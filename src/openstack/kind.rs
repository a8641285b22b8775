//! What the shared machinery needs to know about a kind of object.

use std::{cmp::Ordering, collections::BTreeSet, fmt, hash, marker::PhantomData, ops::Deref};

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use uuid::Uuid;

use super::{service::Service, stamp::Stamp};

pub type Query = Vec<(&'static str, String)>;

/// Reads all of one kind that the JSON of another object holds.
pub type Parts<K> = fn(&str) -> serde_json::Result<Vec<K>>;

/// Where a kind lives in its service's API.
pub struct Location {
    pub service: Service,
    /// What messages call one.
    pub noun: &'static str,
    /// Beneath the parent, for a kind that has one. It may have slashes.
    pub path: &'static str,
    /// Whether full rows are listed under `<path>/detail`.
    pub detailed: bool,
    /// The keys around one object and around a list. Empty when one object has no wrapper.
    pub one: &'static str,
    pub many: &'static str,
    /// The typed code of the service's own 404 for this kind.
    pub not_found: &'static str,
    /// The Neutron extension without which a cloud has none of this kind.
    pub extension: Option<&'static str>,
}

impl Location {
    /// With the code that Nova and Cinder give a 404.
    pub const fn new(service: Service, noun: &'static str, path: &'static str, [one, many]: [&'static str; 2]) -> Self {
        Self { service, noun, path, detailed: false, one, many, not_found: "itemNotFound", extension: None }
    }

    /// The body of a request that sets these fields.
    pub fn wrap(&self, fields: serde_json::Value) -> serde_json::Value {
        if self.one.is_empty() { fields } else { serde_json::json!({ self.one: fields }) }
    }
}

/// What a kind lies beneath. Its ids are the parent's id, a slash, and the service's own id for the object.
pub struct Parent<K> {
    pub location: Location,
    /// In a query, this name picks one parent. Without it, a listing goes through all of the project's.
    pub key: &'static str,
    /// Where the object keeps its id, to which a read adds the parent's.
    id: fn(&mut K) -> &mut Id<K>,
}

impl<K> Parent<K> {
    pub const fn of<P: Kind>(key: &'static str, id: fn(&mut K) -> &mut Id<K>) -> Self {
        Self { location: P::LOCATION, key, id }
    }

    pub(super) fn place(&self, object: &mut K, parent: &str) {
        let id = (self.id)(object);
        *id = Id::beneath(parent, id);
    }
}

/// Who made an object, and when, as far as its API tells.
#[derive(Default)]
pub struct Origin<'a> {
    pub project_id: Option<&'a str>,
    pub created_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
}

pub trait Kind: DeserializeOwned + Clone + Send + Sync + 'static {
    const LOCATION: Location;
    /// Set for a kind that its service shows only inside another object, which `LOCATION` then names. An id of this
    /// kind starts with that object's id and a slash.
    const PARTS: Option<Parts<Self>> = None;
    const PARENT: Option<Parent<Self>> = None;

    fn id(&self) -> &Id<Self>;
    fn name(&self) -> Option<&str>;

    /// The id in the reply to a create.
    fn id_in_reply(body: &serde_json::Value) -> Option<&str> {
        body.get(Self::LOCATION.one).unwrap_or(body)["id"].as_str()
    }

    fn origin(&self) -> Origin<'_> {
        Origin::default()
    }

    /// The stamp, and whatever else Steady has written on the object for itself.
    fn steady_labels(&self) -> Vec<String> {
        Vec::new()
    }

    fn has_label(&self, label: &str) -> bool {
        self.steady_labels().iter().any(|own| own == label)
    }

    fn stamp(&self) -> Option<Stamp> {
        Stamp::among(&self.steady_labels())
    }

    /// The user's tags.
    fn tags(&self) -> BTreeSet<String> {
        BTreeSet::new()
    }

    /// Whether the cloud is at work on it.
    fn is_busy(&self) -> bool {
        false
    }

    /// Whether other projects may refer to it.
    fn is_shared(&self) -> bool {
        false
    }

    /// Whether the cloud has accepted a delete that it has not finished.
    fn is_being_deleted(&self) -> bool {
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

    /// A second query, for objects that the first leaves out although they can be used.
    fn hidden_filter() -> Option<Query> {
        None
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
    /// The cloud writes a UUID in lower case, and some services take no other.
    pub fn new(text: impl Into<String>) -> Self {
        let mut text = text.into();
        if is_uuid(&text) {
            text.make_ascii_lowercase();
        }
        Self(text, PhantomData)
    }

    pub fn beneath(parent: &str, own: &str) -> Self {
        Self::new(format!("{}/{}", Id::<K>::new(parent), Id::<K>::new(own)))
    }

    /// The parent's id, which is empty if there is none, and the service's own id for the object.
    pub fn halves(&self) -> (&str, &str) {
        self.split_once('/').unwrap_or(("", self))
    }

    pub fn is(&self, text: &str) -> bool {
        self.0 == text || (self.0.eq_ignore_ascii_case(text) && is_uuid(text))
    }
}

impl<K: Kind> Id<K> {
    /// Such as `server 5c1f…`, for messages.
    pub fn labelled(&self) -> String {
        format!("{} {self}", K::LOCATION.noun)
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
        Self(self.0.clone(), PhantomData)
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

pub fn is_uuid(text: &str) -> bool {
    Uuid::try_parse(text).is_ok()
}

/// Reads a time in UTC. Cinder, and parts of Nova, leave the zone out.
pub fn utc<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Timestamp>, D::Error> {
    let parse = |text: String| text.parse().or_else(|_| format!("{text}Z").parse()).map_err(serde::de::Error::custom);
    Option::deserialize(deserializer)?.map(parse).transpose()
}
