//! Refreshes every member.

use std::{collections::HashMap, sync::Mutex};

use super::{
    roster::{Roster, Slot},
    spec::Spec,
    strays,
};
use crate::{
    Locked,
    error::Result,
    lifecycle::{Operation, members},
    openstack::{Id, nova::Server},
    resources::server::ServerResource,
};

pub async fn read(op: &Operation<'_>, spec: &Spec<'_>, roster: &mut Roster) -> Result<()> {
    let ports = op.ports().read_ahead(roster.servers().count());
    let listed = &Mutex::new(tokio::join!(strays::gather(op, spec, roster), ports).0?);
    members::for_each(Vec::from_iter(&mut roster.slots), |slot| read_slot(op, slot, listed)).await?;
    roster.tidy(spec.size());
    roster.pools.refresh(op, spec, roster.servers().collect()).await
}

pub async fn read_slot(op: &Operation<'_>, slot: &mut Slot, listed: &Mutex<HashMap<Id<Server>, Server>>) -> Result<()> {
    for server in &mut slot.servers {
        let found = server.record.id().and_then(|id| listed.locked().remove(&id));
        members::read::<ServerResource>(op, server, found).await?;
    }
    slot.tidy();
    // A killed run has got as far as deleting the predecessor.
    let is_vacant = slot.servers.first().is_some_and(|first| first.record.id.is_null());
    let is_settled = slot.servers.iter().all(|server| server.ledger.entries.is_empty());
    let successor = slot.eligible().next().map(|(place, _)| place);
    if let Some(place) = successor.filter(|_| is_vacant && is_settled) {
        slot.promote(place);
        slot.tidy();
        for member in slot.servers.iter_mut().take(1) {
            members::read::<ServerResource>(op, member, None).await?;
        }
    }
    Ok(())
}
