//! What `steady_volume` makes of the state of terraform-provider-openstack.

use super::VolumeResource;
use crate::{
    engine::Dynamic,
    lifecycle::{Migration, migration::set_among},
};

impl Migration for VolumeResource {
    const SOURCES: &'static [&'static str] =
        &["openstack_blockstorage_volume_v3", "openstack_blockstorage_volume_v2", "openstack_blockstorage_volume_v1"];

    fn inexpressible(saved: &Dynamic) -> Vec<String> {
        set_among(saved, &["backup_id", "consistency_group_id", "source_replica", "scheduler_hints"])
    }
}
