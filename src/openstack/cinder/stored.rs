//! What volumes and snapshots have in common: a stamp in their metadata, and the waits for their making and deletion.

use std::collections::BTreeMap;

use reqwest::Method;
use serde_json::json;

use crate::{
    client::Occupancy,
    error::{Error, Result},
    openstack::{
        call::Call,
        collection::{Collection, without_nulls},
        kind::{Id, Kind},
        stamp,
    },
    wait::{Progress, Rollback, Stateful, Status, Wait},
};

const AVAILABLE: Status = Status::named("available");
const ERROR_DELETING: Status = Status::named("error_deleting");
pub(super) const DELETING: Status = Status::named("deleting");
pub(super) const BEING_MADE: [Status; 2] = [Status::named("creating"), Status::named("downloading")];

/// The metadata key that holds the stamp.
pub(super) const STAMP_KEY: &str = "steady:stamp";

/// Cinder shows these among the metadata once a volume has been attached, but keeps them apart.
pub(super) const CINDERS_KEYS: [&str; 2] = ["attached_mode", "readonly"];

/// Whether a key is not the user's.
pub fn is_reserved_key(key: &str) -> bool {
    key == STAMP_KEY || CINDERS_KEYS.contains(&key) || stamp::is_steady_label(key)
}

/// The stamp is one key's value. Each label that comes and goes is a key of its own.
pub(super) fn steady_labels(metadata: &BTreeMap<String, String>) -> Vec<String> {
    let stamp = metadata.get(STAMP_KEY).into_iter().flat_map(|labels| stamp::split(labels).1);
    stamp.chain(metadata.keys().filter(|key| stamp::is_steady_label(key)).cloned()).collect()
}

pub trait Stored: Kind + Stateful {
    /// Whether an update of the object takes `metadata`.
    const UPDATES_METADATA: bool;

    fn stored_metadata(&self) -> BTreeMap<String, String>;

    fn users_metadata(&self) -> BTreeMap<String, String> {
        self.stored_metadata().into_iter().filter(|(key, _)| !is_reserved_key(key)).collect()
    }
}

impl<'a, K: Stored> Collection<'a, K> {
    /// `labels` are the stamp's, and perhaps the mark of an unfinished create.
    pub fn stamped_create_call(self, mut fields: serde_json::Value, mut labels: Vec<String>) -> Call<'a> {
        if let Some(mark) = labels.pop_if(|label| label == stamp::UNFINISHED) {
            fields["metadata"][mark] = "true".into();
        }
        fields["metadata"][STAMP_KEY] = stamp::join("", &labels).into();
        let copies_image = !fields["imageRef"].is_null();
        let call = self.create_call(without_nulls(fields));
        // The image of a server that boots from a volume only points to a snapshot. Older versions copy its 0 bytes.
        if copies_image { call.volume_version("3.46") } else { call }
    }

    pub async fn unfinished(self) -> Result<Vec<K>> {
        self.list_own(vec![("metadata", json!({ stamp::UNFINISHED: "true" }).to_string())]).await
    }

    pub async fn wait_until_available(self, id: &Id<K>) -> Result<K> {
        Wait::on(id.labelled(), &self.deadline, || self.get(id))
            .just_created()
            .through(&BEING_MADE)
            .until(&[AVAILABLE])
            .await
    }

    /// Gives the object once it is at work on nothing, or `None` if it is gone.
    pub async fn when_idle(self, id: &Id<K>) -> Result<Option<K>> {
        Wait::on(id.labelled(), &self.deadline, || async { self.get(id).await.map(Some) })
            .until_judged("finish its task", |seen| {
                Ok(match seen {
                    Some(object) if object.is_busy() => Progress::NotYet(object.status().to_string()),
                    seen => Progress::Done(seen),
                })
            })
            .await
    }

    /// Sets `wanted` and deletes `dropped`. Every other key stays, since a storage driver may keep its own there.
    pub async fn edit_metadata(self, object: K, wanted: &BTreeMap<String, String>, dropped: &[&String]) -> Result<K> {
        let shows = |object: &K| {
            let held = object.users_metadata();
            wanted.iter().all(|(key, value)| held.get(key) == Some(value))
                && dropped.iter().all(|key| !held.contains_key(*key))
        };
        if shows(&object) {
            return Ok(object);
        }
        // A key with a slash in it cannot be deleted by itself, so all are sent.
        let mut all = object.stored_metadata();
        all.retain(|key, _| !dropped.contains(&key));
        all.extend(wanted.clone());
        let (id, fields) = (object.id(), json!({ "metadata": all }));
        let call = match K::UPDATES_METADATA {
            true => self.update_call(id, fields),
            false => self.call_on(Method::PUT, id, &["metadata"]).json(fields),
        };
        self.change(id, call, shows).await
    }

    /// Adds one of Steady's labels, or takes it off.
    pub async fn set_metadata_label(self, id: &Id<K>, label: &str, is_wanted: bool) -> Result<()> {
        let call = match is_wanted {
            true => self.call_on(Method::POST, id, &["metadata"]).json(json!({ "metadata": { label: "true" } })),
            false => self.call_on(Method::DELETE, id, &["metadata", label]),
        };
        self.write_label(id, call, label, is_wanted).await
    }

    pub async fn delete_and_wait(self, id: &Id<K>) -> Result<()> {
        self.send_delete(self.deleting(id, self.when_free(Method::DELETE, id, &[]))).await?;
        let mut rollback = Rollback::watch();
        let check = |object: &K| {
            let status = object.status();
            if *status == ERROR_DELETING || rollback.has_happened(object.is_busy()) {
                return Err(Error::failed(format!(
                    "Cinder accepted the delete of {}, but could not carry it out: its status is {status}. \
                     The storage may have a volume or a snapshot that depends on it.",
                    id.labelled()
                )));
            }
            Ok(status.to_string())
        };
        Wait::on(id.labelled(), &self.deadline, || self.get(id)).until_gone(check).await
    }

    /// Cinder refuses a volume in a passing status with a plain 400.
    pub(super) fn when_free(self, method: Method, id: &'a Id<K>, beneath: &[&str]) -> Call<'a> {
        self.call_on(method, id, beneath).busy_if(400, move || async move {
            Ok(if self.get(id).await?.is_some_and(|object| object.is_busy()) {
                Occupancy::Busy
            } else {
                Occupancy::Idle
            })
        })
    }
}
