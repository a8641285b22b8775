//! The steps that an apply takes on one slot. Each has a time limit of its own, and leaves the slot fit to be saved.

use std::{sync::Mutex, time::Duration};

use futures::future::join_all;

use super::{
    plan::{names, successor},
    pools::{Place, Pools},
    read::read_slot,
    roster::{Roster, Slot, is_built},
    spec::{Remedy, Spec},
};
use crate::{
    error::{Error, ErrorKind, Result},
    lifecycle::{Membership, Operation, members},
    resources::server::{ServerResource, ServerState, succession},
};

/// More would bury the rest of Terraform's output.
const MOST_ERRORS: usize = 3;

pub struct Work<'a> {
    pub op: &'a Operation<'a>,
    pub spec: &'a Spec<'a>,
    /// Unset in the first create, when no state has the fleet's id yet.
    pub is_saved: bool,
    pub pools: Pools,
    /// Places leave their pools one at a time, and the time limit of each begins with its turn.
    leaving: tokio::sync::Mutex<()>,
}

impl<'a> Work<'a> {
    pub fn new(op: &'a Operation<'a>, spec: &'a Spec<'a>, roster: &Roster, is_saved: bool) -> Self {
        Self { op, spec, is_saved, pools: roster.pools.clone(), leaving: Default::default() }
    }

