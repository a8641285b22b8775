//! What `steady_volume_attachment` makes of its counterpart in terraform-provider-openstack.

use super::{VolumeAttachmentModel, VolumeAttachmentResource};
use crate::{
    engine::{Dynamic, Field},
    lifecycle::{
        Migration, State,
        migration::table::{Table, attribute, dropped, renamed, same},
    },
};

impl Migration for VolumeAttachmentResource {
    const TABLE: Table = Table::new(
        &["openstack_compute_volume_attach_v2"],
        &[
            same("volume_id tag").carried(),
            renamed("instance_id", "server_id").carried(),
            attribute("id", r#"join("/", [$.server_id, $.volume_id])"#),
            // Nova's libvirt driver ignores the device that is asked for.
            dropped("device").reads("$.device"),
            dropped("multiattach vendor_options"),
        ],
    );

    /// The old id is `server/attachment`.
    fn carry_over(saved: &Dynamic, State { record, .. }: &mut State<VolumeAttachmentModel>) {
        record.id = Field::read_value(saved.get("volume_id")).or(record.id.take());
    }
}
