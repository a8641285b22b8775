//! The whole state of each member, and how one attribute holds them all.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    model::{MOST_MEMBERS, Member},
    pools::Pools,
};
use crate::{
    engine::{Dynamic, Model, Value},
    error::{Error, Result},
    lifecycle::members,
    openstack::nova::server::{DELETED, ERROR},
    resources::server::{SCHEMA, ServerResource, ServerState, succession},
};

#[derive(Clone, Default)]
pub struct Roster {
    pub slots: Vec<Slot>,
    pub pools: Pools,
}

/// One index of the fleet. The first server is the member. Others are its successor, or what is left of a predecessor.
#[derive(Clone, Default)]
pub struct Slot {
    pub servers: Vec<ServerState>,
}

/// Terraform's time grows with the number of values in a state, and members differ in few. So each is saved as the
/// attributes in which it differs from the one before.
#[derive(Default, Deserialize, Serialize)]
struct Saved {
    slots: Vec<Vec<SavedServer>>,
    #[serde(default)]
    pools: Pools,
}

#[derive(Deserialize, Serialize)]
struct SavedServer {
    key: Uuid,
    differences: BTreeMap<String, Dynamic>,
}

/// Whether the server exists and has not failed.
fn is_sound(server: &ServerState) -> bool {
    server.record.id.is_value() && [ERROR, DELETED].iter().all(|bad| !server.model.status.contains(&bad.to_string()))
}

pub fn is_built(server: &ServerState) -> bool {
    is_sound(server) && !succession::is_building(&server.model)
}

impl Roster {
    pub fn read(text: &Value<String>) -> Result<Self> {
        let saved = text.as_deref_option().and_then(|text| serde_json::from_str::<Saved>(text).ok());
        let saved = saved.filter(|saved| saved.slots.len() <= MOST_MEMBERS).ok_or_else(|| {
            Error::invalid(
                "The fleet's `records` are damaged. Restore a backup of the state, or import the fleet again.",
            )
        })?;
        let mut previous = Dynamic::Map(BTreeMap::new());
        let mut server = |SavedServer { key, differences }| {
            differences.into_iter().for_each(|(name, value)| previous.set(&name, value));
            let mut state = ServerState::from_object(&previous);
            state.ledger.key = key;
            state
        };
        let slots = saved.slots.into_iter().map(|saved| Slot { servers: saved.into_iter().map(&mut server).collect() });
        Ok(Self { slots: slots.collect(), pools: saved.pools })
    }

    pub fn write(&self) -> String {
        let mut previous = Dynamic::Null;
        let mut server = |state: &ServerState| {
            let whole = SCHEMA.conform(state.to_object());
            let differing = SCHEMA.attributes.iter().filter(|each| whole.get(each.name) != previous.get(each.name));
            let differences = differing.map(|each| (each.name.to_owned(), whole.get(each.name).clone())).collect();
            previous = whole;
            SavedServer { key: state.ledger.key, differences }
        };
        let slots = self.slots.iter().map(|slot| slot.servers.iter().map(&mut server).collect()).collect();
        serde_json::to_string(&Saved { slots, pools: self.pools.clone() }).unwrap_or_default()
    }

    pub fn servers(&self) -> impl Iterator<Item = &ServerState> {
        self.slots.iter().flat_map(|slot| &slot.servers)
    }

    pub fn grow_to(&mut self, size: usize) {
        self.slots.resize_with(size.max(self.slots.len()), Slot::default);
    }

    /// Drops the records that hold nothing, and the empty slots beyond `size`.
    pub fn tidy(&mut self, size: usize) {
        self.slots.iter_mut().for_each(Slot::tidy);
        while self.slots.len() > size && self.slots.pop_if(|slot| slot.servers.is_empty()).is_some() {}
    }
}

impl Slot {
    pub fn tidy(&mut self) {
        self.servers.retain_mut(members::holds_anything::<ServerResource>);
    }

    /// The record whose public address the member keeps.
    pub fn address_holder(&self) -> Option<usize> {
        self.servers.iter().position(|server| server.model.public_address_id.is_value())
    }

    /// The record whose data volumes the member keeps.
    pub fn volume_holder(&self) -> Option<usize> {
        self.servers.iter().position(|server| succession::has_volumes(&server.model))
    }

    pub fn with_address(&self) -> Option<&ServerState> {
        self.servers.get(self.address_holder()?)
    }

    pub fn with_volumes(&self) -> Option<&ServerState> {
        self.servers.get(self.volume_holder()?)
    }

    /// The sound servers that have no address or volumes but the member's, with their places.
    pub fn eligible(&self) -> impl Iterator<Item = (usize, &ServerState)> {
        self.servers.iter().enumerate().filter(|(place, server)| {
            is_sound(server)
                && (!server.model.public_address_id.is_value() || self.address_holder() == Some(*place))
                && (self.volume_holder() == Some(*place)
                    || self.with_volumes().is_none_or(|holder| succession::only_adds_to(&holder.model, &server.model)))
        })
    }

    /// Makes the server at `place` the member, and books the address and the data volumes to it. It sends nothing.
    pub fn promote(&mut self, place: usize) {
        if let Some(holder) = self.address_holder()
            && let Ok([from, to]) = self.servers.get_disjoint_mut([holder, place])
        {
            succession::pass_address(from, to);
        }
        if let Some(holder) = self.volume_holder()
            && let Ok([from, to]) = self.servers.get_disjoint_mut([holder, place])
        {
            succession::pass_volumes(from, to);
        }
        self.servers.get_mut(..=place).into_iter().for_each(|ahead| ahead.rotate_right(1));
    }

    /// `name` is for a slot that has no server.
    pub fn member(&self, name: Value<String>) -> Member {
        let public_ip = self.with_address().map_or(Value::Null, |holder| holder.model.public_ip.clone());
        match self.servers.first().filter(|first| first.record.id.is_value()) {
            Some(ServerState { model, record, .. }) => Member {
                id: record.id.clone(),
                name: model.name.clone(),
                private_ip: model.private_ip.clone(),
                public_ip,
                status: model.status.clone(),
            },
            None => Member { name, public_ip, status: DELETED.to_string().into(), ..Member::default() },
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn server() -> impl Strategy<Value = ServerState> {
        let text = || prop::option::of("[ab\"]{0,2}");
        (text(), text(), text(), any::<u128>()).prop_map(|(id, name, user_data, key)| {
            let mut server = ServerState::default();
            (server.record.id, server.model.name, server.model.user_data) = (id.into(), name.into(), user_data.into());
            server.ledger.key = Uuid::from_u128(key);
            server
        })
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_member_survives_the_state(slots in prop::collection::vec(prop::collection::vec(server(), 0..3), 0..5)) {
            let roster = Roster { slots: slots.iter().cloned().map(|servers| Slot { servers }).collect(), ..Roster::default() };
            let read = Roster::read(&roster.write().into()).unwrap();
            prop_assert!(read.slots.into_iter().map(|slot| slot.servers).eq(slots));
        }
    }

    #[test]
    fn write_only_user_data_is_not_saved() {
        let mut server = ServerState::default();
        server.model.user_data_wo = "secret".to_owned().into();
        assert!(
            !Roster { slots: vec![Slot { servers: vec![server] }], ..Roster::default() }.write().contains("secret")
        );
    }
}
