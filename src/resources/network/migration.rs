//! What `steady_network` makes of its counterpart in terraform-provider-openstack.

use super::NetworkModel;
use crate::{
    lifecycle::{
        Migration,
        migration::table::{ALL_TAGS, TENANT, Table, refused, same, unmanaged},
    },
    resources::shared::neutron::Neutron,
};

impl Migration for Neutron<NetworkModel> {
    const TABLE: Table = Table::new(
        &["openstack_networking_network_v2"],
        &[
            same("name description tags admin_state_up mtu port_security_enabled dns_domain availability_zone_hints"),
            ALL_TAGS,
            TENANT,
            unmanaged("segments qos_policy_id"),
            refused("value_specs shared external transparent_vlan"),
        ],
    );
    const MUST_BE_EXPLICIT: &'static [&'static str] = &["admin_state_up"];
}
