//! Makes a fleet of servers that exist, for an import, the data source and the list.

use std::collections::{BTreeMap, BTreeSet};

use uuid::Uuid;

use super::{
    key::FleetId,
    model::{FleetState, MOST_MEMBERS, SHARED},
    roster::{Roster, Slot},
};
use crate::{
    engine::{Dynamic, Model},
    error::{Error, ErrorKind, Result},
    lifecycle::{Operation, members},
    openstack::{Id, Kind, nova::Server},
    resources::server::{ServerResource, ServerState},
};

pub struct Found {
    pub id: FleetId,
    pub name: String,
    pub servers: BTreeMap<usize, Server>,
}

/// The fleet's name and the index in a member's name.
pub fn split_name(name: &str) -> Option<(&str, usize)> {
    let (fleet, digits) = name.rsplit_once('-')?;
    Some((fleet, digits.parse().ok().filter(|index: &usize| *index < MOST_MEMBERS && index.to_string() == digits)?))
}

pub fn fleet_of(server: &Server) -> Option<FleetId> {
    server.tags.iter().find_map(|tag| FleetId::from_tag(tag))
}

/// `text` is a fleet's id or name, or its servers' ids in order.
pub async fn find(op: &Operation<'_>, text: &str) -> Result<Found> {
    let Ok(ids) = text.split(',').map(|id| id.trim().parse()).collect::<Result<Vec<Uuid>, _>>() else {
        return by_name(op, text, None).await.and_then(without_gaps);
    };
    if let [id] = ids[..] {
        let tagged = op.servers().list_own(vec![("tags", FleetId(id).tag())]).await?;
        let mut own = tagged.iter().filter(|server| fleet_of(server) == Some(FleetId(id)));
        if let Some((name, _)) = own.find_map(|server| split_name(&server.name)) {
            return by_name(op, name, Some(FleetId(id))).await;
        }
    }
    if BTreeSet::from_iter(&ids).len() < ids.len() || ids.len() > MOST_MEMBERS {
        return Err(Error::invalid(format!("Give each server once, and at most {MOST_MEMBERS}.")));
    }
    let servers = members::for_each(ids, |id| async move {
        let server = op.servers().find(&Id::new(id.to_string())).await?;
        server.ok_or_else(|| Error::new(ErrorKind::NoSuchName, format!("There is no fleet or server {id}.")))
    });
    let servers = servers.await?;
    let name = servers.first().map(|first| split_name(&first.name).map_or(&*first.name, |(name, _)| name).to_owned());
    // They may be a part of another fleet, whose other members must not count as this one's.
    Ok(Found { id: FleetId(Uuid::new_v4()), name: name.unwrap_or_default(), servers: (0..).zip(servers).collect() })
}

/// A fleet would fill each gap with a new server, and at the same size delete as many from the end.
fn without_gaps(found: Found) -> Result<Found> {
    let gap = (0..found.servers.len()).find(|index| !found.servers.contains_key(index));
    let Some(gap) = gap.filter(|_| found.servers.values().all(|server| fleet_of(server).is_none())) else {
        return Ok(found);
    };
    let ids = Vec::from_iter(found.servers.values().map(|server| server.id.to_string())).join(",");
    Err(Error::invalid(format!(
        "A fleet's members count from 0 with no gaps, and no server is named \"{}-{gap}\". Import by the servers' ids \
         instead, and the first apply renames them:\n\n  {ids}",
        found.name
    )))
}

/// With an `id`, the servers of other fleets are passed over.
pub async fn by_name(op: &Operation<'_>, name: &str, id: Option<FleetId>) -> Result<Found> {
    let (listed, ()) =
        tokio::try_join!(op.servers().list_own(Server::name_filter(name)), op.servers().require_all_cells())?;
    let mut servers = BTreeMap::new();
    for server in listed.into_iter().filter(|server| id.zip(fleet_of(server)).is_none_or(|(id, own)| id == own)) {
        let Some((_, index)) = split_name(&server.name).filter(|(fleet, _)| *fleet == name) else { continue };
        if let Some(namesake) = servers.insert(index, server) {
            return Err(Error::invalid(format!(
                "More than one server is named {:?}. Import by the servers' ids instead, in order and with commas between.",
                namesake.name
            )));
        }
    }
    if servers.is_empty() {
        let message = format!("No server is named \"{name}-0\", \"{name}-1\" and so on, in this project and region.");
        return Err(Error::new(ErrorKind::NoSuchName, message));
    }
    let tagged = BTreeSet::from_iter(servers.values().filter_map(fleet_of).map(|id| id.0));
    let id = tagged.first().filter(|_| tagged.len() == 1).copied().unwrap_or_else(Uuid::new_v4);
    Ok(Found { id: FleetId(id), name: name.to_owned(), servers })
}

/// The arguments, which are the first member's, and the roster. Only an import writes: it takes marks off.
pub async fn describe(op: &Operation<'_>, found: Found, is_import: bool) -> Result<(Dynamic, Roster)> {
    let read = members::for_each(Vec::from_iter(found.servers), |(index, server)| async move {
        let mut state = match is_import {
            true => members::import::<ServerResource>(op, server.clone()).await?,
            false => members::look_up::<ServerResource>(op, server.clone()).await?,
        };
        state.ledger.key = server.stamp().map(|stamp| stamp.key).unwrap_or_default();
        Ok((index, state))
    });
    let mut roster = Roster::default();
    for (index, state) in read.await? {
        roster.grow_to(index);
        roster.slots.push(Slot { servers: vec![state] });
    }

    let first = roster.servers().next().cloned().unwrap_or_default();
    let mut fleet = FleetState { record: first.record.clone(), ..FleetState::default() };
    (fleet.record.id, fleet.model.name) = (found.id.0.to_string().into(), found.name.into());
    fleet.model.size = (roster.slots.len() as i64).into();
    fleet.model.availability_zones = zones(&roster).into();
    let (mut arguments, first) = (fleet.to_object(), first.to_object());
    for (name, _) in SHARED {
        // Left out, what the cloud chose for each member stays.
        let is_clouds_choice =
            name == "availability_zone" || (name == "config_drive" && *first.get(name) == false.into());
        arguments.set(name, if is_clouds_choice { Dynamic::Null } else { first.get(name).clone() });
    }
    Ok((arguments, roster))
}

/// The zones that the members take in turn, if they do.
fn zones(roster: &Roster) -> Option<Vec<String>> {
    let zone = |slot: &Slot| {
        slot.servers.first().and_then(|ServerState { model, .. }| model.availability_zone.clone().as_option())
    };
    let zones = roster.slots.iter().map(zone).collect::<Option<Vec<_>>>()?;
    let round = Vec::from_iter(zones.iter().take(BTreeSet::from_iter(&zones).len()).cloned());
    (round.len() > 1 && round.iter().cycle().zip(&zones).all(|(due, zone)| due == zone)).then_some(round)
}
