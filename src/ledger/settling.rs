//! Finds out what unanswered create requests have made: adopts the first, and reports or deletes its twins.

use std::time::Duration;

use super::{
    book::Ledger,
    entry::{Candidate, Entry, Object, Proof},
    tracked::{Slot, Tracked},
};
use crate::{error::Result, openstack::Services, wait::Looks};

/// Between the two looks that it takes to give an object up.
const SECOND_LOOK: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
pub enum Twins {
    /// A refresh never deletes.
    Report,
    Delete,
}

impl Ledger {
    /// Waits until no request of this entry can still make a twin, and drops the entry.
    pub async fn close(
        &mut self,
        cloud: &Services<'_>,
        name: &str,
        kind: &dyn Tracked,
        slot: &mut dyn Slot,
    ) -> Result<()> {
        let looks = Looks::start();
        while let Some(until) = self.entries.get(name).and_then(Entry::running_until) {
            looks.pause_for_request(&cloud.deadline, until).await?;
            self.settle(cloud, name, kind, slot, Twins::Delete).await?;
        }
        self.entries.remove(name);
        self.unused.remove(name);
        Ok(())
    }

    /// Settles one entry, if there is one. Gives the ids of objects that may be twins, though nothing proves it.
    pub async fn settle(
        &mut self,
        cloud: &Services<'_>,
        name: &str,
        kind: &dyn Tracked,
        slot: &mut dyn Slot,
        twins: Twins,
    ) -> Result<Vec<String>> {
        let Some(mut before) = self.entries.get(name).cloned() else { return Ok(Vec::new()) };
        match slot.id() {
            None if before.object != Object::Sent => before.object = Object::Gone,
            Some(id) if before.id() != Some(&id) => before.object = Object::Known { id, unseen_until: None },
            _ => {}
        }
        let Some(search) = before.search.clone() else {
            self.put(name, before);
            return Ok(Vec::new());
        };
        let (now, stamp) = (cloud.now(), self.stamp(cloud, name));
        let mut candidates = kind.candidates(cloud, &stamp).await?;
        let mut entry = before.clone().settle(&candidates, now);
        let gives_up = |entry: &Entry| entry.id().is_none() && entry.running_until().is_none();
        if before.object == Object::Sent && before.running_until().is_some() && gives_up(&entry) {
            cloud.deadline.sleep(SECOND_LOOK).await?;
            candidates = kind.candidates(cloud, &stamp).await?;
            entry = before.settle(&candidates, now);
        }
        slot.hold(entry.id());
        self.put(name, entry.clone());

        // With no stamp in sight, the cloud may be one that drops them.
        let is_suspect = |object: &&Candidate| search.suspects(object) && entry.id() != Some(&object.id);
        let unproved = match search.proof {
            Proof::Stamp if candidates.is_empty() => kind.lookalikes(cloud, &search.name).await?,
            Proof::NaturalKey { .. } => Vec::new(),
            _ => candidates.clone(),
        };
        let suspects = unproved.iter().filter(is_suspect).map(|object| object.id.clone()).collect();

        for twin in entry.twins.clone().iter().filter(|_| twins == Twins::Delete) {
            tracing::warn!("deleting {} {twin}, a duplicate from a repeated create", kind.noun());
            kind.delete(cloud, twin).await?;
            candidates.retain(|object| object.id != *twin);
            entry.twin_is_deleted(twin);
            entry = entry.settle(&candidates, now);
            self.put(name, entry.clone());
        }
        Ok(suspects)
    }
}
