//! What `steady_dns_zone` makes of its counterpart in terraform-provider-openstack.

use super::ZoneResource;
use crate::lifecycle::{
    Migration,
    migration::table::{Table, refused, same, unmanaged},
};

impl Migration for ZoneResource {
    const TABLE: Table = Table::new(
        &["openstack_dns_zone_v2"],
        &[
            same("name email ttl description type masters attributes"),
            same("disable_status_check").carried(),
            unmanaged("project_id").reads("$.project_id"),
            refused("value_specs"),
        ],
    );
}
