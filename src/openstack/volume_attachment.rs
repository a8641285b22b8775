//! A volume's attachment to a server. Nova makes it, and Cinder shows it once it is complete.

use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::{
    Api, Call, Collection, Id, Kind, Origin,
    server::Server,
    volume::{DETACHING, IN_USE, Volume},
};
use crate::{
    error::{Error, Result},
    wait::{Progress, Wait, unexpected},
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
    const COLLECTION: Collection = Collection { noun: "volume attachment", ..Volume::COLLECTION };

    fn id_in_reply(body: &serde_json::Value) -> Option<&str> {
        body["volumeAttachment"]["volumeId"].as_str()
    }

    fn id(&self) -> &Id<Self> {
        &self.id
    }

    fn name(&self) -> Option<&str> {
        None
    }

    /// The volume's time and stamp say nothing about the attachment.
    fn origin(&self) -> Origin<'_> {
        Origin { project_id: self.volume.origin().project_id, ..Origin::default() }
    }
}

impl Api<'_> {
    /// The finder. An attachment that Nova has begun counts.
    pub async fn find_attachment(&self, server: &Id<Server>, volume: &Id<Volume>) -> Result<Option<VolumeAttachment>> {
        let Some(volume) = self.find(volume).await? else { return Ok(None) };
        let exists = volume.attachment_to(server).is_some()
            || self.get(server).await?.is_some_and(|server| server.volumes.iter().any(|each| each.id == volume.id));
        Ok(exists.then(|| volume.into()))
    }

    /// Waits for a volume that is being made, grown or detached, which Nova would refuse with a plain 400.
    pub async fn attach_volume_call<'a>(&'a self, server: &'a Id<Server>, volume: &Id<Volume>) -> Result<Call<'a>> {
        self.settled_volume(volume).await?;
        let call = self.server_write(Method::POST, server, &["os-volume_attachments"]);
        Ok(call.json(json!({ "volumeAttachment": { "volumeId": volume } })))
    }

    pub async fn wait_until_attached(&self, server: &Id<Server>, volume: &Id<Volume>) -> Result<VolumeAttachment> {
        let (subject, goal) = (volume.labelled(), format!("be attached to {}", server.labelled()));
        let mut had_begun = false;
        let poll = || async { self.find_attachment(server, volume).await.map(Some) };
        Wait::on(&subject, &self.deadline, poll)
            .until_judged(&goal, |seen| {
                let Some(attachment) = seen else {
                    // Nova drops an attachment that fails, and reports it only as an event.
                    let gave_up =
                        format!("Nova could not attach {subject}. `openstack server event list {server}` may say why.");
                    return if had_begun {
                        Err(Error::failed(gave_up))
                    } else {
                        Ok(Progress::NotYet("not attached".into()))
                    };
                };
                had_begun = true;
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

    pub async fn detach_volume(&self, server: &Id<Server>, volume: &Id<Volume>) -> Result<()> {
        self.settled_volume(volume).await?;
        // A soft-deleted server keeps its volumes, and takes no more requests.
        if self.get(server).await?.is_none() || self.find_attachment(server, volume).await?.is_none() {
            return Ok(());
        }
        let attached = || self.find_attachment(server, volume);
        let is_going =
            || async { Ok(attached().await?.is_none_or(|attachment| attachment.volume.status == DETACHING)) };
        let call = self.server_write(Method::DELETE, server, &["os-volume_attachments", volume]).done_if(is_going);
        if let Err(refusal) = self.send_delete::<Server>(call).await {
            return Err(self.explain_refusal(server, refusal).await);
        }
        Wait::on(format!("the attachment of {}", volume.labelled()), &self.deadline, attached)
            .until_gone(|attachment| attachment.volume.status.to_string())
            .await
    }
}
