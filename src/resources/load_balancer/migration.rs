//! What `steady_load_balancer` makes of its counterpart in terraform-provider-openstack.

use super::LoadBalancerResource;
use crate::lifecycle::{
    Migration,
    migration::table::{TENANT, Table, renamed, same},
};

impl Migration for LoadBalancerResource {
    const TABLE: Table = Table::new(
        &["openstack_lb_loadbalancer_v2"],
        &[
            same("name description tags admin_state_up flavor_id availability_zone security_group_ids"),
            renamed("vip_subnet_id", "subnet_id"),
            renamed("vip_network_id", "network_id"),
            renamed("vip_port_id", "port_id"),
            renamed("vip_address", "private_ip"),
            renamed("vip_qos_policy_id", "qos_policy_id"),
            renamed("loadbalancer_provider", "provider_name"),
            TENANT,
        ],
    );
    const MUST_BE_EXPLICIT: &'static [&'static str] = &["admin_state_up"];
}
