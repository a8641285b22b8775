//! What `steady_address` makes of its counterpart in terraform-provider-openstack.

use super::AddressResource;
use crate::lifecycle::{
    Migration,
    migration::{
        draft::{Draft, Outcome},
        table::{ALL_TAGS, TENANT, Table, Unset, refused, renamed, same, unmanaged, unreported},
    },
};

impl Migration for AddressResource {
    const TABLE: Table = Table::new(
        &["openstack_networking_floatingip_v2", "openstack_compute_floatingip_v2"],
        &[
            same("description tags dns_name dns_domain"),
            same("subnet_id").carried(),
            renamed("pool", "network").unset(Unset::Nothing),
            renamed("address", "ip"),
            same("port_id fixed_ip"),
            unreported("instance_id"),
            ALL_TAGS,
            TENANT,
            unmanaged("subnet_ids"),
            refused("value_specs"),
        ],
    )
    .rewriting(rewrite);
}

/// Steady reports where an address leads only if its own block says so.
fn rewrite(draft: &mut Draft) -> Outcome {
    if draft.get("port_id").is_null() {
        draft.read_as("port_id", None);
        draft.read_as("fixed_ip", None);
    }
    Ok(())
}
