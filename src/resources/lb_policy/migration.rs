//! What `steady_lb_policy` makes of its counterpart in terraform-provider-openstack.

use super::PolicyModel;
use crate::{
    lifecycle::{
        Migration,
        migration::table::{TENANT, Table, same},
    },
    resources::shared::octavia::InBalancer,
};

impl Migration for InBalancer<PolicyModel> {
    const TABLE: Table = Table::new(
        &["openstack_lb_l7policy_v2"],
        &[
            same("listener_id action position name description admin_state_up"),
            same("redirect_pool_id redirect_url redirect_prefix redirect_http_code"),
            TENANT,
        ],
    );
    const MUST_BE_EXPLICIT: &'static [&'static str] = &["admin_state_up"];
}
