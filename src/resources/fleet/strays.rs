//! Finds what a killed update has made. The state knows nothing of it, but its keys name the fleet and the member.

use std::collections::{BTreeMap, HashMap, HashSet};

use uuid::Uuid;

use super::{model::MOST_MEMBERS, roster::Roster, spec::Spec};
use crate::{
    error::Result,
    lifecycle::{Operation, members},
    openstack::{Id, Kind, Query, Served, nova::Server},
    resources::server::{
        ServerResource, ServerState,
        recovery::{self, Remains},
    },
};

/// Adds a record for each to its slot. Gives every server that has the fleet's tag, by id.
pub async fn gather(op: &Operation<'_>, spec: &Spec<'_>, roster: &mut Roster) -> Result<HashMap<Id<Server>, Server>> {
    let members = roster.servers().count();
    let (servers, addresses, volumes) = tokio::try_join!(
        op.servers().list_own(vec![("tags", spec.id.tag())]),
        listed(op, members),
        listed(op, members)
    )?;
    let held = HashSet::<String>::from_iter(roster.servers().flat_map(members::ids::<ServerResource>));
    let known = HashMap::<Uuid, &ServerState>::from_iter(roster.servers().map(|server| (server.ledger.key, server)));
    let mut found = BTreeMap::<Uuid, Vec<Remains>>::new();
    // What a ledger is still in doubt about is left to that.
    let is_open = |key: &Uuid| known.get(key).is_none_or(|server| server.ledger.entries.is_empty());

    for (key, server) in unheld(&servers, &held).filter(|(key, _)| is_open(key)) {
        if spec.id.birth(key).is_some_and(|birth| server.name.ends_with(&format!("-{}", birth.index))) {
            found.entry(key).or_default().push(Remains { server: Some(server.clone()), ..Remains::default() });
        }
    }
    let mut added_in_place = HashMap::new();
    for (key, address) in unheld(&addresses, &held).filter(|(key, _)| is_open(key)) {
        if known.get(&key).is_some_and(|server| recovery::may_own(server, address)) {
            added_in_place.insert(key, address);
        } else if spec.id.birth(key).is_some() {
            Remains::add_address(found.entry(key).or_default(), address);
        }
    }
    // A copy or a restored backup of a volume has its stamp too.
    for (key, volume) in unheld(&volumes, &held).filter(|(key, _)| !known.contains_key(key)) {
        if let Some(birth) = spec.id.birth(key) {
            Remains::add_volume(found.entry(key).or_default(), volume, birth.may_have_made(volume.origin().created_at));
        }
    }

    for server in roster.slots.iter_mut().flat_map(|slot| &mut slot.servers) {
        added_in_place.remove(&server.ledger.key).inspect(|address| recovery::adopt(server, address));
    }
    let found = found.into_iter().flat_map(|(key, all)| all.into_iter().map(move |remains| (key, remains)));
    let found = found.filter_map(|(key, remains)| Some((spec.id.birth(key)?.index, key, remains)));
    let (held, found) = (&held, Vec::from_iter(found.filter(|(index, ..)| *index < MOST_MEMBERS)));
    let recovered = members::for_each(found, |(index, key, remains)| async move {
        Ok((index, recovery::recover(op, key, remains, &spec.model(index), held).await?))
    });
    for (index, server) in recovered.await? {
        roster.grow_to(index + 1);
        roster.slots.get_mut(index).map(|slot| slot.servers.push(server)).unwrap_or_default();
    }
    Ok(servers.into_iter().map(|server| (server.id.clone(), server)).collect())
}

/// What this user cannot list, a fleet cannot have made.
async fn listed<K: Served>(op: &Operation<'_>, members: usize) -> Result<Vec<K>> {
    if !op.has_service(K::LOCATION.service).await? {
        return Ok(Vec::new());
    }
    if let Some(all) = op.of::<K>().read_ahead(members).await {
        return Ok(all);
    }
    match op.of::<K>().list_own(Query::new()).await {
        Err(hidden) if hidden.status() == Some(403) => Ok(Vec::new()),
        listed => listed,
    }
}

/// With the keys of their stamps.
fn unheld<'a, K: Kind>(objects: &'a [K], held: &'a HashSet<String>) -> impl Iterator<Item = (Uuid, &'a K)> {
    let unheld = objects.iter().filter(|object| !held.contains(&object.id().to_string()));
    unheld.filter_map(|object| {
        let stamp = object.stamp().filter(|stamp| stamp.part.is_none() || stamp.marks_companion())?;
        Some((stamp.key, object))
    })
}
