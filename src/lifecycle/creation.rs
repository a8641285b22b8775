//! Sends a create so that it is neither lost nor doubled.

use std::{collections::BTreeSet, sync::Mutex};

use jiff::SignedDuration;
use uuid::Uuid;

use super::{
    Record, Resource, State,
    record::Unanswered,
    settling::{self, best_first},
};
use crate::{
    Locked,
    client::{Doubt, PENDING_TIME, Reply, shifted},
    engine::{Model, Value},
    error::{Error, ErrorKind, Result},
    openstack::{Api, Call, Id, Kind, stamp::Part},
};

/// Allows for services whose clocks differ.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_secs(30);
/// An object with our stamp that is made later than this is taken for someone's clone.
const TWIN_TIME: SignedDuration = SignedDuration::from_mins(10);

/// Creates the resource's own object, records its id at once, and waits until it is ready.
pub async fn create<R: Resource>(api: &Api<'_>, state: &mut State<R::Model>, call: Call<'_>) -> Result<R::Object> {
    let mut search = Unanswered {
        name: state.model.to_object().get("name").as_text().map(str::to_owned).into(),
        ..Unanswered::starting(api)
    };
    if !R::STAMPED {
        let earlier = R::candidates(api, state).await?;
        search.earlier_ids = earlier.iter().map(|object| object.id().to_string()).collect::<BTreeSet<_>>().into();
    }
    let (key, as_sent) = (state.record.stamp(api)?.key, state.clone());
    let mut id =
        send(api, &mut state.record, call.idempotency_key(key), search, || R::candidates(api, &as_sent)).await?;
    let mut failed = Vec::new();
    loop {
        state.record.id = id.to_string().into();
        let error = match R::wait_until_ready(api, &id).await {
            Err(error) if error.kind == ErrorKind::Failed => error,
            Err(error) => {
                // It may not be visible yet, and the next refresh must not take that for a deletion.
                state.record.pending_until = shifted(api.now(), PENDING_TIME).into();
                return Err(error);
            }
            ready => return ready,
        };
        // If the request was repeated, it may have failed only because the first one got there.
        failed.push(id);
        let twins = settling::twins::<R>(api, state).await.unwrap_or_default();
        let healthy = twins.into_iter().find(|twin| twin.is_healthy() && !failed.contains(twin.id()));
        id = healthy.ok_or(error)?.id().clone();
    }
}

/// Creates an object that belongs to the resource. The call must carry the stamp for that `part`.
pub async fn create_part<K: Kind>(api: &Api<'_>, record: &mut Record, part: Part, call: Call<'_>) -> Result<Id<K>> {
    let stamp = record.stamp(api)?.for_part(part);
    // A part can be dropped and made again within the day that a key is remembered.
    send(api, record, call.idempotency_key(Uuid::new_v4()), Unanswered::starting(api), || api.stamped(&stamp)).await
}

async fn send<K: Kind, F: Future<Output = Result<Vec<K>>> + Send>(
    api: &Api<'_>,
    record: &mut Record,
    call: Call<'_>,
    search: Unanswered,
    candidates: impl Fn() -> F + Send + Sync,
) -> Result<Id<K>> {
    let found = Mutex::new(None);
    let look = || async {
        let best = best_first(candidates().await?, &search).first().map(|object| object.id().clone());
        *found.locked() = best.clone();
        Ok(best.is_some())
    };
    let mut doubt = Doubt::default();
    let outcome = call.done_if(look).exchange(&mut doubt).await;
    api.forget_names::<K>();

    let answer = outcome.map(|reply| reply.as_ref().map(created_id).transpose());
    let accepted_without_id = matches!(answer, Ok(Err(_)));
    if accepted_without_id {
        doubt = Doubt { unanswered: doubt.unanswered + 1, running_since: Some(api.now()) };
    }
    if accepted_without_id || answer.as_ref().is_err_and(|error| doubt.explains(error)) {
        let _the_first_error_says_more = look().await;
    }
    let adopted = found.locked().take();
    doubt.unanswered = doubt.unanswered.saturating_sub(adopted.is_some().into());
    record.remember(doubt, search, api);
    match adopted {
        Some(id) => Ok(id),
        None => answer??.ok_or_else(|| Error::malformed("The cloud gave no reply.")),
    }
}

fn created_id<K: Kind>(reply: &Reply) -> Result<Id<K>> {
    let body: serde_json::Value = reply.json()?;
    let id = K::id_in_reply(&body).filter(|id| !id.is_empty());
    id.map(Id::new).ok_or_else(|| reply.malformed("it has no id"))
}

impl Unanswered {
    fn starting(api: &Api<'_>) -> Self {
        Self { from: shifted(api.now(), -CLOCK_SLACK).into(), ..Self::default() }
    }
}

impl Record {
    fn remember(&mut self, doubt: Doubt, search: Unanswered, api: &Api<'_>) {
        if doubt.unanswered == 0 {
            return;
        }
        // A handler that has ended leaves a time that is past, even by a clock read to the second.
        let ended = shifted(api.now(), SignedDuration::from_secs(-2));
        let running_until = doubt.running_since.map(|sent| shifted(sent, PENDING_TIME));
        self.pending_until = self.pending_until.as_option().max(running_until.or(Some(ended))).into();

        let earlier = self.unanswered_create.take().as_option().unwrap_or_default();
        self.unanswered_create = Value::Value(Unanswered {
            requests: (earlier.requests.unwrap_or(0) + i64::from(doubt.unanswered)).into(),
            from: earlier.from.or(search.from),
            until: shifted(api.now(), TWIN_TIME).into(),
            running_until: earlier.running_until.as_option().max(running_until).into(),
            object_was_held: earlier.object_was_held,
            name: earlier.name.or(search.name),
            earlier_ids: earlier.earlier_ids.or(search.earlier_ids),
        });
    }
}
