//! What `steady_volume_attachment` makes of the state of terraform-provider-openstack.

use super::{VolumeAttachmentModel, VolumeAttachmentResource};
use crate::{
    engine::{Dynamic, Field},
    lifecycle::{Migration, State, migration::text},
};

impl Migration for VolumeAttachmentResource {
    const SOURCES: &'static [&'static str] = &["openstack_compute_volume_attach_v2"];

    /// The old id is `server/attachment`.
    fn carry_over(saved: &Dynamic, State { model, record, .. }: &mut State<VolumeAttachmentModel>) {
        model.server_id = Field::read_value(saved.get("instance_id"));
        model.volume_id = Field::read_value(saved.get("volume_id"));
        model.tag = text(saved, "tag").map(str::to_owned).into();
        record.id = Field::read_value(saved.get("volume_id")).or(record.id.take());
    }
}
