//! The one send loop. Every request passes through it, and nothing else repeats one.

mod clock;
pub mod download;
mod limit;
mod message;
mod pace;
mod payload;
mod refusal;
mod table;
#[cfg(test)]
mod tests;
mod transport;

use std::time::Duration;

use async_trait::async_trait;
use backon::{BackoffBuilder, ExponentialBuilder};
use jiff::{SignedDuration, Timestamp};
use tokio::time::Instant;
use uuid::Uuid;

use crate::{
    deadline::{Deadline, spoken},
    error::{Error, ErrorKind, Result},
};
use clock::CloudClock;
pub use clock::shifted;
pub use message::{Access, ErrorReader, Reply, Request, Token};
use pace::Pacer;
pub use payload::{Bytes, Chunks, Payload};
use refusal::Refusal;
use table::{Action, Cause};
pub use transport::Http;
use transport::{Failure, Transport};

/// How long Ctrl-C waits for the answer to a write that is on the wire.
const STOP_GRACE: Duration = Duration::from_secs(1);

const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(200))
    .with_max_delay(Duration::from_secs(8))
    .with_jitter()
    .without_max_times();

/// What the loop cannot know by itself.
#[async_trait]
pub trait Caller: Sync {
    /// The token to send, after signing in again if the current one was `rejected`.
    async fn token(&self, rejected: Option<&Token>) -> Result<Option<Token>>;

    /// Whether a write whose reply was lost has taken effect. `None` when that cannot be read.
    async fn took_effect(&self) -> Result<Option<bool>>;

    /// What reading the object says about a conflict that has no typed code.
    async fn occupancy(&self) -> Result<Occupancy>;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Occupancy {
    /// At work on something that will end.
    Busy,
    /// Was at work, and the caller has waited until that ended.
    Freed,
    /// Free now, though it may have been busy a moment ago.
    Idle,
    /// In a state that will not pass, such as a lock.
    Blocked,
}

/// How long the cloud may go on with a request whose connection is gone.
pub const PENDING_TIME: SignedDuration = SignedDuration::from_mins(2);

/// What a write may have done without our being told.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Doubt {
    /// The attempts that may have done the work.
    pub unanswered: u32,
    /// When the latest of those that may still be running was sent, by the cloud's clock.
    pub running_since: Option<Timestamp>,
}

impl Doubt {
    /// Whether this refusal of a repeat may have come because an earlier attempt landed after all.
    pub fn explains(&self, error: &Error) -> bool {
        self.running_since.is_some() && matches!(error.status(), Some(400..500))
    }
}

pub struct Client {
    transport: Box<dyn Transport>,
    pacer: Pacer,
    clock: CloudClock,
}

impl Client {
    pub fn new(transport: impl Transport + 'static, requests_per_second: impl Into<Option<f64>>) -> Self {
        Self { transport: Box::new(transport), pacer: Pacer::new(requests_per_second), clock: CloudClock::default() }
    }

    /// The time by the cloud's clock.
    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// Gives no reply for a write whose own was lost, and which was then seen to have taken effect.
    pub async fn send(
        &self,
        request: Request,
        caller: &dyn Caller,
        deadline: &Deadline,
        doubt: &mut Doubt,
    ) -> Result<Option<Reply>> {
        let mut last_error = None;
        let result = self.repeat(request, caller, deadline, doubt, &mut last_error).await;
        result.map_err(|error| match last_error {
            Some(last) if error.ends_operation() => error.note(format!("Before that: {last}")),
            _ => error,
        })
    }

