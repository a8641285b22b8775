//! Sends a create so that it is neither lost nor doubled.

use std::{sync::Mutex, time::Duration};

use jiff::Timestamp;
use uuid::Uuid;

use super::{
    book::{Ledger, OWN},
    entry::{Entry, Proof, Search},
    tracked::{Slot, Tracked},
};
use crate::{
    Locked,
    client::{Doubt, PENDING_TIME, Reply, shifted},
    error::{Error, ErrorKind, Result},
    openstack::{Call, Id, Kind, Served, Services},
};

/// If no listing can be had for so long after a lost reply, the outcome is left to the next run.
const LOOK_TIME: Duration = Duration::from_secs(120);

/// One object to create.
pub struct Order<'a> {
    /// The name of its entry. The call must carry the ledger's labels for that.
    pub entry: &'a str,
    pub kind: &'a dyn Tracked,
    pub call: Call<'a>,
    /// The name that the call gives the object.
    pub name: &'a str,
    pub proof: Proof,
}

impl Ledger {
    /// Puts the id into `slot` as soon as it is known, and gives the object once `wait` does.
    ///
    /// Sends nothing if `slot` has an object already, taken over from a run that was killed.
    pub async fn create<K: Served, F: Future<Output = Result<K>>>(
        &mut self,
        cloud: &Services<'_>,
        order: Order<'_>,
        slot: &mut dyn Slot,
        wait: impl Fn(Id<K>) -> F,
    ) -> Result<K> {
        if let Some(id) = slot.id() {
            return cloud.of::<K>().existing(&Id::new(id)).await;
        }
        let (name, kind) = (order.entry, order.kind);
        let (mut id, mut failed) = (self.send::<K>(cloud, order).await?, Vec::new());
        loop {
            slot.hold(Some(&id));
            let outcome = wait(Id::new(&id)).await;
            let may_be_unseen = outcome.as_ref().is_err_and(|error| error.kind != ErrorKind::Failed);
            self.set_unseen(name, &id, may_be_unseen.then(|| shifted(cloud.now(), PENDING_TIME)));
            let error = match outcome {
                Err(error) if !may_be_unseen => error,
                outcome => return outcome,
            };
            // If the request was repeated, it may have failed only because the first one got there.
            failed.push(id);
            let Some(search) = self.entries.get(name).and_then(|entry| entry.search.as_ref()) else {
                return Err(error);
            };
            let candidates = kind.candidates(cloud, &self.stamp(cloud, name)).await.unwrap_or_default();
            let mut twins = search.made(&candidates).into_iter();
            let healthy = twins.find(|twin| twin.is_healthy && twin.name == search.name && !failed.contains(&twin.id));
            id = healthy.ok_or(error)?.id.clone();
        }
    }

    /// Accounts for a request that another operation has sent for the resource's own object, among others.
    pub fn note_shared_request(
        &mut self,
        cloud: &Services<'_>,
        name: &str,
        made: &dyn Slot,
        began_at: Timestamp,
        doubt: Doubt,
    ) {
        let search = Search::new(name, Proof::Stamp, began_at).after(doubt, cloud.now());
        self.put(OWN, Entry::after_call(None, made.id(), search));
    }

    async fn send<K: Served>(&mut self, cloud: &Services<'_>, order: Order<'_>) -> Result<String> {
        let (search, stamp) = (Search::new(order.name, order.proof, cloud.now()), self.stamp(cloud, order.entry));
        // A companion can be dropped and made again within the day that a key is remembered. The resource's own key
        // may have been used by a request that was refused, or by the run that was taken over.
        let is_first_use = order.entry == OWN
            && !std::mem::replace(&mut self.is_key_used, true)
            && self.mark.as_ref().is_none_or(|mark| mark.claim.is_none());
        let key = if is_first_use { self.key } else { Uuid::new_v4() };
        let found = Mutex::new(None);
        let look = || async {
            let candidates = order.kind.candidates(&cloud.within(LOOK_TIME), &stamp).await?;
            let best = search.made(&candidates).first().map(|object| object.id.clone());
            found.locked().clone_from(&best);
            Ok(best.is_some())
        };
        let (mut doubt, made_id) = (Doubt::default(), order.call.made_id.clone());
        let outcome = order.call.idempotency_key(key).done_if(look).exchange(&mut doubt).await;
        cloud.of::<K>().forget_names();

        let answer =
            outcome.map(|reply| reply.as_ref().map(|reply| created_id::<K>(reply, made_id.as_deref())).transpose());
        let accepted_without_id = matches!(answer, Ok(Err(_)));
        if accepted_without_id {
            doubt = Doubt { unanswered: doubt.unanswered + 1, running_since: Some(cloud.now()) };
        }
        if accepted_without_id || answer.as_ref().is_err_and(|error| doubt.explains(error)) {
            let _the_first_error_says_more = look().await;
        }
        let adopted = found.locked().take();
        doubt.unanswered = doubt.unanswered.saturating_sub(adopted.is_some().into());
        let made = adopted.map_or_else(|| answer??.ok_or_else(|| Error::malformed("The cloud gave no reply.")), Ok);
        let before = self.entries.remove(order.entry);
        self.put(order.entry, Entry::after_call(before, made.clone().ok(), search.after(doubt, cloud.now())));
        made
    }
}

fn created_id<K: Kind>(reply: &Reply, made_id: Option<&str>) -> Result<String> {
    let body: serde_json::Value = reply.json()?;
    let given = K::id_in_reply(&body).filter(|id| !id.is_empty());
    let id = match (K::PARENT, made_id) {
        // The request tells only the first half.
        (Some(_), Some(parent)) => given.map(|own| Id::<K>::beneath(parent, own).to_string()),
        _ => made_id.or(given).map(Into::into),
    };
    id.ok_or_else(|| reply.malformed("it has no id"))
}
