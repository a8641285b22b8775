//! What `steady_address` makes of its counterpart in terraform-provider-openstack.

use super::{AddressModel, AddressResource};
use crate::{
    engine::Change,
    lifecycle::{
        Migration, State,
        migration::{
            draft::{Draft, Outcome},
            table::{ALL_TAGS, TENANT, Table, Unset, refused, renamed, same, unmanaged, unreported},
        },
    },
    resources::shared::target::{ARGUMENTS, Target},
};

impl Migration for AddressResource {
    const TABLE: Table = Table::new(
        &["openstack_networking_floatingip_v2", "openstack_compute_floatingip_v2"],
        &[
            same("description tags dns_name dns_domain"),
            same("subnet_id").carried(),
            renamed("pool", "network").unset(Unset::Nothing),
            renamed("address", "ip"),
            same("port_id").carried(),
            same("fixed_ip"),
            unreported("instance_id"),
            ALL_TAGS,
            TENANT,
            unmanaged("subnet_ids"),
            refused("value_specs"),
        ],
    )
    .rewriting(rewrite);

    /// The old state has the port also where an association attaches the address.
    fn is_respelled(name: &str, _: &AddressModel, change: &Change<State<AddressModel>>) -> bool {
        ARGUMENTS.contains(&name) && !Target::of(&change.config.model).is_named()
    }
}

/// Steady reports where an address leads only if its own block says so.
fn rewrite(draft: &mut Draft) -> Outcome {
    if draft.get("port_id").is_null() {
        draft.read_as("port_id", None);
        draft.read_as("fixed_ip", None);
    }
    Ok(())
}
