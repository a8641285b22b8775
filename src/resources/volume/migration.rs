//! What `steady_volume` makes of its counterpart in terraform-provider-openstack.

use super::VolumeResource;
use crate::lifecycle::{
    Migration,
    migration::table::{Table, dropped, refused, renamed, same, unreported},
};

impl Migration for VolumeResource {
    const TABLE: Table = Table::new(
        &["openstack_blockstorage_volume_v3", "openstack_blockstorage_volume_v2", "openstack_blockstorage_volume_v1"],
        &[
            same("size name description metadata volume_type availability_zone snapshot_id multiattach"),
            renamed("image_id", "image").reads("$.image_id"),
            renamed("source_vol_id", "source_volume_id"),
            unreported("attachment"),
            dropped("enable_online_resize volume_retype_policy"),
            refused("backup_id consistency_group_id source_replica scheduler_hints"),
        ],
    );
}
