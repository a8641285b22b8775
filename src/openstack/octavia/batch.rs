//! Adds the members that wait for one pool in one request, and so under one lock.

use std::{
    collections::{HashMap, HashSet},
    net::IpAddr,
    sync::{Arc, Mutex},
    time::Duration,
};

use reqwest::Method;
use serde_json::{Value as Json, json};
use tokio::sync::watch;

use super::{
    kinds::{LoadBalancer, Member, Pool},
    lock::{Pace, ROUNDS},
};
use crate::{
    Locked,
    client::Doubt,
    error::Result,
    openstack::{
        collection::Collection,
        kind::{Id, Kind},
        stamp::Stamp,
    },
    wait::{Progress, Wait},
};

/// Terraform starts the creates that are ready within moments of each other.
const GATHERING_TIME: Duration = Duration::from_millis(60);
const MOST_MEMBERS: usize = 100;

/// What a batch did for one member.
#[derive(Clone)]
pub struct Sent {
    /// The member once it is built or in ERROR.
    pub member: Result<Member>,
    pub doubt: Doubt,
}

#[derive(Clone)]
enum Stage {
    Waiting,
    OnTheWire,
    /// No batch has made it or will, so it needs a request of its own.
    Alone,
    Done(Sent),
}

/// A member that is to be created.
pub struct Enlisted {
    fields: Json,
    stamp: Stamp,
    stage: watch::Sender<Stage>,
}

impl Enlisted {
    /// `fields` carry the stamp.
    pub fn new(fields: Json, stamp: Stamp) -> Self {
        Self { fields, stamp, stage: watch::Sender::new(Stage::Waiting) }
    }

    fn target(&self) -> Option<(IpAddr, i64)> {
        Some((self.fields["address"].as_str()?.parse().ok()?, self.fields["protocol_port"].as_i64()?))
    }

    fn subnet(&self) -> Option<&str> {
        self.fields["subnet_id"].as_str()
    }

    fn among<'a>(&self, members: &'a [Member]) -> Option<&'a Member> {
        members.iter().find(|member| member.stamp().is_some_and(|own| own.marks_same_create(&self.stamp)))
    }
}

#[derive(Default)]
pub struct Batches(Mutex<HashMap<Id<Pool>, Vec<Arc<Enlisted>>>>);

impl Batches {
    /// Whoever gets the balancer's `turn` first sends the batch. `None` means that the member is in none.
    pub async fn add<Turn>(
        &self,
        (balancers, members): (Collection<'_, LoadBalancer>, Collection<'_, Member>),
        (balancer, pool): (&Id<LoadBalancer>, &Id<Pool>),
        member: Enlisted,
        turn: impl Future<Output = Turn>,
    ) -> Option<Sent> {
        let (own, sent_at) = (Arc::new(member), members.now());
        let mut stage = own.stage.subscribe();
        self.0.locked().entry(pool.clone()).or_default().push(own.clone());
        let has_ended =
            async { stage.wait_for(|stage| matches!(stage, Stage::Alone | Stage::Done(_))).await.map(drop) };
        let waited = members.deadline.bound(async {
            tokio::select! {
                biased;
                _ = has_ended => None,
                turn = turn => Some(turn),
            }
        });
        let over = match waited.await {
            Ok(Some(_turn)) if matches!(*own.stage.borrow(), Stage::Waiting) => {
                let batch = self.gather(pool).await;
                Batch { balancers, members, balancer, pool }.send(batch).await;
                None
            }
            waited => waited.err(),
        };
        self.0.locked().entry(pool.clone()).or_default().retain(|other| !Arc::ptr_eq(other, &own));
        match (own.stage.borrow().clone(), over) {
            (Stage::Done(sent), _) => Some(sent),
            (Stage::OnTheWire, Some(over)) => {
                let running_since = Some(members.now().max(sent_at));
                Some(Sent { member: Err(over), doubt: Doubt { unanswered: 1, running_since } })
            }
            _ => None,
        }
    }

    /// Waits for as long as more keep coming.
    async fn gather(&self, pool: &Id<Pool>) -> Vec<Arc<Enlisted>> {
        let mut batch = Vec::new();
        while batch.len() < MOST_MEMBERS {
            tokio::time::sleep(GATHERING_TIME).await;
            let mut all = self.0.locked();
            let waiting = all.entry(pool.clone()).or_default();
            if waiting.is_empty() {
                break;
            }
            for member in waiting.drain(..waiting.len().min(MOST_MEMBERS - batch.len())) {
                member.stage.send_replace(Stage::OnTheWire);
                batch.push(member);
            }
        }
        batch
    }
}

