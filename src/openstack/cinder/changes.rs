//! Writes to volumes, and the waits that follow them.

use reqwest::Method;
use serde_json::json;

use super::{
    stored::STAMP_KEY,
    volume::{EXTENDING, RETYPING, Volume},
    volume_type::VolumeType,
};
use crate::{
    error::{Error, Result},
    openstack::{
        collection::Collection,
        kind::{Id, Kind},
        stamp::{self, Stamp},
    },
    wait::{Progress, Rollback, Wait, unexpected},
};

impl Collection<'_, Volume> {
    pub async fn restamp(self, id: &Id<Volume>, new: &Stamp) -> Result<()> {
        let metadata = json!({ "metadata": { STAMP_KEY: stamp::join("", &new.labels()) } });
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
}
