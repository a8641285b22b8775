//! What a server takes from the project's quotas.

use super::{boot_volume, model::ServerModel};
use crate::{lifecycle::Needs, openstack::quota::Quota};

pub fn of(model: &ServerModel) -> Needs {
    let ports = model.networks.as_ref_option().map_or(1, |nics| nics.iter().filter(|nic| nic.port.is_null()).count());
    let mut needs = Needs::one(Quota::SERVERS)
        .and_flavor(model.flavor.clone().as_option())
        .and(Quota::PORTS, ports)
        .and(Quota::ADDRESSES, model.public_address.contains(&true) || model.public_address_id.is_value());
    if let Some(root) = model.boot_volume.as_ref_option().filter(|_| boot_volume::is_own(model)) {
        needs = needs.and_volume(root.size.as_option(), boot_volume::outlives_server(model));
    }
    let own = model.data_volumes().iter().filter(|volume| volume.is_own());
    own.fold(needs, |needs, volume| needs.and_volume(volume.size.as_option(), !volume.goes_with_server()))
}
