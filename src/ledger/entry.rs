//! One object's entry in the ledger, and how a look at the cloud settles it. Nothing here makes a request.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::client::{Doubt, PENDING_TIME, shifted};

/// Allows for services whose clocks differ.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_secs(30);
/// An object with our stamp that is made later than this is taken for someone's clone.
const TWIN_TIME: SignedDuration = SignedDuration::from_mins(10);
/// After a 500 or 503 the handler has ended, and only a listing can lag.
pub const LISTING_LAG: SignedDuration = SignedDuration::from_secs(15);

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Entry {
    pub object: Object,
    /// The requests for it that nothing accounts for yet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search: Option<Search>,
    /// Duplicates that those requests have made.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub twins: BTreeSet<String>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Object {
    /// Asked for, with no answer that says what came of it.
    Sent,
    /// Before `unseen_until` a 404 proves nothing, because the object is new and has never been read.
    Known { id: String, unseen_until: Option<Timestamp> },
    /// Whatever turns up from now on is a twin.
    Gone,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Search {
    pub requests: u32,
    /// Objects created before this are not adopted.
    pub from: Timestamp,
    /// Objects created after this are not adopted.
    pub until: Timestamp,
    /// Until then an object may yet appear, and a destroy waits for it.
    pub running_until: Option<Timestamp>,
    /// The name that the requests asked for.
    pub name: String,
    pub proof: Proof,
}

/// What shows that a request made an object.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Proof {
    Stamp,
    /// It joins the two objects that the request named, and was not among the `earlier`.
    NaturalKey {
        earlier: BTreeSet<String>,
    },
    /// Nothing does: anyone can make one like it.
    None {
        earlier: BTreeSet<String>,
    },
}

/// What settling needs to know about an object of any kind.
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    pub id: String,
    pub name: String,
    pub created_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    /// Steady's own labels on it.
    pub labels: Vec<String>,
    pub is_healthy: bool,
    pub is_busy: bool,
    pub is_attached: bool,
}

impl Search {
    /// For a request that is about to be sent.
    pub fn new(name: &str, proof: Proof, now: Timestamp) -> Self {
        let (from, until) = (shifted(now, -CLOCK_SLACK), shifted(now, TWIN_TIME));
        Self { requests: 0, from, until, running_until: None, name: name.to_owned(), proof }
    }

    /// `None` if every attempt is accounted for.
    pub fn after(self, doubt: Doubt, now: Timestamp) -> Option<Self> {
        let running_until = doubt.running_since.map(|sent| shifted(sent, PENDING_TIME));
        let running_until = running_until.max(Some(shifted(now, LISTING_LAG)));
        (doubt.unanswered > 0).then(|| Self {
            requests: doubt.unanswered,
            until: shifted(now, TWIN_TIME),
            running_until,
            ..self
        })
    }

    fn is_new(&self, object: &Candidate) -> bool {
        let in_time = object.created_at.is_none_or(|created| (self.from..=self.until).contains(&created));
        match &self.proof {
            Proof::Stamp => in_time,
            Proof::NaturalKey { earlier } | Proof::None { earlier } => in_time && !earlier.contains(&object.id),
        }
    }

    /// The candidates that the requests have made, the one to keep first. People copy stamps to clones.
    pub fn made<'a>(&self, candidates: &'a [Candidate]) -> Vec<&'a Candidate> {
        let is_proved = |object: &Candidate| match self.proof {
            Proof::Stamp => !object.labels.is_empty(),
            Proof::NaturalKey { .. } => true,
            Proof::None { .. } => false,
        };
        let mut made = Vec::from_iter(candidates.iter().filter(|object| is_proved(object) && self.is_new(object)));
        made.sort_by_key(|object| (object.name != self.name, !object.is_healthy, object.created_at, &object.id));
        made
    }

    /// Whether an object that has no stamp could be these requests' work.
    pub fn suspects(&self, object: &Candidate) -> bool {
        object.labels.is_empty() && object.name == self.name && self.is_new(object)
    }
}

impl Entry {
    /// The entry after one more call, which made the object `id` for certain, or left `search` to do, or both.
    pub fn after_call(before: Option<Self>, id: Option<String>, search: Option<Search>) -> Self {
        let before = before.unwrap_or(Self { object: Object::Gone, search: None, twins: BTreeSet::new() });
        let object = match (id, &search) {
            (Some(id), _) => Object::Known { id, unseen_until: None },
            (None, None) if before.object != Object::Sent => Object::Gone,
            (None, _) => Object::Sent,
        };
        let search = match (before.search, search) {
            (Some(old), Some(new)) => Some(Search {
                requests: old.requests + new.requests,
                until: old.until.max(new.until),
                running_until: old.running_until.max(new.running_until),
                ..old
            }),
            (old, new) => old.or(new),
        };
        Self { object, search, twins: before.twins }
    }

    pub fn id(&self) -> Option<&str> {
        if let Object::Known { id, .. } = &self.object { Some(id) } else { None }
    }

    /// Adopts the best candidate if the object is still wanted, and takes the others for twins.
    ///
    /// `now` is from before the candidates were listed: what lands after the look must not count as never coming.
    pub fn settle(self, candidates: &[Candidate], now: Timestamp) -> Self {
        let Self { mut object, search: Some(mut search), .. } = self else { return self };
        let made = search.made(candidates);
        if let (Object::Sent, Some(best)) = (&object, made.first()) {
            object = Object::Known { id: best.id.clone(), unseen_until: None };
            search.requests = search.requests.saturating_sub(1);
        }
        let is_held = |twin: &Candidate| matches!(&object, Object::Known { id, .. } if *id == twin.id);
        let twins = made.into_iter().filter(|twin| twin.name == search.name && !is_held(twin));
        let twins = BTreeSet::from_iter(twins.map(|twin| twin.id.clone()));

        let has_seen_all = search.requests as usize <= twins.len();
        search.running_until = search.running_until.filter(|until| !has_seen_all && now < *until);
        let goes_on = !twins.is_empty() || (!has_seen_all && now < search.until);
        let object = if object == Object::Sent && !goes_on { Object::Gone } else { object };
        Self { object, search: goes_on.then_some(search), twins }
    }

