//! What `steady_port_forwarding` makes of its counterpart in terraform-provider-openstack.

use super::{PortForwardingModel, PortForwardingResource};
use crate::{
    engine::Dynamic,
    lifecycle::{
        Migration, State,
        migration::table::{Table, renamed, same, unreported},
    },
};

impl Migration for PortForwardingResource {
    const TABLE: Table = Table::new(
        &["openstack_networking_portforwarding_v2"],
        &[
            same("internal_port description"),
            same("protocol external_port").carried(),
            renamed("floatingip_id", "address_id").carried(),
            renamed("internal_port_id", "port_id").carried(),
            renamed("internal_ip_address", "fixed_ip"),
            unreported("id"),
        ],
    );

    /// The old id is Neutron's own, which cannot be read without the address.
    fn carry_over(_: &Dynamic, State { model, record, .. }: &mut State<PortForwardingModel>) {
        if let Ok(id) = model.id() {
            record.id = id.to_string().into();
        }
    }
}
