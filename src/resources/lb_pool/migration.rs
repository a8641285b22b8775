//! What `steady_lb_pool` makes of its counterpart in terraform-provider-openstack.

use super::PoolModel;
use crate::{
    lifecycle::{
        Migration,
        migration::table::{TENANT, Table, merged, renamed, same},
    },
    resources::shared::octavia::InBalancer,
};

impl Migration for InBalancer<PoolModel> {
    const TABLE: Table = Table::new(
        &["openstack_lb_pool_v2"],
        &[
            same("protocol name description tags admin_state_up"),
            same("listener_id").carried(),
            same("tls_enabled tls_container_ref ca_tls_container_ref crl_container_ref"),
            same("tls_ciphers tls_versions alpn_protocols"),
            renamed("loadbalancer_id", "load_balancer_id"),
            renamed("lb_method", "algorithm"),
            merged("persistence", &[renamed("type", "session_persistence"), same("cookie_name")]),
            TENANT,
        ],
    );
    const UNORDERED: &'static [&'static str] = &["alpn_protocols"];
    const MUST_BE_EXPLICIT: &'static [&'static str] = &["admin_state_up", "algorithm", "session_persistence"];
}
