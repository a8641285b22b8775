//! What `steady_lb_listener` makes of its counterpart in terraform-provider-openstack.

use super::ListenerModel;
use crate::{
    lifecycle::{
        Migration,
        migration::table::{TENANT, Table, renamed, same},
    },
    resources::shared::octavia::InBalancer,
};

impl Migration for InBalancer<ListenerModel> {
    const TABLE: Table = Table::new(
        &["openstack_lb_listener_v2"],
        &[
            same("protocol name description tags admin_state_up default_pool_id connection_limit allowed_cidrs"),
            same("insert_headers timeout_client_data timeout_member_connect timeout_member_data timeout_tcp_inspect"),
            same("default_tls_container_ref sni_container_refs tls_ciphers tls_versions alpn_protocols"),
            same("client_authentication client_ca_tls_container_ref client_crl_container_ref"),
            same("hsts_max_age hsts_include_subdomains hsts_preload"),
            renamed("loadbalancer_id", "load_balancer_id"),
            renamed("protocol_port", "port"),
            TENANT,
        ],
    );
    const UNORDERED: &'static [&'static str] = &["alpn_protocols"];
    const MUST_BE_EXPLICIT: &'static [&'static str] = &["admin_state_up", "allowed_cidrs", "connection_limit"];
}
