//! `steady_volume_attachment`.

mod migration;

use async_trait::async_trait;
use serde_json::json;

use crate::{
    engine::{
        Change, computed, model, optional, required,
        rules::{self, Rule},
    },
    error::{Error, Result},
    lifecycle::{self, Filter, Operation, PlannedAction, Recognition, Resource, State, known, require_for_replacement},
    openstack::{
        Id, Kind,
        cinder::Volume,
        nova::{Server, VolumeAttachment},
        stamp::Stamp,
    },
};

model! {
    /// Attaches a volume to a server. It is complete only once Cinder shows the volume in use by that server. Its `id`
    /// is the volume's. A volume whose type allows multi-attach can have one for each of several servers.
    pub struct VolumeAttachmentModel {
        /// The id of the server. A change detaches the volume and attaches it to the other server.
        server_id: Id<Server> = required().rule(rules::not_empty()),
        /// The id of the volume.
        volume_id: Id<Volume> = required().forces_replacement().rule(rules::not_empty()),
        /// A label by which the guest finds the disk in its metadata.
        tag: String = optional()
            .forces_replacement()
            .rule(rules::characters(1..=60))
            .rule(Rule::text("have no `,` or `/`", |tag| !tag.contains([',', '/']))),
        /// The device that Nova asked for, such as `/dev/vdb`. The guest may choose another, so mount by label or id.
        device: String = computed().follows(&["server_id"]),
    }
}

impl VolumeAttachmentModel {
    fn ends(&self) -> Result<(&Id<Server>, &Id<Volume>)> {
        Ok((known(&self.server_id)?, known(&self.volume_id)?))
    }

    fn options(&self) -> serde_json::Value {
        json!({ "tag": self.tag.as_ref_option() })
    }
}

fn only_server(volume: &Volume) -> Result<Option<Id<Server>>> {
    match volume.attachments.as_slice() {
        [] => Ok(None),
        [only] => Ok(only.server_id.as_ref().map(Id::new)),
        _ => Err(Error::invalid(format!(
            "Several servers share {}. Import one attachment as `SERVER/VOLUME`.",
            volume.id.labelled()
        ))),
    }
}

pub struct VolumeAttachmentResource;

#[async_trait]
impl Resource for VolumeAttachmentResource {
    const NAME: &'static str = "steady_volume_attachment";
    const RECOGNITION: Recognition = Recognition::NaturalKey;
    type Model = VolumeAttachmentModel;
    type Object = VolumeAttachment;

    fn filters() -> Vec<Filter<VolumeAttachment>> {
        vec![
            Filter::new("server_id", "The id of the server.", |each: &VolumeAttachment| {
                each.volume.parent().map(str::to_owned)
            }),
            Filter::new("volume_id", "The id of the volume.", |each| Some(each.volume.id.clone())),
        ]
    }

    /// A server that this plan replaces must lose the volume before it is deleted, which only a replacement does.
    async fn plan(op: &Operation<'_>, change: &mut Change<State<Self::Model>>) -> Result<()> {
        if let Some(prior) =
            change.prior.as_ref().filter(|prior| prior.model.server_id != change.planned.model.server_id)
            && op.run.has_refreshed(&Self::key_in_run(known(&prior.record.id)?))
            && op.run.planned_action(known(&prior.model.server_id)?).await == Some(PlannedAction::Goes)
        {
            change.replacing.insert("server_id");
        }
        Ok(())
    }

    async fn check(op: &Operation<'_>, change: &Change<State<Self::Model>>) -> Result<()> {
        require_for_replacement(op, change, "volume_id", &change.planned.model.volume_id).await.map(drop)
    }

    async fn update(
        op: &Operation<'_>,
        mut attachment: VolumeAttachment,
        planned: &Self::Model,
        state: &mut State<Self::Model>,
    ) -> Result<()> {
        let ((server, volume), attachments) = (planned.ends()?, op.attachments());
        if planned.server_id != state.model.server_id {
            op.servers().existing(server).await.map_err(|error| error.at("server_id"))?;
            attachments.detach(known(&state.model.server_id)?, volume).await?;
            attachments.attach(server, volume, planned.options()).await?;
            state.model.server_id = planned.server_id.clone();
            attachment = attachments.wait_until_attached(server, volume).await?;
        }
        Self::update_model(op, attachment, state).await
    }