    pub fn twin_is_deleted(&mut self, id: &str) {
        if let (true, Some(search)) = (self.twins.remove(id), &mut self.search) {
            search.requests = search.requests.saturating_sub(1);
        }
    }

    pub fn running_until(&self) -> Option<Timestamp> {
        self.search.as_ref()?.running_until
    }

    pub fn is_in_doubt(&self) -> bool {
        self.search.is_some()
            || !self.twins.is_empty()
            || matches!(self.object, Object::Known { unseen_until: Some(_), .. })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(1_800_000_000 + second).unwrap()
    }

    /// After so many lost replies at second 0.
    fn lost(requests: u32, id: Option<&str>, proof: Proof) -> Entry {
        let search =
            Search::new("web", proof, at(0)).after(Doubt { unanswered: requests, running_since: Some(at(0)) }, at(0));
        Entry::after_call(None, id.map(Into::into), search)
    }

    fn candidates() -> impl Strategy<Value = Vec<Candidate>> {
        prop::collection::vec((-60..700i64, prop::sample::select(&["web", "clone"][..]), any::<bool>()), 0..5).prop_map(
            |all| {
                let object = |(number, (second, name, is_healthy)): (usize, (i64, &str, bool))| Candidate {
                    id: number.to_string(),
                    name: name.into(),
                    created_at: Some(at(second)),
                    is_healthy,
                    labels: vec!["stamp".into()],
                    ..Candidate::default()
                };
                all.into_iter().enumerate().map(object).collect()
            },
        )
    }

    fn entries() -> impl Strategy<Value = Entry> {
        (1..4u32, prop::option::of(Just("0"))).prop_map(|(requests, id)| lost(requests, id, Proof::Stamp))
    }

    fn is_ours(object: &Candidate) -> bool {
        (at(-30)..=at(600)).contains(&object.created_at.unwrap())
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn what_the_requests_made_is_held_or_a_twin_and_nothing_else_is(entry in entries(), all in candidates(), now in 0..900i64) {
            let settled = entry.clone().settle(&all, at(now));
            for object in all.iter().filter(|object| Some(&*object.id) != entry.id()) {
                let (is_held, is_twin) = (settled.id() == Some(&object.id), settled.twins.contains(&object.id));
                prop_assert!(!(is_held && is_twin));
                if !is_ours(object) {
                    prop_assert!(!is_held && !is_twin);
                } else if object.name == "web" {
                    prop_assert!(is_held || is_twin);
                } else {
                    prop_assert!(!is_twin);
                }
            }
            prop_assert!(entry.id().is_none() || settled.id() == entry.id());
        }

        #[test]
        fn the_order_of_a_listing_and_a_second_look_change_nothing(entry in entries(), mut all in candidates(), now in 0..900i64) {
            let settled = entry.clone().settle(&all, at(now));
            all.reverse();
            prop_assert_eq!(&entry.settle(&all, at(now)), &settled);
            prop_assert_eq!(settled.clone().settle(&all, at(now)), settled);
        }

        #[test]
        fn a_healthy_object_is_adopted_before_a_failed_one(all in candidates()) {
            let settled = lost(2, None, Proof::Stamp).settle(&all, at(1));
            if all.iter().any(|object| is_ours(object) && object.name == "web" && object.is_healthy) {
                prop_assert!(all.iter().any(|object| settled.id() == Some(&object.id) && object.is_healthy));
            }
        }

        #[test]
        fn with_no_proof_nothing_is_adopted_or_deleted(all in candidates(), now in 0..900i64) {
            let settled = lost(1, None, Proof::None { earlier: BTreeSet::new() }).settle(&all, at(now));
            prop_assert!(settled.id().is_none() && settled.twins.is_empty());
        }

        #[test]
        fn an_empty_look_ends_no_doubt_before_its_time(entry in entries(), now in 0..900i64) {
            let settled = entry.settle(&[], at(now));
            prop_assert_eq!((settled.running_until().is_some(), settled.is_in_doubt()), (now < 120, now < 600));
        }

        #[test]
        fn an_entry_survives_the_state(entry in entries(), all in candidates()) {
            let settled = entry.settle(&all, at(1));
            prop_assert_eq!(serde_json::from_str::<Entry>(&serde_json::to_string(&settled)?)?, settled);
        }
    }

    #[test]
    fn after_a_503_an_object_has_fifteen_seconds_to_be_listed() {
        let search = Search::new("web", Proof::Stamp, at(0)).after(Doubt { unanswered: 1, running_since: None }, at(0));
        let is_pending =
            |now| Entry::after_call(None, None, search.clone()).settle(&[], at(now)).running_until().is_some();
        assert_eq!([0, 14, 15].map(is_pending), [true, true, false]);
    }

    #[test]
    fn the_doubt_ends_when_the_last_twin_is_deleted() {
        let object = |id: &str| Candidate {
            id: id.into(),
            name: "web".into(),
            labels: vec!["stamp".into()],
            ..Candidate::default()
        };
        let mut entry = lost(1, Some("kept"), Proof::Stamp).settle(&[object("kept"), object("twin")], at(1));
        assert!(entry.is_in_doubt() && entry.running_until().is_none());
        entry.twin_is_deleted("twin");
        assert!(!entry.settle(&[object("kept")], at(1)).is_in_doubt());
    }
}
