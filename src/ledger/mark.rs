//! The mark on an unfinished object, and the claim by which another run takes that object over.
//!
//! The holder takes the mark off and then looks for claims. A claimant writes its claim and then looks for the mark.
//! Whichever writes second sees the other's write, so the two never both go on.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::time::Instant;
use uuid::Uuid;

use super::{
    book::{Ledger, Mark},
    entry::Candidate,
    tracked::{Slow, Tracked},
};
use crate::{
    error::{Error, ErrorKind, Result},
    openstack::{
        Services,
        stamp::{CLAIM, KEPT, Stamp, UNFINISHED},
    },
    wait::{Progress, Wait, poll_gap},
};

/// A live run moves on within seconds of an object being ready, so one that rests for this long is abandoned.
pub(super) const ABANDONED_AFTER: SignedDuration = SignedDuration::from_secs(20);
/// How long a claimant waits for a rival to give way. A holder waits twice as long for the claimant to.
const CONTEST_TIME: Duration = Duration::from_secs(5);
const LONGEST_OUTAGE: Duration = Duration::from_secs(120);

impl Candidate {
    pub fn is_unfinished(&self) -> bool {
        self.labels.iter().any(|label| label == UNFINISHED) && self.labels.iter().all(|label| label != KEPT)
    }

    pub(super) fn claims(&self) -> impl Iterator<Item = &String> {
        self.labels.iter().filter(|label| label.starts_with(CLAIM))
    }

    /// When the cloud or a claimant last changed it. A new tag does not change Nova's time, so a claim has its own.
    pub(super) fn changed_at(&self) -> Option<Timestamp> {
        self.claims().map(|claim| claimed_at(claim)).chain([self.created_at, self.updated_at]).max().flatten()
    }
}

fn claimed_at(claim: &str) -> Option<Timestamp> {
    Timestamp::from_second(claim.strip_prefix(CLAIM)?.split_once('-')?.0.parse().ok()?).ok()
}

/// Unlike a create, this write can be repeated after a 5xx at no risk.
async fn set_label(cloud: &Services<'_>, kind: &dyn Slow, id: &str, label: &str, is_wanted: bool) -> Result<()> {
    let started = Instant::now();
    loop {
        match kind.set_label(cloud, id, label, is_wanted).await {
            Err(error) if error.status() >= Some(500) && started.elapsed() < LONGEST_OUTAGE => {
                cloud.deadline.sleep(poll_gap(started.elapsed()) * 2).await.map_err(|_| error)?;
            }
            written => return written,
        }
    }
}

/// Gives the claim if it has won. The claims that `object` shows are those of runs that died too.
pub(super) async fn claim(cloud: &Services<'_>, kind: &dyn Slow, objects: &[Candidate]) -> Result<Option<String>> {
    let own = format!("{CLAIM}{}-{:08x}", cloud.now().as_second(), Uuid::new_v4().as_fields().0);
    for (contested, object) in (1..).zip(objects) {
        let outcome = contest(cloud, kind, object, &own).await;
        if !matches!(outcome, Ok(true)) {
            for object in objects.iter().take(contested) {
                let _it_goes_stale_otherwise = set_label(cloud, kind, &object.id, &own, false).await;
            }
            return outcome.map(|_| None);
        }
    }
    for object in objects {
        for stale in object.claims() {
            set_label(cloud, kind, &object.id, stale, false).await?;
        }
    }
    Ok(Some(own))
}

async fn contest(cloud: &Services<'_>, kind: &dyn Slow, object: &Candidate, own: &String) -> Result<bool> {
    set_label(cloud, kind, &object.id, own, true).await?;
    let (started, poll) = (Instant::now(), || async { kind.get(cloud, &object.id).await.map(Some) });
    let judge = |seen: Option<Candidate>| {
        let Some(seen) = seen.filter(Candidate::is_unfinished) else { return Ok(Progress::Done(false)) };
        let first_rival = seen.claims().filter(|claim| *claim != own && !object.labels.contains(claim)).min();
        Ok(match first_rival {
            None if seen.labels.contains(own) => Progress::Done(true),
            Some(rival) if rival < own => Progress::Done(false),
            _ if started.elapsed() > CONTEST_TIME => Progress::Done(false),
            _ => Progress::NotYet("another run's claim".into()),
        })
    };
    Wait::on(subject(kind, &object.id), &cloud.deadline, poll).until_judged("be taken over", judge).await
}