    /// Leaves in `last_error` the latest failure that it meant to repeat.
    async fn repeat(
        &self,
        mut request: Request,
        caller: &dyn Caller,
        deadline: &Deadline,
        doubt: &mut Doubt,
        last_error: &mut Option<Error>,
    ) -> Result<Option<Reply>> {
        let mut backoff = BACKOFF.build();
        let mut streak: Option<Streak> = None;
        let mut rejected = None;
        loop {
            let token = caller.token(rejected.take().as_ref()).await?;
            let (sent_at, attempt) = self.attempt(&request, token.as_ref(), deadline).await?;
            let (cause, error, retry_after) = match attempt {
                Ok(reply) if reply.status.is_success() => {
                    // The platform runs one request at a time under a key, so this is the earlier one's answer.
                    if streak.is_some_and(|run| run.cause == Cause::KeyInProgress) {
                        *doubt = Doubt::default();
                    }
                    return Ok(Some(reply));
                }
                Ok(reply) => {
                    let refusal = Refusal::read(&reply, request.read_error, self.now());
                    let cause = table::classify(&refusal, &request, caller).await?;
                    (cause, refusal.to_error(&request, token.as_ref()), refusal.retry_after)
                }
                Err(failure) => (failure.cause, failure.error, None),
            };
            *doubt = cause.raise(*doubt, sent_at);
            if error.ends_operation() {
                return Err(error);
            }

            let run = streak.take().filter(|run| run.cause == cause).map_or_else(|| Streak::of(cause), Streak::longer);
            let action = table::action(cause, request.access);
            if !action.allows(run.count, run.since.elapsed()) {
                return Err(cause.explain(error, request.access));
            }
            streak = Some(run);
            if action == Action::SignInAgain {
                rejected = token;
                continue;
            }

            // A pause after a wait would only let another client take the object first.
            let own_pause = || if cause == Cause::ObjectFreed { None } else { backoff.next() };
            let pause = retry_after.filter(|asked| !asked.is_zero()).or_else(own_pause).unwrap_or_default();
            if pause >= deadline.remaining() {
                let asked = retry_after.map(|asked| format!("The cloud asks for a wait of {}. ", spoken(asked)));
                let reason =
                    format!("{}No time is left to repeat it. {}", asked.unwrap_or_default(), deadline.describe());
                return Err(cause.explain(error, request.access).note(reason));
            }
            if cause == Cause::Throttled {
                self.pacer.throttled(pause);
            }
            *last_error = Some(error.clone());
            deadline.sleep(pause).await?;

            if action == Action::LookFirst {
                match caller.took_effect().await {
                    Ok(Some(true)) => return Ok(None),
                    Ok(Some(false)) => {}
                    Ok(None) => return Err(error.note("Its effect cannot be read, so Steady did not repeat it.")),
                    Err(failed) if failed.ends_operation() => return Err(failed),
                    Err(failed) => return Err(error.note(format!("Looking for its effect failed too: {failed}"))),
                }
            }
            if cause.is_stored_under_key() {
                request.key = request.key.map(|_| Uuid::new_v4());
            }
        }
    }

    /// One paced, logged attempt and when it left. `Err` means that nothing was sent.
    async fn attempt(
        &self,
        request: &Request,
        token: Option<&Token>,
        deadline: &Deadline,
    ) -> Result<(Timestamp, Result<Reply, Failure>)> {
        let permit = deadline.bound(self.pacer.permit(request.service, request.access == Access::Shortcut)).await?;
        let (sent_at, started) = (self.now(), Instant::now());
        let abandoned = async {
            let over = deadline.passed().await;
            if request.access == Access::Write && over.kind == ErrorKind::Stopped {
                tokio::time::sleep_until(started + STOP_GRACE).await;
            }
            over.note(format!("{request} had no answer yet."))
        };
        let outcome = tokio::select! {
            biased;
            outcome = self.transport.exchange(request, token) => outcome,
            error = abandoned => Err(Failure { cause: Cause::Lost, error }),
        };
        let took = started.elapsed().as_millis();
        match &outcome {
            Ok(reply) => {
                if request.is_to_cloud {
                    self.clock.learn(&reply.headers);
                    permit.answered(limit::published(&reply.headers, self.now()));
                }
                tracing::debug!(
                    "{request}: {} in {took} ms {}",
                    reply.status.as_u16(),
                    reply.request_id().unwrap_or("")
                );
            }
            Err(failure) => tracing::debug!("{request}: {:?} after {took} ms", failure.cause),
        }
        Ok((sent_at, outcome))
    }
}

/// Failures of one cause in a row.
struct Streak {
    cause: Cause,
    since: Instant,
    count: u32,
}

impl Streak {
    fn of(cause: Cause) -> Self {
        Self { cause, since: Instant::now(), count: 1 }
    }

    fn longer(self) -> Self {
        Self { count: self.count + 1, ..self }
    }
}
