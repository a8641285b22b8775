//! What zones and record sets have in common, and the waits for the name servers.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::name::Name;
use crate::{
    error::{Error, Result},
    openstack::{
        call::Call,
        collection::Collection,
        kind::{Id, Kind, Origin, Query, utc},
        stamp::{self, Stamp},
    },
    wait::{Progress, Rollback, Stateful, Status, Wait, unexpected},
};

pub const LONGEST_DESCRIPTION: usize = 160;

const ACTIVE: Status = Status::named("ACTIVE");
const PENDING: Status = Status::named("PENDING");
const ERROR: Status = Status::named("ERROR");

#[derive(Clone, Deserialize, Serialize)]
pub struct Standard {
    pub name: Name,
    pub r#type: String,
    ttl: Option<i64>,
    description: Option<String>,
    status: Status,
    /// The change that is on its way to the name servers.
    action: Option<String>,
    project_id: Option<String>,
    #[serde(default, deserialize_with = "utc")]
    created_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "utc")]
    updated_at: Option<Timestamp>,
}

impl Standard {
    pub fn is_active(&self) -> bool {
        self.status == ACTIVE
    }

    pub(super) fn has_failed(&self) -> bool {
        self.status == ERROR
    }

    /// Designate may show a deleted object until the name servers have dropped it.
    pub(super) fn is_being_deleted(&self) -> bool {
        self.action.as_deref() == Some("DELETE")
    }

    pub(super) fn origin(&self) -> Origin<'_> {
        Origin { project_id: self.project_id.as_deref(), created_at: self.created_at, updated_at: self.updated_at }
    }

    pub(super) fn steady_labels(&self) -> Vec<String> {
        stamp::split(self.description.as_deref().unwrap_or_default()).1
    }
}

impl Stateful for Standard {
    fn status(&self) -> &Status {
        &self.status
    }

    fn fault(&self) -> Option<String> {
        let reason = "Designate has stored the change, but its name servers have not confirmed it. It gives no reason.";
        self.has_failed().then(|| reason.into())
    }
}

pub(super) fn stamp_filter(stamp: &Stamp) -> Query {
    vec![("description", format!("*{stamp}*"))]
}

pub trait DesignateKind: Kind + Serialize {
    /// The HTTP method that sets some of its fields.
    const UPDATE: reqwest::Method;

    fn standard(&self) -> &Standard;
}

impl<'a, K: DesignateKind> Collection<'a, K> {
    pub fn set_fields_call(self, id: &Id<K>, fields: serde_json::Value) -> Call<'a> {
        self.call_on(K::UPDATE, id, &[]).json(fields)
    }

    /// Waits until the name servers have the object as `shows` sees it.
    pub async fn wait_until_published(self, id: &Id<K>, shows: impl Fn(&K) -> bool) -> Result<K> {
        let (subject, goal) = (id.labelled(), "reach the name servers");
        let judge = |object: K| match &object.standard().status {
            _ if !shows(&object) => Ok(Progress::NotYet("the old value".into())),
            status if *status == ACTIVE => Ok(Progress::Done(object)),
            status if *status == PENDING => Ok(Progress::NotYet(status.to_string())),
            _ => Err(unexpected(&subject, object.standard(), goal)),
        };
        Wait::on(&subject, &self.deadline, || self.get(id)).until_judged(goal, judge).await
    }

    pub async fn wait_until_withdrawn(self, id: &Id<K>) -> Result<()> {
        let (subject, mut rollback) = (id.labelled(), Rollback::watch());
        let check = |object: &K| match object.standard() {
            it if it.is_being_deleted() && it.has_failed() => Err(unexpected(&subject, it, "be deleted")),
            it if rollback.has_happened(it.is_being_deleted()) => {
                Err(Error::failed(format!("Designate accepted the delete of {subject}, but is no longer at it.")))
            }
            it => Ok(it.status.to_string()),
        };
        Wait::on(&subject, &self.deadline, || self.get(id)).until_gone(check).await
    }
}
