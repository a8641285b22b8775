//! Cinder's volumes.

use std::collections::BTreeMap;

use jiff::Timestamp;
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::{
    Api, Call, Collection, Id, Kind, Origin, Service, holders::held_by, image::Image, kind::utc, server::Server,
    stamp::Stamp, volume_snapshot::Snapshot,
};
use crate::{
    client::Occupancy,
    error::{Error, Result},
    wait::{Progress, Stateful, Status, Wait, unexpected},
};

pub const AVAILABLE: Status = Status::named("available");
pub const IN_USE: Status = Status::named("in-use");
pub const DETACHING: Status = Status::named("detaching");
pub const RETYPING: Status = Status::named("retyping");
const DELETING: Status = Status::named("deleting");
const EXTENDING: Status = Status::named("extending");
const BEING_MADE: [Status; 2] = [Status::named("creating"), Status::named("downloading")];
const OTHERWISE_PASSING: [Status; 7] = [
    Status::named("reserved"),
    Status::named("attaching"),
    DETACHING,
    Status::named("backing-up"),
    Status::named("restoring-backup"),
    RETYPING,
    Status::named("uploading"),
];

/// The metadata key that holds the stamp.
const STAMP_KEY: &str = "steady:stamp";
/// The keys that are not the user's. Cinder shows two of its own once a volume has been attached.
pub const RESERVED_KEYS: [&str; 3] = [STAMP_KEY, "attached_mode", "readonly"];

#[derive(Clone, Deserialize)]
pub struct Volume {
    pub id: Id<Self>,
    pub name: Option<String>,
    pub description: Option<String>,
    pub status: Status,
    /// In GiB.
    pub size: i64,
    pub volume_type: Option<String>,
    pub availability_zone: Option<String>,
    pub snapshot_id: Option<Id<Snapshot>>,
    pub source_volid: Option<Id<Self>>,
    pub attachments: Vec<Attachment>,
    metadata: BTreeMap<String, String>,
    volume_image_metadata: Option<ImageMetadata>,
    #[serde(rename = "os-vol-tenant-attr:tenant_id")]
    project_id: Option<String>,
    #[serde(default, deserialize_with = "utc")]
    created_at: Option<Timestamp>,
}

#[derive(Clone, Deserialize)]
pub struct Attachment {
    pub server_id: Option<Id<Server>>,
    pub device: Option<String>,
}

#[derive(Clone, Deserialize)]
struct ImageMetadata {
    image_id: Option<Id<Image>>,
}

impl Kind for Volume {
    const COLLECTION: Collection = Collection {
        service: Service::Volume,
        noun: "volume",
        path: "volumes",
        detailed: true,
        one: "volume",
        many: "volumes",
        not_found: "itemNotFound",
    };

    fn id(&self) -> &Id<Self> {
        &self.id
    }

    fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    fn origin(&self) -> Origin<'_> {
        let stamp = self.metadata.get(STAMP_KEY).and_then(|words| Stamp::split(words).1);
        Origin { project_id: self.project_id.as_deref(), created_at: self.created_at, stamp }
    }

    fn parent(&self) -> Option<&str> {
        self.attachments.first()?.server_id.as_deref()
    }

    fn is_healthy(&self) -> bool {
        !self.status.to_string().starts_with("error")
    }
}

impl Stateful for Volume {
    fn status(&self) -> &Status {
        &self.status
    }
}

impl Volume {
    pub fn image_id(&self) -> Option<&Id<Image>> {
        self.volume_image_metadata.as_ref()?.image_id.as_ref()
    }

    /// A copy shows the image of its source, not one that it was asked to copy.
    pub fn is_copy(&self) -> bool {
        self.snapshot_id.is_some() || self.source_volid.is_some()
    }

    pub fn attachment_to(&self, server: &Id<Server>) -> Option<&Attachment> {
        self.attachments.iter().find(|attachment| attachment.server_id.as_ref() == Some(server))
    }

    pub fn users_metadata(&self) -> BTreeMap<String, String> {
        self.metadata.clone().into_iter().filter(|(key, _)| !RESERVED_KEYS.contains(&key.as_str())).collect()
    }

    pub(super) fn is_passing(&self) -> bool {
        [&BEING_MADE[..], &OTHERWISE_PASSING, &[DELETING, EXTENDING]].concat().contains(&self.status)
    }
}

pub fn check_growth(held: i64, asked: i64) -> Result<()> {
    if asked < held {
        return Err(Error::invalid(format!(
            "The volume has {held} GiB, and a volume cannot shrink to {asked}. Set `size` to {held} or more."
        )));
    }
    Ok(())
}

