//! What `steady_address_association` makes of its counterpart in terraform-provider-openstack.

use super::{AddressAssociationModel, AddressAssociationResource};
use crate::{
    engine::Dynamic,
    lifecycle::{
        Migration, State,
        migration::{
            table::{Table, dropped, renamed, same},
            text,
        },
    },
};

impl Migration for AddressAssociationResource {
    const TABLE: Table = Table::new(
        &["openstack_networking_floatingip_associate_v2", "openstack_compute_floatingip_associate_v2"],
        &[
            renamed("floating_ip", "address").carried(),
            renamed("instance_id", "server_id").carried(),
            same("port_id").carried(),
            same("fixed_ip"),
            dropped("wait_until_associated"),
        ],
    );

    /// The id of the older type is `IP/server/fixed IP`.
    fn carry_over(saved: &Dynamic, State { record, .. }: &mut State<AddressAssociationModel>) {
        record.id = text(saved, "id").and_then(|id| id.split('/').next()).map(str::to_owned).into();
    }
}
