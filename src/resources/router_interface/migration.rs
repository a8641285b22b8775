//! What `steady_router_interface` makes of its counterpart in terraform-provider-openstack.

use super::RouterInterfaceResource;
use crate::lifecycle::{
    Migration,
    migration::table::{Table, dropped, same},
};

impl Migration for RouterInterfaceResource {
    const TABLE: Table = Table::new(
        &["openstack_networking_router_interface_v2"],
        &[same("router_id subnet_id port_id"), dropped("force_destroy")],
    );
}