struct Batch<'a> {
    balancers: Collection<'a, LoadBalancer>,
    members: Collection<'a, Member>,
    balancer: &'a Id<LoadBalancer>,
    pool: &'a Id<Pool>,
}

impl Batch<'_> {
    async fn send(&self, mut batch: Vec<Arc<Enlisted>>) {
        for _ in 0..ROUNDS {
            if batch.len() < 2 || self.keep_new(&mut batch).await.is_err() || batch.is_empty() {
                break;
            }
            let mut doubt = Doubt::default();
            let listed = match self.put(&batch, &mut doubt).await {
                Ok(()) => self.wait_until_built(&batch).await.inspect_err(|_| {
                    doubt = Doubt { unanswered: doubt.unanswered + 1, running_since: Some(self.members.now()) };
                }),
                // Another has taken the lock, and may be adding one of these.
                Err(error) if doubt.unanswered == 0 && error.status() == Some(409) => continue,
                // By itself, a bad member costs no other. A driver that has no batches answers 501.
                Err(error) if doubt.unanswered == u32::from(error.status() == Some(501)) => break,
                Err(error) => Err(error),
            };
            for enlisted in batch.drain(..) {
                let member = listed.as_ref().map(|listed| enlisted.among(listed).cloned()).map_err(Clone::clone);
                enlisted.stage.send_replace(
                    member.transpose().map_or(Stage::Alone, |member| Stage::Done(Sent { member, doubt })),
                );
            }
        }
        batch.iter().for_each(|member| drop(member.stage.send_replace(Stage::Alone)));
    }

    /// A batch would overwrite a member that has the same address and port, where a create is refused. And where
    /// amphora cannot reach one member's subnet, it puts the whole pool into ERROR.
    async fn keep_new(&self, batch: &mut Vec<Arc<Enlisted>>) -> Result<()> {
        let (balancer, listed) = (self.balancers.wait_until_free(self.balancer).await?.0, self.list().await?);
        let mut taken = HashSet::<_>::from_iter(listed.iter().map(Member::target));
        let of_members = listed.iter().filter(|member| member.is_healthy()).filter_map(|each| each.text("subnet_id"));
        let mut reached =
            HashSet::<_>::from_iter(of_members.chain(balancer.iter().flat_map(|own| own.text("vip_subnet_id"))));
        // The first members of a pool that are all on one subnet would fail alike anyway.
        let first = batch
            .first()
            .cloned()
            .filter(|first| listed.is_empty() && batch.iter().all(|each| each.subnet() == first.subnet()));
        reached.extend(first.iter().flat_map(|first| first.subnet()));
        let is_reached = |member: &Enlisted| member.subnet().is_none_or(|subnet| reached.contains(subnet));
        for member in batch.extract_if(.., |member| !is_reached(member) || !taken.insert(member.target())) {
            member.stage.send_replace(Stage::Alone);
        }
        Ok(())
    }

    async fn list(&self) -> Result<Vec<Member>> {
        self.members.list(vec![("pool_id", self.pool.to_string())]).await
    }

    async fn put(&self, batch: &[Arc<Enlisted>], doubt: &mut Doubt) -> Result<()> {
        let has_landed = || async {
            let listed = self.list().await?;
            Ok(batch.iter().any(|member| member.among(&listed).is_some()))
        };
        let call = self.members.call(Member::LOCATION.service, Method::PUT, &self.members.path_in(self.pool));
        let fields = Vec::from_iter(batch.iter().map(|member| &member.fields));
        let call = call.query([("additive_only", "true")]).json(json!({ "members": fields })).done_if(has_landed);
        let is_answered = match call.exchange(doubt).await {
            Err(error) if doubt.explains(&error) && has_landed().await.unwrap_or(false) => false,
            reply => reply?.is_some(),
        };
        doubt.unanswered = doubt.unanswered.saturating_sub((!is_answered).into());
        Ok(())
    }

    async fn wait_until_built(&self, batch: &[Arc<Enlisted>]) -> Result<Vec<Member>> {
        let (pace, deadline) = (Pace::start(), &self.members.deadline);
        let poll = || async {
            let listed = pace.poll(deadline, self.list()).await?;
            Ok(batch.iter().all(|member| member.among(&listed).is_some()).then_some(listed))
        };
        let judge = |listed: Vec<Member>| match batch.iter().filter_map(|each| each.among(&listed)).any(Kind::is_busy) {
            true => Ok(Progress::NotYet("PENDING_CREATE".into())),
            false => Ok(Progress::Done(listed)),
        };
        let wait = Wait::on(format!("the new members of {}", self.pool.labelled()), deadline, poll);
        wait.paced_by_poll().just_created().until_judged("become ACTIVE", judge).await
    }
}
