//! What all of Octavia's objects have in common.

use std::{collections::BTreeSet, marker::PhantomData};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value as Json};

use crate::{
    openstack::{
        kind::Parent,
        kind::{Id, Kind, Location, Origin, Query, utc},
        stamp::{self, Stamp},
    },
    wait::{Stateful, Status},
};

const ERROR: Status = Status::named("ERROR");
const PENDING_DELETE: Status = Status::named("PENDING_DELETE");
const DELETED: Status = Status::named("DELETED");

/// What tells one of Octavia's kinds from the others.
pub trait Shape: Clone + Send + Sync + 'static {
    const LOCATION: Location;
    const PARENT: Option<Parent<Entity<Self>>> = None;
    const HAS_NAME: bool = true;
}

#[derive(Clone, Deserialize)]
#[serde(bound = "")]
pub struct Entity<S> {
    pub id: Id<Self>,
    project_id: Option<String>,
    provisioning_status: Status,
    #[serde(default, deserialize_with = "utc")]
    created_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "utc")]
    updated_at: Option<Timestamp>,
    #[serde(flatten)]
    fields: Map<String, Json>,
    #[serde(skip)]
    shape: PhantomData<S>,
}

impl<S: Shape> Entity<S> {
    /// `None` if it is empty.
    pub fn text(&self, field: &str) -> Option<&str> {
        self.fields.get(field)?.as_str().filter(|text| !text.is_empty())
    }

    pub fn number(&self, field: &str) -> Option<i64> {
        self.fields.get(field)?.as_i64()
    }

    /// The objects that a field refers to, as a list or by one id.
    pub fn ids<K>(&self, field: &str) -> Vec<Id<K>> {
        let listed = self.list(field).filter_map(|each| each["id"].as_str());
        listed.chain(self.text(field)).map(Id::new).collect()
    }

    fn list(&self, field: &str) -> impl Iterator<Item = &Json> {
        self.fields.get(field).and_then(Json::as_array).into_iter().flatten()
    }

    pub(super) fn all_tags(&self) -> impl Iterator<Item = &str> {
        self.list("tags").filter_map(Json::as_str)
    }

    /// Steady's labels among the tags, which an update of those has to keep.
    pub fn own_tags(&self) -> Vec<String> {
        self.all_tags().filter(|tag| stamp::is_steady_label(tag)).map(Into::into).collect()
    }

    /// The user's part of the description, and Steady's labels.
    pub fn description(&self) -> (String, Vec<String>) {
        stamp::split(self.text("description").unwrap_or_default())
    }

    /// Its fields, without Steady's labels.
    pub fn shown(&self) -> Map<String, Json> {
        let mut fields = self.fields.clone();
        fields.insert("tags".into(), Json::from_iter(self.tags()));
        fields.insert("description".into(), self.description().0.into());
        fields
    }
}

impl<S: Shape> Kind for Entity<S> {
    const LOCATION: Location = S::LOCATION;
    const PARENT: Option<Parent<Self>> = S::PARENT;

    fn id(&self) -> &Id<Self> {
        &self.id
    }

    fn name(&self) -> Option<&str> {
        self.fields.get("name")?.as_str()
    }

    fn origin(&self) -> Origin<'_> {
        Origin { project_id: self.project_id.as_deref(), created_at: self.created_at, updated_at: self.updated_at }
    }

    fn steady_labels(&self) -> Vec<String> {
        [self.own_tags(), self.description().1].concat()
    }

    fn tags(&self) -> BTreeSet<String> {
        self.all_tags().filter(|tag| !stamp::is_steady_label(tag)).map(Into::into).collect()
    }

    fn is_busy(&self) -> bool {
        self.provisioning_status.starts_with("PENDING")
    }

    fn is_gone(&self) -> bool {
        self.provisioning_status == DELETED
    }

    fn is_being_deleted(&self) -> bool {
        self.provisioning_status == PENDING_DELETE
    }

    fn is_healthy(&self) -> bool {
        self.provisioning_status != ERROR
    }

    /// Octavia refuses a filter that it does not know.
    fn name_filter(name: &str) -> Query {
        Vec::from_iter(S::HAS_NAME.then(|| ("name", name.to_owned())))
    }

    fn stamp_filter(stamp: &Stamp) -> Query {
        vec![("tags", stamp.to_string())]
    }
}

impl<S> Stateful for Entity<S> {
    fn status(&self) -> &Status {
        &self.provisioning_status
    }

    fn fault(&self) -> Option<String> {
        (self.provisioning_status == ERROR).then(|| "Octavia tells the reason only to the cloud's operators.".into())
    }
}