impl Api<'_> {
    pub fn create_volume_call(&self, mut fields: serde_json::Value, stamp: &Stamp) -> Call<'_> {
        fields["metadata"][STAMP_KEY] = Stamp::join("", Some(stamp)).into();
        let copies_image = !fields["imageRef"].is_null();
        let call = self.create_call::<Volume>(fields);
        // The image of a server that boots from a volume only points to a snapshot. Older versions copy its 0 bytes.
        if copies_image { call.volume_version("3.46") } else { call }
    }

    pub async fn wait_until_available(&self, id: &Id<Volume>) -> Result<Volume> {
        Wait::on(id.labelled(), &self.deadline, || self.get(id))
            .just_created()
            .through(&BEING_MADE)
            .until(&[AVAILABLE])
            .await
    }

    /// The stamp stays.
    pub async fn label_volume(
        &self,
        volume: &Volume,
        name: &str,
        description: &str,
        metadata: &BTreeMap<String, String>,
    ) -> Result<()> {
        let shows = |volume: &Volume| {
            volume.name.as_deref().unwrap_or_default() == name
                && volume.description.as_deref().unwrap_or_default() == description
                && volume.users_metadata() == *metadata
        };
        if !shows(volume) {
            let metadata: BTreeMap<_, _> = metadata.iter().chain(volume.metadata.get_key_value(STAMP_KEY)).collect();
            self.update(&volume.id, json!({ "name": name, "description": description, "metadata": metadata }), shows)
                .await?;
        }
        Ok(())
    }

    /// Gives the volume once it is at work on nothing, or `None` if it is gone.
    pub(super) async fn settled_volume(&self, id: &Id<Volume>) -> Result<Option<Volume>> {
        Wait::on(id.labelled(), &self.deadline, || async { self.get(id).await.map(Some) })
            .until_judged("finish its task", |seen| {
                Ok(match seen {
                    Some(volume) if volume.is_passing() => Progress::NotYet(volume.status.to_string()),
                    seen => Progress::Done(seen),
                })
            })
            .await
    }

    pub async fn grow_volume(&self, id: &Id<Volume>, size: i64) -> Result<()> {
        let call = self.volume_write(Method::POST, id, &["action"]).json(json!({ "os-extend": { "new_size": size } }));
        let is_growing = |volume: Volume| volume.size >= size || volume.status == EXTENDING;
        // The first version that grows an attached volume.
        let call = call.volume_version("3.42");
        call.done_if(|| async { Ok(self.get(id).await?.is_some_and(is_growing)) }).send().await?;
        let goal = format!("grow to {size} GiB");
        Wait::on(id.labelled(), &self.deadline, || self.get(id))
            .until_judged(&goal, |volume| match &volume.status {
                _ if !volume.is_healthy() => Err(unexpected(&id.labelled(), &volume, &goal)),
                _ if volume.size >= size && !volume.is_passing() => Ok(Progress::Done(())),
                status => Ok(Progress::NotYet(format!("{status} with {} GiB", volume.size))),
            })
            .await
    }

    pub async fn delete_volume(&self, id: &Id<Volume>) -> Result<()> {
        let is_going = || async { Ok(self.get(id).await?.is_none_or(|volume| volume.status == DELETING)) };
        match self.send_delete::<Volume>(self.volume_write(Method::DELETE, id, &[]).done_if(is_going)).await {
            Err(refusal) if refusal.status() == Some(400) => {
                return Err(held_by(refusal, self.afterwards().volume_holders(id).await));
            }
            sent => sent?,
        }
        let poll = || async {
            match self.get(id).await? {
                Some(volume) if volume.status == Status::named("error_deleting") => Err(Error::failed(format!(
                    "Cinder could not delete {}: its status is error_deleting.",
                    id.labelled()
                ))),
                seen => Ok(seen),
            }
        };
        Wait::on(id.labelled(), &self.deadline, poll).until_gone(|volume| volume.status.to_string()).await
    }

    async fn volume_holders(&self, id: &Id<Volume>) -> Result<Vec<String>> {
        let servers = self.existing(id).await?.attachments.into_iter().filter_map(|attachment| attachment.server_id);
        let snapshots: Vec<Snapshot> = self.list(vec![("volume_id", id.to_string())]).await?;
        let snapshots = snapshots.iter().filter(|snapshot| snapshot.volume_id == *id);
        Ok(servers.map(|server| server.labelled()).chain(snapshots.map(|snapshot| snapshot.id().labelled())).collect())
    }

    /// Cinder refuses a volume in a passing status with a plain 400.
    pub(super) fn volume_write<'a>(&'a self, method: Method, id: &'a Id<Volume>, beneath: &[&str]) -> Call<'a> {
        self.call_on(method, id, beneath).busy_if(400, move || async move {
            Ok(if self.get(id).await?.is_some_and(|volume| volume.is_passing()) {
                Occupancy::Busy
            } else {
                Occupancy::Idle
            })
        })
    }
}
