//! Takes over what a killed run was building, in place of making it again.
//!
//! The first object of a slow create is marked as unfinished, and the key of its stamp holds a fingerprint of the whole
//! request. So a later create of the same thing finds it, and by that key whatever else was made.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
    time::Duration,
};

use jiff::Timestamp;
use sha1::{Digest, Sha1};
use tokio::sync::OnceCell;
use uuid::Uuid;

use super::{
    book::{Ledger, Mark},
    entry::{Candidate, Entry, Proof, Search},
    mark::{ABANDONED_AFTER, claim},
    tracked::{Slot, Slow},
};
use crate::{
    Locked,
    client::{Doubt, PENDING_TIME, shifted},
    error::{Error, ErrorKind, Result},
    openstack::{Services, stamp::Stamp},
};

/// Creates go ahead without the listing of unfinished objects if it takes longer.
const LISTING_TIME: Duration = Duration::from_secs(10);
const POLL_GAP: Duration = Duration::from_secs(2);
/// The bytes of a key that are random. The rest are the fingerprint.
const SALT_LENGTH: usize = 10;

/// One of the objects that a slow create makes.
pub struct Member<'a> {
    pub entry: &'a str,
    pub kind: &'a dyn Slow,
    /// The name that the request gives it.
    pub name: &'a str,
    pub slot: &'a mut dyn Slot,
}

type Listing = Arc<OnceCell<Result<Vec<Candidate>>>>;

/// The objects that were unfinished when this run first looked.
#[derive(Default)]
pub struct Unfinished {
    by_kind: Mutex<HashMap<&'static str, Listing>>,
    /// By key, the last object that an unfinished create of some other request has made.
    others: Mutex<HashMap<Uuid, Listing>>,
    /// Keys that one of this run's creates has dealt with.
    examined: Mutex<HashSet<Uuid>>,
}

impl Unfinished {
    pub async fn of(&self, cloud: &Services<'_>, kind: &dyn Slow) -> Result<Vec<Candidate>> {
        let listing = self.by_kind.locked().entry(kind.noun()).or_default().clone();
        let list = || async {
            let listed = kind.unfinished(&cloud.within(LISTING_TIME)).await?;
            Ok(listed.into_iter().filter(Candidate::is_unfinished).collect())
        };
        cloud.deadline.bound(listing.get_or_init(list)).await?.clone()
    }
}

/// `key`, with its last bytes replaced by a fingerprint that is salted with the others.
fn with_fingerprint(key: Uuid, request: &str) -> Uuid {
    let mut bytes = key.into_bytes();
    let (salt, fingerprint) = bytes.split_at_mut(SALT_LENGTH);
    let digest = Sha1::new().chain_update(salt).chain_update(request).finalize();
    fingerprint.iter_mut().zip(digest).for_each(|(byte, from_digest)| *byte = from_digest);
    Uuid::from_bytes(bytes)
}

/// For each member, the objects that have its stamp.
type Group = Vec<Vec<Candidate>>;

