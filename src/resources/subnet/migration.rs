//! What `steady_subnet` makes of its counterpart in terraform-provider-openstack.

use super::SubnetModel;
use crate::{
    lifecycle::{
        Migration,
        migration::table::{ALL_TAGS, TENANT, Table, refused, repeated, same, unmanaged},
    },
    resources::shared::neutron::Neutron,
};

impl Migration for Neutron<SubnetModel> {
    const TABLE: Table = Table::new(
        &["openstack_networking_subnet_v2"],
        &[
            same("network_id cidr name description tags ip_version gateway_ip no_gateway enable_dhcp dns_nameservers"),
            same("ipv6_address_mode ipv6_ra_mode"),
            repeated("allocation_pool allocation_pools", "allocation_pools", &[same("start end")]),
            repeated("host_routes", "host_routes", &[same("destination_cidr next_hop")]),
            ALL_TAGS,
            TENANT,
            unmanaged("prefix_length"),
            refused("value_specs subnetpool_id segment_id service_types dns_publish_fixed_ip"),
        ],
    )
    .shared_with(&[["openstack_networking_subnet_route_v2", "subnet_id", "host_routes"]]);
    const UNORDERED: &'static [&'static str] = &["allocation_pools", "host_routes"];
    const MUST_BE_EXPLICIT: &'static [&'static str] = &["host_routes", "dns_nameservers", "no_gateway", "enable_dhcp"];
}
