//! The ledger itself, as the state holds it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::entry::{Entry, Object};
use crate::openstack::{
    Services,
    stamp::{self, Stamp},
};

/// The name of the entry for the resource's own object.
pub const OWN: &str = "self";

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Ledger {
    /// The key in the stamps of the resource's objects.
    #[serde(skip_serializing_if = "Uuid::is_nil")]
    pub key: Uuid,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub entries: BTreeMap<String, Entry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) mark: Option<Mark>,
    /// Objects that would outlive the resource, but have never held data and so go with it.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub unused: BTreeSet<String>,
    /// The size in the configuration, once someone else has grown the volume beyond it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grown_from: Option<i64>,
    /// Set while the state has metadata that came from an import, and perhaps never from the configuration.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_imported_metadata: bool,
    /// The type that a `moved` block took the resource over from, until the first apply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
    /// Set once a request with `key` as its idempotency key has been sent.
    #[serde(skip)]
    pub(super) is_key_used: bool,
}

/// Says that an object may still be marked as unfinished, so that another run could take it over.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub(super) struct Mark {
    /// The name of its entry.
    pub on: String,
    /// The label by which this run took it over, if it did.
    pub claim: Option<String>,
    /// When the object was last known to be ours.
    pub held_at: Timestamp,
}

impl Ledger {
    pub fn is_empty(&self) -> bool {
        *self == Self { key: self.key, is_key_used: self.is_key_used, ..Self::default() }
    }

    pub fn stamp(&self, cloud: &Services<'_>, name: &str) -> Stamp {
        Stamp { key: self.key, part: (name != OWN).then(|| name.to_owned()), owner: cloud.owner().map(Into::into) }
    }

    /// What the create request for this entry must write on the object.
    pub fn labels(&self, cloud: &Services<'_>, name: &str) -> Vec<String> {
        let mut labels = self.stamp(cloud, name).labels();
        labels.extend((self.marked() == Some(name)).then(|| stamp::UNFINISHED.to_owned()));
        labels
    }

    /// The name of the entry whose object may still be marked as unfinished.
    pub fn marked(&self) -> Option<&str> {
        Some(&self.mark.as_ref()?.on)
    }

    /// Keeps an entry only while something about it is in doubt.
    pub fn put(&mut self, name: &str, entry: Entry) {
        if entry.is_in_doubt() {
            self.entries.insert(name.to_owned(), entry);
        } else {
            self.entries.remove(name);
        }
    }

    /// Notes that a new object has not been read yet, or with `None` that it has.
    pub fn set_unseen(&mut self, name: &str, id: &str, unseen_until: Option<Timestamp>) {
        let entry = Entry::after_call(self.entries.remove(name), None, None);
        self.put(name, Entry { object: Object::Known { id: id.to_owned(), unseen_until }, ..entry });
    }

    /// Whether a 404 for this object may only mean that the cloud lags.
    pub fn may_be_unseen(&self, name: &str, now: Timestamp) -> bool {
        let object = self.entries.get(name).map(|entry| &entry.object);
        matches!(object, Some(Object::Known { unseen_until: Some(until), .. }) if now < *until)
    }

    /// Until when a request that got no answer may yet show what it made.
    pub fn running_until(&self) -> Option<Timestamp> {
        self.entries.values().filter_map(Entry::running_until).max()
    }

    /// The same, of the objects that are wanted and have not turned up.
    pub fn awaited_until(&self) -> Option<Timestamp> {
        self.entries.values().filter(|entry| entry.object == Object::Sent).filter_map(Entry::running_until).max()
    }

    pub fn twins(&self) -> Vec<&str> {
        self.entries.values().flat_map(|entry| &entry.twins).map(String::as_str).collect()
    }
}
