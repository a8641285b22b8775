//! A volume's attachment to a server. Nova makes it, and Cinder shows it once it is complete.

use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::{server::Server, servers::Servers};
use crate::{
    error::{Error, Result},
    openstack::{
        call::Call,
        cinder::volume::{DETACHING, IN_USE, Volume},
        collection::{Collection, without_nulls},
        kind::{Id, Kind, Location, Origin},
        microversion::Microversion,
    },
    wait::{Progress, Rollback, Wait, unexpected},
};

/// It goes by its volume's id, as it does in Nova.
#[derive(Clone, Deserialize)]
#[serde(from = "Volume")]
pub struct VolumeAttachment {
    id: Id<Self>,
    pub volume: Volume,
}

impl From<Volume> for VolumeAttachment {
    fn from(volume: Volume) -> Self {
        Self { id: Id::new(volume.id.to_string()), volume }
    }
}

impl Kind for VolumeAttachment {
    const LOCATION: Location = Location { noun: "volume attachment", ..Volume::LOCATION };

    fn id_in_reply(body: &serde_json::Value) -> Option<&str> {
        body["volumeAttachment"]["volumeId"].as_str()
    }

    fn id(&self) -> &Id<Self> {
        &self.id
    }

    fn name(&self) -> Option<&str> {
        None
    }

    fn is_gone(&self) -> bool {
        self.volume.attachments.is_empty()
    }

    /// The volume's time and stamp say nothing about the attachment.
    fn origin(&self) -> Origin<'_> {
        Origin { project_id: self.volume.origin().project_id, ..Origin::default() }
    }
}

#[derive(Clone, Copy)]
pub struct Attachments<'a> {
    pub(in crate::openstack) servers: Servers<'a>,
    pub(in crate::openstack) volumes: Collection<'a, Volume>,
}

impl<'a> Attachments<'a> {
    /// The finder. An attachment that Nova has begun counts.
    pub async fn find(self, server: &Id<Server>, volume: &Id<Volume>) -> Result<Option<VolumeAttachment>> {
        let Some(volume) = self.volumes.find(volume).await? else { return Ok(None) };
        let exists = volume.attachment_to(server).is_some()
            || self
                .servers
                .get(server)
                .await?
                .is_some_and(|server| server.volumes.iter().any(|each| each.id == volume.id));
        Ok(exists.then(|| volume.into()))
    }

    /// Waits for a volume that is being made, grown or detached, which Nova would refuse with a plain 400.
    pub async fn attach_call(
        self,
        server: &'a Id<Server>,
        volume: &Id<Volume>,
        mut options: serde_json::Value,
    ) -> Result<Call<'a>> {
        self.volumes.when_idle(volume).await?;
        let call = self.servers.when_free(Method::POST, server, &["os-volume_attachments"]);
        options["volumeId"] = json!(volume);
        Ok(call.json(json!({ "volumeAttachment": without_nulls(options) })))
    }

    /// Returns once Nova has accepted it.
    pub async fn attach(
        self,
        server: &'a Id<Server>,
        volume: &'a Id<Volume>,
        options: serde_json::Value,
    ) -> Result<()> {
        let call = self.attach_call(server, volume, options).await?;
        call.done_if(|| async { Ok(self.find(server, volume).await?.is_some()) }).send().await
    }

    /// Only Nova shows it. `None` too where that is too old to.
    pub async fn tag(self, server: &Id<Server>, volume: &Id<Volume>) -> Result<Option<String>> {
        if self.servers.microversion().await? < Microversion::ATTACHMENT_TAGS_SHOWN {
            return Ok(None);
        }
        let reply = self.servers.call_on(Method::GET, server, &["os-volume_attachments", volume]).reply().await?;
        Ok(reply.json::<serde_json::Value>()?["volumeAttachment"]["tag"].as_str().map(Into::into))
    }

    pub async fn wait_until_attached(self, server: &Id<Server>, volume: &Id<Volume>) -> Result<VolumeAttachment> {
        let (subject, goal) = (volume.labelled(), format!("be attached to {}", server.labelled()));
        let mut rollback = Rollback::watch();
        let poll = || async { self.find(server, volume).await.map(Some) };
        Wait::on(&subject, &self.servers.deadline, poll)
            .until_judged(&goal, |seen| {
                let Some(attachment) = seen else {
                    // Nova drops an attachment that fails, and reports it only as an event.
                    let gave_up =
                        format!("Nova could not attach {subject}. `openstack server event list {server}` may say why.");
                    return if rollback.has_happened(false) {
                        Err(Error::failed(gave_up))
                    } else {
                        Ok(Progress::NotYet("not attached".into()))
                    };
                };
                rollback.has_happened(true);
                match &attachment.volume {
                    volume if !volume.is_healthy() => Err(unexpected(&subject, volume, &goal)),
                    volume if volume.status == IN_USE && volume.attachment_to(server).is_some() => {
                        Ok(Progress::Done(attachment))
                    }
                    volume => Ok(Progress::NotYet(volume.status.to_string())),
                }
            })
            .await
    }

    pub async fn detach(self, server: &Id<Server>, volume: &Id<Volume>) -> Result<()> {
        self.volumes.when_idle(volume).await?;
        // A soft-deleted server keeps its volumes, and takes no more requests.
        if self.servers.get(server).await?.is_none() || self.find(server, volume).await?.is_none() {
            return Ok(());
        }
        let (attached, asked_at) = (|| self.find(server, volume), self.servers.now());
        let is_going =
            || async { Ok(attached().await?.is_none_or(|attachment| attachment.volume.status == DETACHING)) };
        let call = self.servers.when_free(Method::DELETE, server, &["os-volume_attachments", volume]).done_if(is_going);
        if let Err(refusal) = self.servers.send_delete(call).await {
            return Err(self.servers.explain_refusal(server, refusal).await);
        }
        let gave_up = |volume: &Volume| {
            Error::failed(format!(
                "Nova could not detach {}, which is {} again. The guest may be using it: unmount it, or stop the \
                 server. `openstack server event list {server}` may say more.",
                volume.id.labelled(),
                volume.status
            ))
        };
        // Cinder lets go a moment before Nova does, and a volume that others share stays in use throughout.
        let tells_nothing = |volume: &Volume| volume.attachment_to(server).is_none() || volume.attachments.len() > 1;
        let poll = || async {
            match attached().await? {
                Some(VolumeAttachment { volume, .. })
                    if !volume.is_busy()
                        && tells_nothing(&volume)
                        && self.servers.has_failed(server, "detach_volume", asked_at).await? =>
                {
                    Err(gave_up(&volume))
                }
                seen => Ok(seen),
            }
        };
        let mut rollback = Rollback::watch();
        let check = |VolumeAttachment { volume, .. }: &VolumeAttachment| match rollback
            .has_happened(volume.is_busy() || tells_nothing(volume))
        {
            true => Err(gave_up(volume)),
            false => Ok(volume.status.to_string()),
        };
        Wait::on(format!("the attachment of {}", volume.labelled()), &self.servers.deadline, poll)
            .until_gone(check)
            .await
    }
}
