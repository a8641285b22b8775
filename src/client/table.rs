//! The retry contract: why an attempt failed, and what follows from that.

use std::time::Duration;

use jiff::Timestamp;

use super::{Access, Caller, Doubt, Occupancy, Request, refusal::Refusal};
use crate::error::{Error, Result};

const TWO_MINUTES: Duration = Duration::from_secs(120);
/// Enough for a hiccup, and short enough for a wrong `auth_url`.
const FIRST_CONTACT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// 429.
    Throttled,
    /// 409 with `Retry-After`, from the project's queue.
    ProjectBusy,
    /// A conflict with an object that is at work.
    ObjectBusy,
    /// A conflict with an object that was free by the time we looked.
    ObjectWasBusy,
    /// A conflict with an object whose work we have seen end.
    ObjectFreed,
    KeyInProgress,
    DependencyNotReady,
    NotConnected,
    /// The connection dropped or timed out after sending.
    Lost,
    /// 503.
    Unavailable,
    /// 502, 504 or a proxy's own 5xx: the handler behind the gateway may still be running.
    GatewayFault,
    ServerFault,
    TokenRejected,
    /// Any other 4xx, a redirect or a bad certificate.
    Refused,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Fail,
    Repeat,
    RepeatOnce,
    RepeatFor(Duration),
    /// Repeat only if the write has not taken effect.
    LookFirst,
    SignInAgain,
}

pub fn action(cause: Cause, access: Access) -> Action {
    match (cause, access) {
        (Cause::NotConnected | Cause::Lost, Access::FirstContact) => Action::RepeatFor(FIRST_CONTACT),
        (Cause::NotConnected | Cause::Lost | Cause::Unavailable, Access::Shortcut) => Action::Fail,
        (Cause::GatewayFault | Cause::ServerFault, Access::Poll) => Action::RepeatFor(TWO_MINUTES),
        (Cause::Throttled | Cause::ProjectBusy | Cause::ObjectBusy | Cause::NotConnected, _) => Action::Repeat,
        (Cause::ObjectFreed, _) => Action::Repeat,
        (Cause::ObjectWasBusy, _) => Action::RepeatOnce,
        (Cause::KeyInProgress | Cause::DependencyNotReady, _) => Action::RepeatFor(TWO_MINUTES),
        (Cause::Lost, Access::Write) => Action::LookFirst,
        (Cause::Unavailable, Access::Write) => Action::Fail,
        (Cause::Lost | Cause::Unavailable, _) => Action::Repeat,
        (Cause::TokenRejected, _) => Action::SignInAgain,
        (Cause::GatewayFault | Cause::ServerFault | Cause::Refused, _) => Action::Fail,
    }
}

impl Action {
    /// Whether to go on after so many failures of one cause in a row, over so long a time.
    pub fn allows(self, failures: u32, lasting: Duration) -> bool {
        match self {
            Self::Fail => false,
            Self::Repeat | Self::LookFirst => true,
            Self::RepeatOnce | Self::SignInAgain => failures == 1,
            Self::RepeatFor(limit) => lasting < limit,
        }
    }
}

/// Goes by status, header and typed code, never by the message.
pub async fn classify(refusal: &Refusal, request: &Request, caller: &dyn Caller) -> Result<Cause> {
    Ok(match (refusal.status, refusal.code.as_deref()) {
        (429, _) => Cause::Throttled,
        (503, _) => Cause::Unavailable,
        (500 | 501, _) => Cause::ServerFault,
        (502.., _) => Cause::GatewayFault,
        (401, _) if request.signed => Cause::TokenRejected,
        (409, Some("idempotency_key_in_progress")) => Cause::KeyInProgress,
        (409, _) if refusal.retry_after.is_some() => Cause::ProjectBusy,
        (_, Some(code)) if request.not_ready.contains(&code) => Cause::DependencyNotReady,
        (status, _) if request.busy_status == Some(status) => match caller.occupancy().await? {
            Occupancy::Busy => Cause::ObjectBusy,
            Occupancy::Freed => Cause::ObjectFreed,
            Occupancy::Idle => Cause::ObjectWasBusy,
            Occupancy::Blocked => Cause::Refused,
        },
        _ => Cause::Refused,
    })
}

impl Cause {
    /// A platform that remembers answers would give this one again, so the repeat needs a new key.
    pub fn is_stored_under_key(self) -> bool {
        matches!(self, Self::DependencyNotReady | Self::ObjectBusy | Self::ObjectWasBusy | Self::ObjectFreed)
    }

    pub fn raise(self, doubt: Doubt, sent_at: Timestamp) -> Doubt {
        match self {
            Self::Lost | Self::GatewayFault => Doubt { unanswered: doubt.unanswered + 1, running_since: Some(sent_at) },
            Self::KeyInProgress => Doubt { unanswered: doubt.unanswered.max(1), running_since: Some(sent_at) },
            // The handler has ended, though perhaps after its work.
            Self::Unavailable | Self::ServerFault => Doubt { unanswered: doubt.unanswered + 1, ..doubt },
            _ => doubt,
        }
    }

    /// Says why Steady gave up, where the cloud's message does not.
    pub fn explain(self, error: Error, access: Access) -> Error {
        match (self, access) {
            (Self::ProjectBusy | Self::ObjectBusy | Self::ObjectFreed, _) => error
                .note("It stayed busy. Another run or a person may be working in the same project; run applies one at a time."),
            (Self::Unavailable | Self::GatewayFault | Self::ServerFault, Access::Write) => {
                error.note("Steady did not repeat this write, because a repeat could do the work, and bill you, twice.")
            }
            _ => error,
        }
    }
}
