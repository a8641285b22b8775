//! What `steady_server_group` makes of its counterpart in terraform-provider-openstack.

use super::ServerGroupResource;
use crate::lifecycle::{
    Migration,
    migration::{
        draft::{Draft, Outcome},
        table::{Table, merged, refused, rewritten, same, unreported},
    },
};

impl Migration for ServerGroupResource {
    const TABLE: Table = Table::new(
        &["openstack_compute_servergroup_v2"],
        &[
            same("name"),
            rewritten("policies", "policy", "`policy`, its only element").reads("tolist([$.policy])"),
            merged("rules", &[same("max_server_per_host")]),
            unreported("members"),
            refused("value_specs"),
        ],
    )
    .rewriting(rewrite);
}

fn rewrite(draft: &mut Draft) -> Outcome {
    draft.set("policies", "policy", draft.given.get("policies").only());
    Ok(())
}
