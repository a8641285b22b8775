//! What `steady_security_group_rule` makes of its counterpart in terraform-provider-openstack.

use super::SecurityGroupRuleResource;
use crate::lifecycle::{
    Migration,
    migration::{
        draft::{Draft, Outcome},
        table::{TENANT, Table, Unset, refused, same},
    },
};

impl Migration for SecurityGroupRuleResource {
    const TABLE: Table = Table::new(
        &["openstack_networking_secgroup_rule_v2"],
        &[
            same("security_group_id direction protocol port_range_min port_range_max"),
            same("remote_ip_prefix remote_group_id description"),
            same("ethertype").unset(Unset::Nothing),
            TENANT,
            refused("remote_address_group_id"),
        ],
    )
    .rewriting(rewrite);
}

/// Steady too takes a port of 0 as left out, except in ICMP.
fn rewrite(draft: &mut Draft) -> Outcome {
    if matches!(draft.given.get("protocol").value().as_text(), Some("tcp" | "udp")) {
        for name in ["port_range_min", "port_range_max"] {
            draft.set(name, name, draft.given.get(name));
        }
    }
    Ok(())
}