    async fn create(op: &Operation<'_>, state: &mut State<Self::Model>) -> Result<()> {
        let planned = state.model.clone();
        let (server, volume) = planned.ends()?;
        // Cinder attaches a shared volume to one server at a time.
        let _turn = op.deadline.bound(op.run.turn(volume)).await?;
        let call = op.attachments().attach_call(server, volume, planned.options()).await?;
        let created = lifecycle::create::<Self>(op, state, call).await;
        match created {
            Err(refusal)
                if state.record.id.is_null()
                    && refusal.status() == Some(400)
                    && matches!(op.attachments().find(server, volume).await, Ok(Some(_))) =>
            {
                Err(refusal.note(format!(
                    "The volume is attached to that server already. Import the attachment as `{server}/{volume}`."
                )))
            }
            Err(refusal) => Err(op.servers().explain_refusal(server, refusal).await),
            Ok(_) => Self::update_model(op, op.attachments().wait_until_attached(server, volume).await?, state).await,
        }
    }

    /// Only the volume is waited for here, since the wait for the attachment needs the server too.
    async fn wait_until_found(op: &Operation<'_>, id: &Id<VolumeAttachment>) -> Result<VolumeAttachment> {
        op.volumes().wait_until_found(&Id::new(&**id)).await.map(Into::into)
    }

    async fn candidates(op: &Operation<'_>, _: &Stamp, model: &Self::Model) -> Result<Vec<VolumeAttachment>> {
        let (server, volume) = model.ends()?;
        Ok(op.attachments().find(server, volume).await?.into_iter().collect())
    }

    async fn find(
        op: &Operation<'_>,
        _: &Id<VolumeAttachment>,
        model: &Self::Model,
    ) -> Result<Option<VolumeAttachment>> {
        let (server, volume) = model.ends()?;
        op.attachments().find(server, volume).await
    }

    /// Takes a volume's id, or `server/volume`.
    async fn find_for_import(
        op: &Operation<'_>,
        text: &str,
        model: &mut Self::Model,
    ) -> Result<Option<VolumeAttachment>> {
        let (named, volume) = text.split_once('/').map_or((None, text), |(server, volume)| (Some(server), volume));
        let Some(volume) = op.volumes().find(&Id::new(volume)).await? else { return Ok(None) };
        let server = named.map_or_else(|| only_server(&volume), |named| Ok(Some(Id::new(named))))?;
        let Some(server) = server.filter(|server| volume.attachment_to(server).is_some()) else { return Ok(None) };
        model.tag = op.attachments().tag(&server, &volume.id).await?.into();
        (model.server_id, model.volume_id) = (server.into(), volume.id.clone().into());
        Ok(Some(volume.into()))
    }

    /// A server's own volume comes with its server, and an id alone cannot say which of several servers is meant.
    async fn is_importable(op: &Operation<'_>, attachment: &VolumeAttachment) -> Result<bool> {
        let Ok(Some(server)) = only_server(&attachment.volume) else { return Ok(false) };
        if attachment.volume.stamp().is_some_and(|stamp| stamp.marks_companion()) {
            return Ok(false);
        }
        let is_first_disk =
            attachment.volume.attachments.iter().any(|each| each.device.iter().any(|device| device.ends_with("da")));
        Ok(!is_first_disk || op.servers().find(&server).await?.is_some_and(|server| server.image_id().is_some()))
    }

    async fn update_model(
        op: &Operation<'_>,
        attachment: VolumeAttachment,
        state: &mut State<Self::Model>,
    ) -> Result<()> {
        let (model, volume) = (&mut state.model, attachment.volume);
        if model.server_id.is_null() {
            (model.server_id, model.volume_id) = (only_server(&volume)?.into(), volume.id().clone().into());
            model.tag = op.attachments().tag(known(&model.server_id)?, &volume.id).await?.into();
        }
        model.device =
            volume.attachment_to(known(&model.server_id)?).and_then(|attached| attached.device.clone()).into();
        Ok(())
    }

    async fn delete(op: &Operation<'_>, _: &Id<VolumeAttachment>, model: &Self::Model) -> Result<()> {
        let (server, volume) = model.ends()?;
        op.attachments().detach(server, volume).await
    }
}
