//! What `steady_dns_record_set` makes of its counterpart in terraform-provider-openstack.

use super::RecordSetResource;
use crate::lifecycle::{
    Migration,
    migration::table::{Table, refused, same, unmanaged},
};

impl Migration for RecordSetResource {
    const TABLE: Table = Table::new(
        &["openstack_dns_recordset_v2"],
        &[
            same("zone_id name type ttl description"),
            // The records keep their spelling, so that the first plan shows no change to them.
            same("records disable_status_check").carried(),
            unmanaged("project_id").reads("$.project_id"),
            refused("value_specs"),
        ],
    );
    /// That provider keeps a TTL that is left out, and Steady hands it back to the zone.
    const MUST_BE_EXPLICIT: &'static [&'static str] = &["ttl"];
}
