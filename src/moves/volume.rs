//! Volumes and their attachments.

use super::set_among;
use crate::{
    engine::{Dynamic, Field},
    lifecycle::{Counterpart, State},
    resources::{
        volume::VolumeResource,
        volume_attachment::{VolumeAttachmentModel, VolumeAttachmentResource},
    },
};

impl Counterpart for VolumeResource {
    const SOURCES: &'static [&'static str] =
        &["openstack_blockstorage_volume_v3", "openstack_blockstorage_volume_v2", "openstack_blockstorage_volume_v1"];

    fn inexpressible(saved: &Dynamic) -> Vec<String> {
        set_among(saved, &["backup_id", "consistency_group_id", "source_replica", "multiattach", "scheduler_hints"])
    }
}

impl Counterpart for VolumeAttachmentResource {
    const SOURCES: &'static [&'static str] = &["openstack_compute_volume_attach_v2"];

    fn inexpressible(saved: &Dynamic) -> Vec<String> {
        set_among(saved, &["tag"])
    }

    /// The old id is `server/attachment`.
    fn carry_over(saved: &Dynamic, State { model, record }: &mut State<VolumeAttachmentModel>) {
        model.server_id = Field::read_value(saved.get("instance_id"));
        model.volume_id = Field::read_value(saved.get("volume_id"));
        record.id = Field::read_value(saved.get("volume_id")).or(record.id.take());
    }
}
