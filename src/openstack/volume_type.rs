//! Cinder's volume types, and the change from one to another.

use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::{
    Api, Collection, Id, Kind, Query,
    volume::{RETYPING, Volume},
};
use crate::{
    error::{Error, ErrorKind, Result},
    wait::{Progress, Wait},
};

#[derive(Clone, Deserialize)]
pub struct VolumeType {
    id: Id<Self>,
    pub name: String,
}

impl Kind for VolumeType {
    const COLLECTION: Collection = Collection {
        noun: "volume type",
        path: "types",
        detailed: false,
        one: "volume_type",
        many: "volume_types",
        ..Volume::COLLECTION
    };

    fn id(&self) -> &Id<Self> {
        &self.id
    }

    fn name(&self) -> Option<&str> {
        Some(&self.name)
    }

    /// Shows an admin the private types too.
    fn name_filter(_: &str) -> Query {
        vec![("is_public", "None".into())]
    }
}

impl Volume {
    /// Cinder takes a type's id or its name, and shows the name.
    pub fn shows_type(&self, name: &str) -> bool {
        self.volume_type.as_deref() == Some(name)
    }
}

impl Api<'_> {
    /// Whether `text` means another type than the volume's. One that has since been renamed or hidden does not.
    pub async fn has_other_type(&self, volume: &Volume, text: &str) -> Result<bool> {
        if volume.shows_type(text) {
            return Ok(false);
        }
        match self.resolve::<VolumeType>(text).await {
            Err(error) if error.kind == ErrorKind::NoSuchName => Ok(false),
            found => Ok(!volume.shows_type(&found?.name)),
        }
    }

    /// Cinder moves the data if the new type needs that. The volume keeps its id.
    pub async fn retype_volume(&self, id: &Id<Volume>, text: &str) -> Result<()> {
        // An earlier run may have left this very change under way.
        let current = self.settled_volume(id).await?;
        if current.as_ref().is_some_and(|volume| volume.shows_type(text)) {
            return Ok(());
        }
        let wanted = self.resolve::<VolumeType>(text).await?;
        if current.is_some_and(|volume| volume.shows_type(&wanted.name)) {
            return Ok(());
        }
        let action = json!({ "os-retype": { "new_type": wanted.id, "migration_policy": "on-demand" } });
        let has_begun = |volume: Volume| volume.status == RETYPING || volume.shows_type(&wanted.name);
        let call = self.volume_write(Method::POST, id, &["action"]).json(action);
        call.done_if(|| async { Ok(self.get(id).await?.is_some_and(has_begun)) }).send().await?;
        Wait::on(id.labelled(), &self.deadline, || self.get(id))
            .until_judged(&format!("get the type {:?}", wanted.name), |volume| match &volume.status {
                status if volume.is_passing() => Ok(Progress::NotYet(status.to_string())),
                _ if volume.shows_type(&wanted.name) => Ok(Progress::Done(())),
                // Cinder shows `retyping` before it answers, and reports a failure only by going back.
                status => Err(Error::failed(format!(
                    "Cinder could not give {} the type {:?}. It is {status}, with the type that it had. Cinder moves \
                     no volume that has snapshots, and some clouds move none that is attached.",
                    id.labelled(),
                    wanted.name
                ))),
            })
            .await
    }
}
