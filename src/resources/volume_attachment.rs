//! `steady_volume_attachment`.

use async_trait::async_trait;

use crate::{
    engine::{computed, model, required, rules},
    error::{Error, Result},
    lifecycle::{self, Resource, State, known},
    openstack::{Api, Id, Kind, server::Server, volume::Volume, volume_attachment::VolumeAttachment},
};

model! {
    /// Attaches a volume to a server. It is complete only once Cinder shows the volume in use by that server. Its `id`
    /// is the volume's.
    pub struct VolumeAttachmentModel {
        /// The id of the server.
        server_id: Id<Server> = required().forces_replacement().rule(rules::not_empty()),
        /// The id of the volume.
        volume_id: Id<Volume> = required().forces_replacement().rule(rules::not_empty()),
        /// The device that Nova asked for, such as `/dev/vdb`. The guest may choose another, so mount by label or id.
        device: String = computed(),
    }
}

impl VolumeAttachmentModel {
    fn ends(&self) -> Result<(&Id<Server>, &Id<Volume>)> {
        Ok((known(&self.server_id)?, known(&self.volume_id)?))
    }
}

/// An import records only the volume, which must therefore have one server.
fn only_server(volume: &Volume) -> Result<Option<&Id<Server>>> {
    match volume.attachments.as_slice() {
        [] => Ok(None),
        [only] => Ok(only.server_id.as_ref()),
        _ => Err(Error::invalid(format!(
            "Steady cannot import an attachment of {}, which several servers share.",
            volume.id.labelled()
        ))),
    }
}

pub struct VolumeAttachmentResource;

#[async_trait]
impl Resource for VolumeAttachmentResource {
    const NAME: &'static str = "steady_volume_attachment";
    const STAMPED: bool = false;
    type Model = VolumeAttachmentModel;
    type Object = VolumeAttachment;

    async fn create(api: &Api<'_>, state: &mut State<Self::Model>) -> Result<()> {
        let planned = state.model.clone();
        let (server, volume) = planned.ends()?;
        if let Err(refusal) = lifecycle::create::<Self>(api, state, api.attach_volume_call(server, volume).await?).await
        {
            return Err(api.explain_refusal(server, refusal).await);
        }
        Self::absorb(api, api.wait_until_attached(server, volume).await?, state).await
    }

    /// The natural key is the server together with the volume.
    async fn candidates(api: &Api<'_>, state: &State<Self::Model>) -> Result<Vec<VolumeAttachment>> {
        let (server, volume) = state.model.ends()?;
        Ok(api.find_attachment(server, volume).await?.into_iter().collect())
    }

    async fn find(api: &Api<'_>, id: &Id<VolumeAttachment>, model: &Self::Model) -> Result<Option<VolumeAttachment>> {
        match model.ends() {
            Ok((server, volume)) => api.find_attachment(server, volume).await,
            Err(_just_imported) => Self::find_for_import(api, id).await,
        }
    }

    /// Takes a volume's id, or `server/volume`.
    async fn find_for_import(api: &Api<'_>, text: &str) -> Result<Option<VolumeAttachment>> {
        let (named, volume) = text.split_once('/').map_or((None, text), |(server, volume)| (Some(server), volume));
        let Some(volume) = api.find::<Volume>(&Id::new(volume)).await? else { return Ok(None) };
        let is_meant = only_server(&volume)?.is_some_and(|server| named.is_none_or(|named| named == &**server));
        Ok(is_meant.then(|| volume.into()))
    }

    async fn absorb(_: &Api<'_>, attachment: VolumeAttachment, state: &mut State<Self::Model>) -> Result<()> {
        let (model, volume) = (&mut state.model, attachment.volume);
        if model.server_id.is_null() {
            (model.server_id, model.volume_id) = (only_server(&volume)?.cloned().into(), volume.id().clone().into());
        }
        model.device =
            volume.attachment_to(known(&model.server_id)?).and_then(|attached| attached.device.clone()).into();
        Ok(())
    }

    async fn delete(api: &Api<'_>, _: &Id<VolumeAttachment>, model: &Self::Model) -> Result<()> {
        let (server, volume) = model.ends()?;
        api.detach_volume(server, volume).await
    }
}
