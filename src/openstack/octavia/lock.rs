//! Writing to a load balancer, which each change locks as a whole.

use std::{collections::BTreeSet, time::Duration};

use serde_json::json;
use tokio::time::Instant;

use super::{
    entity::{Entity, Shape},
    kinds::LoadBalancer,
};
use crate::{
    client::Occupancy,
    deadline::Deadline,
    error::Result,
    openstack::{
        call::Call,
        collection::Collection,
        kind::{Id, Kind},
        stamp,
    },
    wait::{Progress, Rollback, Stateful, Wait, unexpected},
};

/// How often a write that depends on a read is begun anew, when others keep taking the lock first.
pub(super) const ROUNDS: usize = 5;

/// Paces polls more closely than other waits do, because every queued write waits for them.
pub(super) struct Pace(Instant);

impl Pace {
    pub fn start() -> Self {
        Self(Instant::now())
    }

    pub async fn poll<T>(&self, deadline: &Deadline, read: impl Future<Output = Result<T>>) -> Result<T> {
        deadline.sleep((self.0.elapsed() / 20).clamp(Duration::from_millis(40), Duration::from_secs(3))).await?;
        read.await
    }
}

impl<'a, S: Shape> Collection<'a, Entity<S>> {
    /// Waits until the object is built and `shows` what was asked.
    pub async fn wait_until_active(self, id: &Id<Entity<S>>, shows: impl Fn(&Entity<S>) -> bool) -> Result<Entity<S>> {
        let (pace, mut rollback, goal) = (Pace::start(), Rollback::watch(), "become ACTIVE");
        let judge = |object: Entity<S>| match (shows(&object), rollback.has_happened(object.is_busy())) {
            (true, _) | (_, true) if !object.is_healthy() => Err(unexpected(&id.labelled(), &object, goal)),
            (true, _) if !object.is_busy() => Ok(Progress::Done(object)),
            _ => Ok(Progress::NotYet(object.status().to_string())),
        };
        let wait = Wait::on(id.labelled(), &self.deadline, || pace.poll(&self.deadline, self.get(id)));
        wait.paced_by_poll().just_created().until_judged(goal, judge).await
    }

    /// Sends a delete, and waits until the object is gone.
    pub async fn delete_and_wait(self, id: &Id<Entity<S>>, call: Call<'_>) -> Result<()> {
        self.send_delete(call).await?;
        let (pace, mut rollback) = (Pace::start(), Rollback::watch());
        let check = |object: &Entity<S>| match rollback.has_happened(object.is_busy()) && !object.is_healthy() {
            true => Err(unexpected(&id.labelled(), object, "be deleted")),
            false => Ok(object.status().to_string()),
        };
        let wait = Wait::on(id.labelled(), &self.deadline, || pace.poll(&self.deadline, self.get(id)));
        wait.paced_by_poll().until_gone(check).await
    }
}

impl<'a> Collection<'a, LoadBalancer> {
    /// Gives the balancer once it is not locked, and whether it was.
    pub(super) async fn wait_until_free(self, id: &Id<LoadBalancer>) -> Result<(Option<LoadBalancer>, bool)> {
        let first = self.get(id).await?;
        if !first.as_ref().is_some_and(Kind::is_busy) {
            return Ok((first, false));
        }
        let pace = Pace::start();
        let poll = || async { pace.poll(&self.deadline, self.get(id)).await.map(Some) };
        let judge = |seen: Option<LoadBalancer>| match seen {
            Some(balancer) if balancer.is_busy() => Ok(Progress::NotYet(balancer.status().to_string())),
            seen => Ok(Progress::Done((seen, true))),
        };
        Wait::on(id.labelled(), &self.deadline, poll).paced_by_poll().until_judged("end its last change", judge).await
    }

    /// What a 409 meant, once the balancer is free. Octavia's have no code, so only a read tells.
    pub async fn occupancy(self, id: &Id<LoadBalancer>) -> Result<Occupancy> {
        Ok(match self.wait_until_free(id).await? {
            (_, true) => Occupancy::Freed,
            (Some(balancer), _) if !balancer.is_healthy() => Occupancy::Blocked,
            _ => Occupancy::Idle,
        })
    }

    /// Has a write repeated as soon as the balancer is free.
    pub fn when_free(self, id: &'a Id<LoadBalancer>, call: Call<'a>) -> Call<'a> {
        call.busy_if(409, move || self.occupancy(id))
    }

    pub async fn delete_whole(self, id: &Id<LoadBalancer>, is_cascade: bool) -> Result<()> {
        let call = self.delete_call(id).query(is_cascade.then_some(("cascade", "true")));
        self.delete_and_wait(id, self.when_free(id, call)).await
    }

    /// Adds or removes one of Steady's labels.
    ///
    /// Octavia has no conditional write, and replaces a field whole. So a claim goes into the description, where it
    /// cannot bring back a mark that the holder has just taken from the tags.
    pub async fn set_label(self, id: &Id<LoadBalancer>, label: &str, is_wanted: bool) -> Result<()> {
        let shows = |balancer: &LoadBalancer| balancer.has_label(label) == is_wanted;
        let edited = |mut labels: BTreeSet<String>| {
            labels.remove(label);
            Vec::from_iter(labels.into_iter().chain(is_wanted.then(|| label.to_owned())))
        };
        for round in 1.. {
            // One in ERROR takes no write.
            let seen = self.wait_until_free(id).await?.0;
            let Some(balancer) = seen.filter(|seen| !shows(seen) && (is_wanted || seen.is_healthy())) else { break };
            let (text, labels) = balancer.description();
            let fields = match label.starts_with(stamp::CLAIM) {
                true => json!({ "description": stamp::join(&text, &edited(labels.into_iter().collect())) }),
                false => json!({ "tags": edited(balancer.all_tags().map(Into::into).collect()) }),
            };
            match self.write(id, self.update_call(id, fields), shows).await {
                Err(error) if error.status() == Some(409) && balancer.is_healthy() && round < ROUNDS => {}
                written => return written.and(self.wait_until_free(id).await.map(drop)),
            }
        }
        Ok(())
    }
}