fn subject(kind: &dyn Tracked, id: &str) -> String {
    format!("{} {id}", kind.noun())
}

impl Mark {
    /// Waits for claimants that are about to give way, and fails if one stays.
    async fn outlast_claims(&self, cloud: &Services<'_>, kind: &dyn Slow, id: &str, is_unmarked: bool) -> Result<()> {
        let (started, poll) = (Instant::now(), || async { kind.get(cloud, id).await.map(Some) });
        let judge = |seen: Option<Candidate>| {
            let Some(seen) = seen else { return Ok(Progress::Done(())) };
            let rival = seen.claims().find(|claim| Some(*claim) != self.claim.as_ref());
            let age = rival.and_then(|claim| claimed_at(claim)).map(|at| cloud.now().duration_since(at));
            match rival {
                None if is_unmarked && seen.is_unfinished() => Ok(Progress::NotYet("marked as unfinished".into())),
                None => Ok(Progress::Done(())),
                Some(_) if age < Some(ABANDONED_AFTER) && started.elapsed() < 2 * CONTEST_TIME => {
                    Ok(Progress::NotYet("another run's claim".into()))
                }
                Some(_) => Err(Error::new(
                    ErrorKind::TakenOver,
                    format!("Another run took {} for abandoned, and has taken it over.", subject(kind, id)),
                )),
            }
        };
        Wait::on(subject(kind, id), &cloud.deadline, poll).until_judged("be this run's alone", judge).await
    }
}

impl Ledger {
    /// Call it before the next step of a slow create. It asks only if the run has been silent for a while.
    pub async fn confirm_hold(&mut self, cloud: &Services<'_>, kind: &dyn Slow, id: &str) -> Result<()> {
        let now = cloud.now();
        if let Some(mark) = self.mark.as_mut().filter(|mark| now.duration_since(mark.held_at) > ABANDONED_AFTER / 2) {
            mark.outlast_claims(cloud, kind, id, false).await?;
            mark.held_at = now;
        }
        Ok(())
    }

    /// Takes the mark off the object `id`, or with none, off whatever an unanswered request has made so far.
    ///
    /// Gives the ids of the objects that had it. Fails with `TakenOver` if another run was quicker.
    pub async fn unmark(&mut self, cloud: &Services<'_>, kind: &dyn Slow, id: Option<String>) -> Result<Vec<String>> {
        let Some(mark) = &self.mark else { return Ok(Vec::new()) };
        let entry = self.entries.get(&mark.on);
        let mut ids = Vec::from_iter(id.clone());
        if let Some(search) = entry.and_then(|entry| entry.search.as_ref()).filter(|_| id.is_none()) {
            let candidates = kind.candidates(cloud, &self.stamp(cloud, &mark.on)).await?;
            ids.extend(search.made(&candidates).into_iter().map(|object| object.id.clone()));
        }
        for id in &ids {
            set_label(cloud, kind, id, UNFINISHED, false).await?;
            mark.outlast_claims(cloud, kind, id, true).await?;
        }
        // An object that is not to be seen yet still has its mark.
        let is_to_come = if id.is_some() { self.may_be_unseen(&mark.on, cloud.now()) } else { entry.is_some() };
        if !is_to_come {
            self.mark = None;
        }
        Ok(ids)
    }

    /// Undoes `unmark`, for an object that Terraform will never hear of.
    pub async fn mark_again(cloud: &Services<'_>, kind: &dyn Slow, id: &str) -> Result<()> {
        kind.set_label(cloud, id, UNFINISHED, true).await
    }
}

/// Keeps other runs from taking over an object that a state is about to hold, or what was made along with it.
pub async fn unmark_imported(cloud: &Services<'_>, kind: &dyn Slow, unfinished: &[Candidate], key: Uuid) -> Result<()> {
    for object in unfinished.iter().filter(|object| Stamp::among(&object.labels).is_some_and(|stamp| stamp.key == key))
    {
        set_label(cloud, kind, &object.id, UNFINISHED, false).await?;
    }
    Ok(())
}
