//! What `steady_router` makes of its counterpart in terraform-provider-openstack.

use super::RouterModel;
use crate::{
    lifecycle::{
        Migration,
        migration::table::{ALL_TAGS, TENANT, Table, dropped, refused, renamed, repeated, same, unmanaged},
    },
    resources::shared::neutron::Neutron,
};

impl Migration for Neutron<RouterModel> {
    const TABLE: Table = Table::new(
        &["openstack_networking_router_v2"],
        &[
            same("name description tags admin_state_up enable_snat availability_zone_hints"),
            renamed("external_network_id external_gateway", "external_network").reads("$.external_network_id"),
            repeated(
                "external_fixed_ip",
                "external_fixed_ips",
                &[same("subnet_id"), same("ip_address").reads("$.external_ips[#]")],
            )
            .reads("$.external_ips"),
            ALL_TAGS,
            dropped("vendor_options"),
            TENANT,
            unmanaged("distributed external_subnet_ids"),
            refused("value_specs external_qos_policy_id"),
        ],
    );
    const MUST_BE_EXPLICIT: &'static [&'static str] = &["external_network", "admin_state_up"];
}
