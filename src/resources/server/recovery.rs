//! Makes a record of what a killed run built for a fleet, from what the cloud shows of it.

use std::collections::HashSet;

use uuid::Uuid;

use super::{
    boot_volume,
    data_volumes::{self, Disk},
    interfaces,
    model::{AttachedVolume, BootVolume, DataVolume, ServerModel, ServerState},
    read,
};
use crate::{
    engine::Value,
    error::Result,
    lifecycle::Operation,
    openstack::{Kind, cinder::Volume, neutron::Address, nova::Server},
    resources::shared::public_address,
};

/// The objects of one create. Each duplicate among them begins another.
#[derive(Default)]
pub struct Remains {
    pub server: Option<Server>,
    pub address: Option<Address>,
    pub volumes: Vec<Volume>,
}

fn entry(object: &impl Kind) -> String {
    object.stamp().and_then(|stamp| stamp.part).unwrap_or_default()
}

impl Remains {
    fn first_with_room(all: &mut Vec<Self>, has_room: impl Fn(&Self) -> bool) -> Option<&mut Self> {
        if !all.iter().any(&has_room) {
            all.push(Self::default());
        }
        all.iter_mut().find(|each| has_room(each))
    }

    pub fn add_address(all: &mut Vec<Self>, address: &Address) {
        if let Some(remains) = Self::first_with_room(all, |each| each.address.is_none()) {
            remains.address = Some(address.clone());
        }
    }

    /// Passes over one that another server has, and a loose one that is a copy or not from the create's time.
    pub fn add_volume(all: &mut Vec<Self>, volume: &Volume, is_in_time: bool) {
        let remains = match volume.parent().filter(|holder| !holder.is_empty()) {
            Some(holder) => all.iter_mut().find(|each| each.server.iter().any(|server| server.id.is(holder))),
            None if !is_in_time || (volume.is_copy() && entry(volume) != boot_volume::ENTRY) => None,
            None => Self::first_with_room(all, |each| {
                each.volumes.iter().all(|other| entry(other) != entry(volume))
                    && each
                        .server
                        .iter()
                        .all(|server| server.deletes(&volume.id).is_some() || server.volumes.is_empty())
            }),
        };
        remains.into_iter().for_each(|remains| remains.volumes.push(volume.clone()));
    }
}

/// Whether a killed update may have reserved this address, which has the server's key, for it.
pub fn may_own(state: &ServerState, address: &Address) -> bool {
    let ports = interfaces::port_ids(&state.model);
    state.record.id.is_value()
        && state.model.public_address_id.is_null()
        && address.port_id.as_ref().is_none_or(|port| ports.contains(port))
}

pub fn adopt(state: &mut ServerState, address: &Address) {
    public_address::hold(Some(address), &mut state.model);
}

/// `known` has the fleet's last arguments. `held` are the ids that other records have, and keep.
pub async fn recover(
    op: &Operation<'_>,
    key: Uuid,
    Remains { server, address, mut volumes }: Remains,
    known: &ServerModel,
    held: &HashSet<String>,
) -> Result<ServerState> {
    let mut state = ServerState::default();
    if let Some(server) = &server {
        state.record.id = server.id.to_string().into();
        read::update_model(op, server, &mut state).await?;
    }
    let (model, has_run) = (&mut state.model, server.as_ref().is_some_and(|server| server.launched_at.is_some()));
    if model
        .public_address_id
        .iter()
        .all(|id| held.contains(&id.to_string()) || address.iter().all(|own| own.id() != id))
    {
        public_address::hold(address.as_ref(), model);
        model.public_address = false.into();
    }

    // Only a server that boots from a volume has one, and that may not show it yet.
    let root = volumes.iter().position(|volume| entry(volume) == boot_volume::ENTRY).map(|at| volumes.remove(at));
    if let Some(root) = root.filter(|root| !model.boot_volume_id.contains(&root.id)) {
        let is_deleted = known.boot_volume.iter().all(|known| !known.delete_on_termination.contains(&false));
        let wish =
            BootVolume { size: root.size.into(), delete_on_termination: is_deleted.into(), ..BootVolume::default() };
        (model.boot_volume, model.boot_volume_id) = (wish.into(), root.id.into());
    }

    volumes.sort_by_key(|volume| (entry(volume).len(), entry(volume)));
    let disk = |(place, volume): (usize, Volume)| {
        // Nothing tells whether a volume that the last arguments lack may be deleted.
        let wish = known.data_volumes().get(place).filter(|wish| wish.size.contains(&volume.size)).cloned();
        let wish = wish.unwrap_or(DataVolume {
            size: volume.size.into(),
            delete_on_termination: if has_run { false.into() } else { Value::Null },
            ..DataVolume::default()
        });
        let device = server.as_ref().and_then(|server| volume.device_on(&server.id)).into();
        Disk { wish, held: AttachedVolume { entry: entry(&volume).into(), id: volume.id.into(), device } }
    };
    let disks = volumes.into_iter().filter(|volume| data_volumes::is_entry(&entry(volume)));
    model.volumes = Value::Null;
    Disk::store(disks.enumerate().map(disk).collect(), model);
    state.ledger.key = key;
    Ok(state)
}
