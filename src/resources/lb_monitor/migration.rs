//! What `steady_lb_monitor` makes of its counterpart in terraform-provider-openstack.

use super::MonitorModel;
use crate::{
    lifecycle::{
        Migration,
        migration::table::{TENANT, Table, same},
    },
    resources::shared::octavia::InBalancer,
};

impl Migration for InBalancer<MonitorModel> {
    const TABLE: Table = Table::new(
        &["openstack_lb_monitor_v2"],
        &[
            same("pool_id type delay timeout max_retries max_retries_down name admin_state_up"),
            same("url_path http_method expected_codes http_version domain_name"),
            TENANT,
        ],
    );
    const MUST_BE_EXPLICIT: &'static [&'static str] = &["admin_state_up"];
}