    /// `setting` is the entry of `timeouts` that gives the time.
    pub fn step(&self, setting: &'static str) -> Operation<'a> {
        members::renewed::<ServerResource>(self.op, self.spec.arguments, setting)
    }

    /// Adds a server to the end of the slot, with the slot's data volumes, which must be free.
    pub async fn build(&self, index: usize, slot: &mut Slot) -> Result<()> {
        let mut op = self.step("create");
        let mut server = successor(&op, self.spec, index, slot).await?;
        if let Some(holder) = slot.with_volumes() {
            succession::wait_until_free(&op, &holder.model).await?;
        }
        let hidden = succession::hidden_arguments(&server.model);
        let key_stem = self.is_saved.then(|| self.spec.id.key_stem(index, &hidden, op.now()));
        op.membership = Some(Membership { tag: self.spec.id.tag(), key_stem });
        let built = members::create::<ServerResource>(&op, &mut server).await;
        server.model.user_data_wo.take();
        slot.servers.push(server);
        built
    }

    /// Builds the member of a slot that has no server to keep. A build that fails is tried once more.
    pub async fn rebuild(&self, index: usize, slot: &mut Slot) -> Result<()> {
        self.vacate(slot).await?;
        let (place, mut built) = (slot.servers.len(), self.build(index, slot).await);
        if built.as_ref().is_err_and(|error| error.kind == ErrorKind::Failed) {
            // A volume may be what has failed, and a new one holds nothing.
            if slot.servers.get(place).is_some_and(|failed| failed.record.id.is_null()) {
                self.retire_from(place, slot).await?;
            }
            self.vacate(slot).await?;
            built = self.build(index, slot).await;
        }
        built?;
        match slot.servers.len() {
            1 => self.join(index, slot.servers.first()).await,
            count => self.install(index, count.saturating_sub(1), slot).await,
        }
    }

    /// Deletes the member, and then builds its successor. One that is not healthy is deleted too, so that the next
    /// apply tries this member again before it touches another.
    pub async fn replace_in_place(&self, index: usize, slot: &mut Slot) -> Result<()> {
        self.rebuild(index, slot).await?;
        match self.prove(index, slot.servers.first()).await {
            Err(error) if error.kind == ErrorKind::TimedOut => self.vacate(slot).await.and(Err(error)),
            outcome => outcome,
        }
    }

    /// Takes the member out of its pools for an update that restarts it.
    pub async fn restart(&self, index: usize, slot: &mut Slot) -> Result<()> {
        self.withdraw(slot.servers.first()).await?;
        match self.install(index, 0, slot).await {
            Ok(()) => self.prove(index, slot.servers.first()).await,
            Err(error) => {
                let _the_first_error_says_more = self.join(index, slot.servers.first()).await;
                Err(error)
            }
        }
    }

    async fn join(&self, index: usize, server: Option<&ServerState>) -> Result<()> {
        let Some(server) = server else { return Ok(()) };
        Box::pin(self.pools.join(&self.step("create"), self.spec, index, server)).await
    }

    /// Puts a server into the pools, and waits until they find it healthy, unless it is meant to be stopped.
    pub async fn prove(&self, index: usize, server: Option<&ServerState>) -> Result<()> {
        self.join(index, server).await?;
        let Some(server) = server.filter(|_| succession::runs(&self.spec.model(index))) else { return Ok(()) };
        self.pools.wait_until_healthy(&self.step("update"), self.spec, server).await
    }

    async fn withdraw(&self, server: Option<&ServerState>) -> Result<()> {
        self.give_up(server.map(|server| self.pools.of(server)).unwrap_or_default()).await
    }

    /// Drains these places in the pools, and removes them.
    pub async fn give_up(&self, places: Vec<Place>) -> Result<()> {
        Error::all(join_all(places.into_iter().map(|place| Box::pin(self.drain_and_leave(place)))).await)
    }

    async fn drain_and_leave(&self, place: Place) -> Result<()> {
        let turn = self.leaving.lock().await;
        let time = self.pools.drain(&self.step("delete"), self.spec, &place).await?;
        drop(turn);
        // The drain is no work of the cloud's, so only a stop cuts it short.
        self.op.renewed(time + Duration::from_secs(60), "delete").deadline.sleep(time).await?;
        let _turn = self.leaving.lock().await;
        self.pools.leave(&self.step("delete"), &place).await
    }

    /// Deletes the slot's servers, and keeps its address and data volumes for the next.
    async fn vacate(&self, slot: &mut Slot) -> Result<()> {
        self.settle(slot).await?;
        self.spare_foreign_volumes(&slot.servers).await?;
        // In the first create nothing is worth keeping, and each try needs a mark of its own.
        if !self.is_saved || slot.with_address().or(slot.with_volumes()).is_none() {
            return self.retire_from(0, slot).await;
        }
        let holder = slot.with_volumes().or(slot.with_address());
        slot.servers.extend(holder.map(succession::empty_record));
        slot.promote(slot.servers.len() - 1);
        self.free_volumes(slot).await?;
        self.retire_from(1, slot).await
    }

    /// Builds a successor while the member stands. If that fails, the member is left as it was.
    pub async fn replace(&self, index: usize, slot: &mut Slot) -> Result<()> {
        self.settle(slot).await?;
        let built = async {
            for member in slot.servers.iter().take(1).filter(|member| succession::has_volumes(&member.model)) {
                self.withdraw(Some(member)).await?;
                succession::give_up_volumes(&self.step("update"), member, &member.model).await?;
            }
            self.build(index, slot).await?;
            self.prove(index, slot.servers.last()).await
        };
        let outcome = built.await;
        self.decide(index, 1, slot, outcome).await
    }

    /// Installs the successor at `place` if its `trial` has gone well, and else goes back to the member.
    async fn decide(&self, index: usize, place: usize, slot: &mut Slot, trial: Result<()>) -> Result<()> {
        match trial {
            Ok(()) => self.install(index, place, slot).await,
            Err(stopped) if stopped.kind == ErrorKind::Stopped => Err(match slot.with_volumes() {
                Some(_) => stopped.note("It has data volumes to hand over, so it may be down until the next apply."),
                None => stopped,
            }),
            Err(error) => Err(match self.reinstate(index, slot).await {
                Ok(()) => error.note("The old server stays."),
                Err(stuck) => error.note(format!("The old server stays. Undoing the attempt failed too: {stuck}")),
            }),
        }
    }

    /// Deletes the successor, and puts the member back to work: first, unless it needs the successor's volumes.
    async fn reinstate(&self, index: usize, slot: &mut Slot) -> Result<()> {
        if slot.with_volumes().is_some() {
            self.free_volumes(slot).await?;
            self.retire_from(1, slot).await?;
        }
        let op = self.step("update");
        let is_deprived = |member: &&mut ServerState| {
            let ServerState { model, .. } = member;
            succession::has_volumes(model) || succession::in_service(model, model) != *model
        };
        for member in slot.servers.iter_mut().take(1).filter(is_deprived) {
            members::read::<ServerResource>(&op, member, None).await?;
            let planned = succession::in_service(&member.model, &self.spec.model(index));
            members::update::<ServerResource>(&op, &planned, member).await?;
        }
        let joined = self.join(index, slot.servers.first()).await;
        self.retire_from(1, slot).await.and(joined)
    }

    /// Makes the server at `place` the member, brings it in line with the arguments, and only then deletes the others.
    pub async fn install(&self, index: usize, place: usize, slot: &mut Slot) -> Result<()> {
        let has_others = slot.servers.len() > 1;
        if has_others {
            self.settle(slot).await?;
            slot.promote(place);
            self.free_volumes(slot).await?;
            self.spare_foreign_volumes(slot.servers.get(1..).unwrap_or_default()).await?;
        }
        let op = self.step("update");
        for member in slot.servers.iter_mut().take(1) {
            let change = self.spec.plan(&op, index, Some(member)).await?;
            if self.spec.remedy(&change) != Remedy::None {
                members::update::<ServerResource>(&op, &change.planned.model, member).await?;
            }
            if has_others {
                succession::restamp(&op, member).await?;
            }
        }
        self.join(index, slot.servers.first()).await?;
        self.retire_from(1, slot).await
    }

    /// Picks up a slot whose member the plan replaces, wherever an earlier run has left it. Says whether a sound
    /// server is still to be replaced.
    pub async fn mend(&self, index: usize, slot: &mut Slot, is_rolled: bool) -> Result<bool> {
        if slot.servers.len() > 1 || !slot.servers.iter().all(is_built) {
            let op = self.step("create");
            for server in &slot.servers {
                succession::outwait_build(&op, server).await?;
            }
            self.settle(slot).await?;
            read_slot(&op, slot, &Mutex::default()).await?;
        }
        let eligible = Vec::from_iter(slot.eligible().map(|(place, _)| place));
        for &place in &eligible {
            let change = self.spec.plan(&self.step("read"), index, slot.servers.get(place)).await?;
            if matches!(self.spec.remedy(&change), Remedy::None | Remedy::Update) {
                let has_predecessor = place > 0 && eligible.first() == Some(&0);
                let trial = if has_predecessor { self.prove(index, slot.servers.get(place)).await } else { Ok(()) };
                return self.decide(index, place, slot, trial).await.map(|()| false);
            }
        }
        match eligible.first() {
            None if is_rolled => self.replace_in_place(index, slot).await.map(|()| false),
            None => self.rebuild(index, slot).await.map(|()| false),
            Some(_) if slot.servers.len() == 1 => Ok(true),
            Some(&place) => {
                slot.promote(place);
                self.reinstate(index, slot).await.map(|()| true)
            }
        }
    }

    /// An address or a volume changes hands only once no request for it can still land.
    async fn settle(&self, slot: &mut Slot) -> Result<()> {
        for server in slot.servers.iter_mut().filter(|server| !server.ledger.entries.is_empty()) {
            members::settle::<ServerResource>(&self.step("delete"), server).await?;
        }
        Ok(())
    }

    /// Takes the member's data volumes off the slot's other servers.
    async fn free_volumes(&self, slot: &Slot) -> Result<()> {
        let Some((member, others)) = slot.servers.split_first() else { return Ok(()) };
        for other in others.iter().filter(|_| succession::has_volumes(&member.model)) {
            succession::give_up_volumes(&self.step("update"), other, &member.model).await?;
        }
        Ok(())
    }

    async fn spare_foreign_volumes(&self, going: &[ServerState]) -> Result<()> {
        for server in going.iter().filter(|_| self.is_saved) {
            succession::spare_foreign_volumes(&self.step("update"), server).await?;
        }
        Ok(())
    }

    /// Deletes the servers from `place` on, with all that their records hold.
    pub async fn retire_from(&self, place: usize, slot: &mut Slot) -> Result<()> {
        while slot.servers.len() > place {
            self.withdraw(slot.servers.last()).await?;
            let (op, Some(server)) = (self.step("delete"), slot.servers.last_mut()) else { break };
            succession::prepare_deletion(&op, server).await?;
            members::delete::<ServerResource>(&op, server).await?;
            slot.servers.pop();
        }
        Ok(())
    }

    /// One error for each of the first few members that have failed.
    pub fn conclude(&self, outcomes: impl IntoIterator<Item = (usize, Result<()>)>) -> Result<()> {
        let failures =
            Vec::from_iter(outcomes.into_iter().filter_map(|(index, outcome)| Some((index, outcome.err()?))));
        let all = names(self.spec, failures.iter().map(|(index, _)| *index)).filter(|_| failures.len() > MOST_ERRORS);
        let named = failures.into_iter().take(MOST_ERRORS).map(|(index, error)| {
            let name = names(self.spec, [index]).unwrap_or_default();
            Err(Error { message: format!("{name}: {}", error.message), ..error })
        });
        Error::all(named).map_err(|first| all.iter().fold(first, |first, all| first.note(format!("Not done: {all}."))))
    }
}
