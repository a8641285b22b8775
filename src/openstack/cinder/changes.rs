//! Writes to volumes, and the waits that follow them.

use std::collections::BTreeMap;

use reqwest::Method;
use serde_json::json;

use super::{
    volume::{AVAILABLE, BEING_MADE, DELETING, EXTENDING, RETYPING, STAMP_KEY, Volume},
    volume_type::VolumeType,
};
use crate::{
    client::Occupancy,
    error::{Error, Result},
    openstack::{
        call::Call,
        collection::{Collection, without_nulls},
        kind::{Id, Kind},
        stamp::{self, Stamp},
    },
    wait::{Progress, Rollback, Wait, unexpected},
};

impl<'a> Collection<'a, Volume> {
    /// `words` are the stamp's, and perhaps the mark of an unfinished create.
    pub fn stamped_create_call(self, mut fields: serde_json::Value, mut words: Vec<String>) -> Call<'a> {
        if let Some(mark) = words.pop_if(|word| word == stamp::UNFINISHED) {
            fields["metadata"][mark] = "true".into();
        }
        fields["metadata"][STAMP_KEY] = stamp::join("", &words).into();
        let copies_image = !fields["imageRef"].is_null();
        let call = self.create_call(without_nulls(fields));
        // The image of a server that boots from a volume only points to a snapshot. Older versions copy its 0 bytes.
        if copies_image { call.volume_version("3.46") } else { call }
    }

    pub async fn unfinished(self) -> Result<Vec<Volume>> {
        self.list_own(vec![("metadata", json!({ stamp::UNFINISHED: "true" }).to_string())]).await
    }

    pub async fn wait_until_available(self, id: &Id<Volume>) -> Result<Volume> {
        Wait::on(id.labelled(), &self.deadline, || self.get(id))
            .just_created()
            .through(&BEING_MADE)
            .until(&[AVAILABLE])
            .await
    }

    /// Gives the volume once it is at work on nothing, or `None` if it is gone.
    pub async fn when_idle(self, id: &Id<Volume>) -> Result<Option<Volume>> {
        Wait::on(id.labelled(), &self.deadline, || async { self.get(id).await.map(Some) })
            .until_judged("finish its task", |seen| {
                Ok(match seen {
                    Some(volume) if volume.is_busy() => Progress::NotYet(volume.status.to_string()),
                    seen => Progress::Done(seen),
                })
            })
            .await
    }

    /// Sets `wanted` and deletes `dropped`. Every other key stays, since a storage driver may keep its own there.
    pub async fn edit_metadata(
        self,
        volume: Volume,
        wanted: &BTreeMap<String, String>,
        dropped: &[&String],
    ) -> Result<Volume> {
        let shows = |volume: &Volume| {
            let held = volume.users_metadata();
            wanted.iter().all(|(key, value)| held.get(key) == Some(value))
                && dropped.iter().all(|key| !held.contains_key(*key))
        };
        if shows(&volume) {
            return Ok(volume);
        }
        // A key with a slash in it cannot be deleted by itself, so all are sent.
        let mut all = volume.stored_metadata();
        all.retain(|key, _| !dropped.contains(&key));
        all.extend(wanted.clone());
        self.update(&volume.id, json!({ "metadata": all }), shows).await
    }

    /// Adds one of Steady's words, or takes it off.
    pub async fn set_mark(self, id: &Id<Volume>, word: &str, is_wanted: bool) -> Result<()> {
        let call = match is_wanted {
            true => self.call_on(Method::POST, id, &["metadata"]).json(json!({ "metadata": { word: "true" } })),
            false => self.call_on(Method::DELETE, id, &["metadata", word]),
        };
        match self.write(id, call, |volume| volume.own_words().iter().any(|own| own == word) == is_wanted).await {
            Err(missing) if missing.code() == Some(Volume::LOCATION.not_found) => Ok(()),
            written => written,
        }
    }

    pub async fn restamp(self, id: &Id<Volume>, new: &Stamp) -> Result<()> {
        let metadata = json!({ "metadata": { STAMP_KEY: stamp::join("", &new.words()) } });
        let call = self.call_on(Method::POST, id, &["metadata"]).json(metadata);
        match self.write(id, call, |volume| volume.stamp().as_ref() == Some(new)).await {
            Err(missing) if missing.code() == Some(Volume::LOCATION.not_found) => Ok(()),
            written => written,
        }
    }

    pub async fn grow(self, id: &Id<Volume>, size: i64) -> Result<Volume> {
        let call = self.when_free(Method::POST, id, &["action"]).json(json!({ "os-extend": { "new_size": size } }));
        // The first version that grows an attached volume.
        self.write(id, call.volume_version("3.42"), |volume| volume.size >= size || volume.status == EXTENDING).await?;
        let (goal, mut rollback) = (format!("grow to {size} GiB"), Rollback::watch());
        Wait::on(id.labelled(), &self.deadline, || self.get(id))
            .until_judged(&goal, |volume| match &volume.status {
                _ if volume.size >= size && volume.is_healthy() && !volume.is_busy() => Ok(Progress::Done(volume)),
                _ if !volume.is_healthy() || rollback.has_happened(volume.is_busy()) => {
                    Err(unexpected(&id.labelled(), &volume, &goal))
                }
                status => Ok(Progress::NotYet(format!("{status} with {} GiB", volume.size))),
            })
            .await
    }

    /// Cinder moves the data if the new type needs that. The volume keeps its id.
    pub async fn retype(self, id: &Id<Volume>, wanted: &VolumeType) -> Result<Volume> {
        // An earlier run may have left this very change under way.
        if let Some(done) = self.when_idle(id).await?.filter(|volume| volume.shows_type(&wanted.name)) {
            return Ok(done);
        }
        let action = json!({ "os-retype": { "new_type": wanted.id, "migration_policy": "on-demand" } });
        let call = self.when_free(Method::POST, id, &["action"]).json(action);
        self.write(id, call, |volume| volume.status == RETYPING || volume.shows_type(&wanted.name)).await?;
        let mut rollback = Rollback::watch();
        Wait::on(id.labelled(), &self.deadline, || self.get(id))
            .until_judged(&format!("get the type {:?}", wanted.name), |volume| match &volume.status {
                _ if volume.shows_type(&wanted.name) && !volume.is_busy() => Ok(Progress::Done(volume)),
                status if rollback.has_happened(volume.is_busy()) => Err(Error::failed(format!(
                    "Cinder could not give {} the type {:?}. It is {status}, with the type that it had. Cinder moves \
                     no volume that has snapshots, and some clouds move none that is attached.",
                    id.labelled(),
                    wanted.name
                ))),
                status => Ok(Progress::NotYet(status.to_string())),
            })
            .await
    }

    pub async fn delete_and_wait(self, id: &Id<Volume>) -> Result<()> {
        let is_going = || async { Ok(self.get(id).await?.is_none_or(|volume| volume.status == DELETING)) };
        self.send_delete(self.when_free(Method::DELETE, id, &[]).done_if(is_going)).await?;
        let mut rollback = Rollback::watch();
        let check = |volume: &Volume| {
            let status = volume.status.to_string();
            if status == "error_deleting" || rollback.has_happened(volume.is_busy()) {
                return Err(Error::failed(format!(
                    "Cinder accepted the delete of {}, but could not carry it out: its status is {status}. \
                     The storage may have a clone or snapshot that depends on it.",
                    id.labelled()
                )));
            }
            Ok(status)
        };
        Wait::on(id.labelled(), &self.deadline, || self.get(id)).until_gone(check).await
    }

    /// Cinder refuses a volume in a passing status with a plain 400.
    fn when_free(self, method: Method, id: &'a Id<Volume>, beneath: &[&str]) -> Call<'a> {
        self.call_on(method, id, beneath).busy_if(400, move || async move {
            Ok(if self.get(id).await?.is_some_and(|volume| volume.is_busy()) {
                Occupancy::Busy
            } else {
                Occupancy::Idle
            })
        })
    }
}