impl Ledger {
    /// Begins a slow create of `members`, which are in the order of their making. If a killed run was building the
    /// same `request`, their slots get what it made. Gives warnings about what it had to leave.
    pub async fn begin(
        &mut self,
        cloud: &Services<'_>,
        unfinished: &Unfinished,
        request: &serde_json::Value,
        members: &mut [Member<'_>],
    ) -> Result<Vec<String>> {
        let Some((on, kind)) = members.first().map(|first| (first.entry, first.kind)) else { return Ok(Vec::new()) };
        let (request, mut left) = (serde_json::json!([request, cloud.owner()]).to_string(), Vec::new());
        let marked = unfinished.of(cloud, kind).await.unwrap_or_else(|error| {
            left.push(format!("Steady could not look for what a killed run may have left: {error}"));
            Vec::new()
        });
        let stamps = Vec::from_iter(marked.iter().filter_map(|object| Some((object, Stamp::among(&object.labels)?))));
        for (object, Stamp { key, .. }) in stamps.iter().cloned() {
            if with_fingerprint(key, &request) != key || !unfinished.examined.locked().insert(key) {
                continue;
            }
            let mut found = Self { key, ..Self::default() };
            match found.take_over(cloud, members).await {
                Ok(true) => {
                    *self = found;
                    return Ok(left);
                }
                Ok(false) => {}
                // A passing fault is no reason to build a duplicate.
                Err(error)
                    if !matches!(error.kind, ErrorKind::Invalid) && !matches!(error.status(), Some(400..500)) =>
                {
                    return Err(error.note(format!(
                        "Steady was taking over the unfinished {} {}.",
                        kind.noun(),
                        object.id
                    )));
                }
                Err(error) => left.push(format!(
                    "Another run began the same create, with {} {}, and Steady has not taken that over: {error}",
                    kind.noun(),
                    object.id
                )),
            }
        }
        for (_, stamp) in stamps.iter().filter(|(_, stamp)| stamp.owner.as_deref() == cloud.owner()) {
            let Some(last) = members.last().filter(|_| with_fingerprint(stamp.key, &request) != stamp.key) else {
                continue;
            };
            let made = unfinished.others.locked().entry(stamp.key).or_default().clone();
            let stamp = Self { key: stamp.key, ..Self::default() }.stamp(cloud, last.entry);
            let made =
                made.get_or_init(|| async { last.kind.candidates(&cloud.within(LISTING_TIME), &stamp).await }).await;
            left.extend(made.iter().flatten().filter(|object| !last.name.is_empty() && object.name == last.name).map(
                |object| {
                    format!(
                        "Another run had not finished {} {}, which has the same name. Steady has not taken it over, \
                     because it was asked for with other arguments.",
                        last.kind.noun(),
                        object.id
                    )
                },
            ));
        }
        self.key = with_fingerprint(Uuid::new_v4(), &request);
        self.mark = Some(Mark { on: on.to_owned(), claim: None, held_at: cloud.now() });
        Ok(left)
    }

    /// `false` if the objects are another run's after all, or had failed and are deleted now.
    async fn take_over(&mut self, cloud: &Services<'_>, members: &mut [Member<'_>]) -> Result<bool> {
        let Some((group, changed_at)) = self.wait_until_abandoned(cloud, members).await? else { return Ok(false) };
        let (Some(first), Some(marked)) = (members.first(), group.first()) else { return Ok(false) };
        let is_whole = members.len() > 1 && group.last().is_some_and(|last| !last.is_empty());
        let has_changed = |(member, objects): (&Member<'_>, &Vec<Candidate>)| {
            objects.iter().any(|object| object.name != member.name || (object.is_attached && !is_whole))
        };
        if members.iter().zip(&group).any(has_changed) {
            return Err(Error::invalid("Someone has renamed or attached it since."));
        }
        if !first.kind.can_be_claimed(cloud).await? {
            return Err(Error::invalid("This cloud has no way to keep two runs from both taking it."));
        }
        let has_failed =
            |objects: &Vec<Candidate>| !objects.is_empty() && objects.iter().all(|object| !object.is_healthy);
        let claim = match claim(cloud, first.kind, marked).await {
            Ok(None) => return Ok(false),
            // Nova takes no tag on a failed server. Two runs may both delete it.
            Err(refusal) if refusal.status() == Some(409) && has_failed(marked) => None,
            won => won?,
        };
        if group.iter().any(has_failed) {
            for (member, objects) in members.iter().zip(&group).rev() {
                for object in objects {
                    tracing::warn!("deleting {} {}, of a killed run's failed build", member.kind.noun(), object.id);
                    member.kind.delete(cloud, &object.id).await?;
                }
            }
            return Ok(false);
        }
        self.mark = Some(Mark { on: first.entry.to_owned(), claim, held_at: cloud.now() });
        self.adopt(members, &group, changed_at, cloud.now());
        Ok(true)
    }

    /// Gives the objects and the time of their last change. `None` if a live run has finished them.
    async fn wait_until_abandoned(
        &self,
        cloud: &Services<'_>,
        members: &[Member<'_>],
    ) -> Result<Option<(Group, Timestamp)>> {
        let (first_look, time_to_keep) = (cloud.now(), cloud.deadline.remaining() / 2);
        loop {
            let now = cloud.now();
            let stamps = Vec::from_iter(members.iter().map(|member| self.stamp(cloud, member.entry)));
            let looks = members.iter().zip(&stamps).map(|(member, stamp)| member.kind.candidates(cloud, stamp));
            let group = futures::future::try_join_all(looks).await?;
            if group.first().is_none_or(|marked| marked.is_empty() || !marked.iter().all(Candidate::is_unfinished)) {
                return Ok(None);
            }
            let changed_at = group.iter().flatten().map(|object| object.changed_at().unwrap_or(first_look)).max();
            let changed_at = changed_at.unwrap_or(first_look);
            if group.iter().flatten().all(|object| !object.is_busy) && now.duration_since(changed_at) >= ABANDONED_AFTER
            {
                return Ok(Some((group, changed_at)));
            }
            if cloud.deadline.remaining() < time_to_keep {
                return Err(Error::invalid("It is still being built, and half of the time limit has passed."));
            }
            cloud.deadline.sleep(POLL_GAP).await?;
        }
    }

    fn adopt(&mut self, members: &mut [Member<'_>], group: &Group, changed_at: Timestamp, now: Timestamp) {
        let began_at = group.iter().flatten().filter_map(|object| object.created_at).min().unwrap_or(changed_at);
        for (member, objects) in members.iter_mut().zip(group) {
            // The request for the first missing object may have been on its way when the run was killed.
            let may_land = objects.is_empty() && now < shifted(changed_at, PENDING_TIME);
            let unanswered = u32::try_from(objects.len()).unwrap_or(u32::MAX).max(may_land.into());
            let doubt = Doubt { unanswered, running_since: may_land.then_some(changed_at) };
            let search = Search::new(member.name, Proof::Stamp, began_at).after(doubt, now);
            let entry = Entry::after_call(None, None, search).settle(objects, now);
            member.slot.hold(entry.id());
            self.put(member.entry, entry);
            if objects.is_empty() {
                break;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_key_matches_its_own_request_alone(random in any::<[u8; 16]>(), request in ".*", more in ".+") {
            let key = with_fingerprint(uuid::Builder::from_random_bytes(random).into_uuid(), &request);
            prop_assert_eq!(key.get_version_num(), 4);
            prop_assert_eq!(with_fingerprint(key, &request), key);
            prop_assert_ne!(with_fingerprint(key, &(request + &more)), key);
        }
    }
}
