//! What `steady_address` makes of its counterpart in terraform-provider-openstack.

use super::AddressResource;
use crate::lifecycle::{
    Migration,
    migration::table::{ALL_TAGS, TENANT, Table, refused, renamed, same, unmanaged, unreported},
};

impl Migration for AddressResource {
    const TABLE: Table = Table::new(
        &["openstack_networking_floatingip_v2", "openstack_compute_floatingip_v2"],
        &[
            same("description tags dns_name dns_domain"),
            same("subnet_id").carried(),
            renamed("pool", "network"),
            renamed("address", "ip"),
            same("port_id").reads(r#"join("", compact([$.port_id]))"#),
            same("fixed_ip").reads(r#"join("", compact([$.fixed_ip]))"#),
            unreported("instance_id"),
            ALL_TAGS,
            TENANT,
            unmanaged("subnet_ids"),
            refused("value_specs"),
        ],
    );
}
