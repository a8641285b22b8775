//! The one poller. A wait declares what it passes through and what ends it.

use std::{borrow::Cow, fmt, time::Duration};

use jiff::Timestamp;
use tokio::time::Instant;

use crate::{
    deadline::{Deadline, spoken},
    error::{Error, ErrorKind, Result},
};

/// How long a new object may stay invisible.
const NOT_FOUND_WINDOW: Duration = Duration::from_secs(120);
/// A failed poll says nothing about the object, so a wait outlasts an outage of this length.
const LONGEST_OUTAGE: Duration = Duration::from_secs(120);
/// How long reads may go on showing an object as it was before a write.
const STALE_READ_TIME: Duration = Duration::from_secs(5);

/// A state as the cloud names it. Clouds add their own, so the set is open.
#[derive(Clone, Debug, PartialEq, serde::Deserialize, serde::Serialize)]
pub struct Status(Cow<'static, str>);

impl Status {
    pub const fn named(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }

    /// For a family of statuses, such as Cinder's `error_deleting` and `error_extending`.
    pub fn starts_with(&self, family: &str) -> bool {
        self.0.starts_with(family)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

pub trait Stateful {
    fn status(&self) -> &Status;

    /// The cloud's own reason for a state of failure.
    fn fault(&self) -> Option<String> {
        None
    }
}

pub enum Progress<T> {
    Done(T),
    /// With what was seen, which a timeout reports.
    NotYet(String),
}

/// The gap between polls: short at first, half a second through an ordinary build, longer for a slow one.
pub fn poll_gap(waited: Duration) -> Duration {
    let early = (waited / 2).clamp(Duration::from_millis(100), Duration::from_millis(500));
    early.max(waited / 60).min(Duration::from_secs(5))
}

pub struct Wait<'a, P> {
    deadline: &'a Deadline,
    subject: String,
    poll: P,
    just_created: bool,
    paced_by_poll: bool,
    passing: &'a [Status],
}

impl<'a, P, F, T> Wait<'a, P>
where
    P: FnMut() -> F,
    F: Future<Output = Result<Option<T>>>,
{
    /// `poll` gives `None` when the object is gone. Of its errors, only one of the kind `Failed` ends the wait at once.
    pub fn on(subject: impl Into<String>, deadline: &'a Deadline, poll: P) -> Self {
        Self { deadline, subject: subject.into(), poll, just_created: false, paced_by_poll: false, passing: &[] }
    }

    /// Bears with "not found" for a while.
    pub fn just_created(self) -> Self {
        Self { just_created: true, ..self }
    }

    /// For a poll that is shared with other waits, and keeps its own pace.
    pub fn paced_by_poll(self) -> Self {
        Self { paced_by_poll: true, ..self }
    }

    pub fn through(self, passing: &'a [Status]) -> Self {
        Self { passing, ..self }
    }

    /// Fails at once on a state that is neither a target nor passed through.
    pub async fn until(self, targets: &[Status]) -> Result<T>
    where
        T: Stateful,
    {
        let (subject, passing) = (self.subject.clone(), self.passing);
        let names: Vec<_> = targets.iter().map(Status::to_string).collect();
        let goal = format!("become {}", names.join(" or "));
        self.until_judged(&goal, |object| match object.status() {
            status if targets.contains(status) => Ok(Progress::Done(object)),
            status if passing.contains(status) => Ok(Progress::NotYet(status.to_string())),
            _ => Err(unexpected(&subject, &object, &goal)),
        })
        .await
    }

    pub async fn until_reads_back(self, change: &str, shows: impl Fn(&T) -> bool) -> Result<T> {
        self.until_judged(&format!("show {change}"), |object| {
            Ok(if shows(&object) { Progress::Done(object) } else { Progress::NotYet("the old value".into()) })
        })
        .await
    }

    pub async fn until_found(self) -> Result<T> {
        self.just_created().until_judged("appear", |object| Ok(Progress::Done(object))).await
    }

    /// For an object that may not exist, or may be missing from listings for as long as `lag`.
    pub async fn until_listed(self, lag: Duration) -> Result<Option<T>> {
        let started = Instant::now();
        self.run("be listed", |seen| match seen {
            None if started.elapsed() < lag => Ok(Progress::NotYet("not found".into())),
            seen => Ok(Progress::Done(seen)),
        })
        .await
    }

    /// `check` describes an object that is still there, or fails if the delete has.
    pub async fn until_gone(self, mut check: impl FnMut(&T) -> Result<String>) -> Result<()> {
        self.run("be deleted", |seen| {
            seen.map_or(Ok(Progress::Done(())), |object| check(&object).map(Progress::NotYet))
        })
        .await
    }

    /// `goal` completes "waiting for the object to …".
    pub async fn until_judged<R>(self, goal: &str, mut judge: impl FnMut(T) -> Result<Progress<R>>) -> Result<R> {
        let (subject, just_created, mut missing_since) = (self.subject.clone(), self.just_created, None);
        self.run(goal, |seen| match seen {
            Some(object) => {
                missing_since = None;
                judge(object)
            }
            None if !just_created => {
                Err(Error::failed(format!("While Steady waited for {subject} to {goal}, it was deleted.")))
            }
            None if missing_since.get_or_insert_with(Instant::now).elapsed() < NOT_FOUND_WINDOW => {
                Ok(Progress::NotYet("not found".into()))
            }
            None => Err(Error::failed(format!(
                "The cloud accepted {subject}, but has not shown it for {}. It seems to have discarded it.",
                spoken(NOT_FOUND_WINDOW)
            ))),
        })
        .await
    }

    async fn run<R>(mut self, goal: &str, mut judge: impl FnMut(Option<T>) -> Result<Progress<R>>) -> Result<R> {
        let (started, mut answered_at, mut last_seen) = (Instant::now(), Instant::now(), "nothing yet".to_owned());
        let (mut gap, mut last_failure) = (Duration::ZERO, None);
        let error = loop {
            if !gap.is_zero()
                && let Err(over) = self.deadline.sleep(gap).await
            {
                break over;
            }
            match (self.poll)().await {
                Ok(seen) => match judge(seen)? {
                    Progress::Done(result) => return Ok(result),
                    Progress::NotYet(state) => (answered_at, last_seen, last_failure) = (Instant::now(), state, None),
                },
                Err(error) if error.kind == ErrorKind::Undecided => last_seen = "UNKNOWN".into(),
                Err(error) if error.kind == ErrorKind::Failed => return Err(error),
                Err(error) if error.ends_operation() => break error,
                Err(error) if answered_at.elapsed() >= LONGEST_OUTAGE => {
                    break error.note(format!("No poll has been answered for {}.", spoken(LONGEST_OUTAGE)));
                }
                Err(error) => last_failure = Some(error),
            }
            gap = if self.paced_by_poll { Duration::ZERO } else { poll_gap(started.elapsed()) };
        };
        let error = match last_failure.filter(|_| error.ends_operation()) {
            Some(failure) => error.note(format!("The last poll failed: {failure}")),
            None => error,
        };
        Err(error.note(format!("Steady was waiting for {} to {goal}. Last seen: {last_seen}.", self.subject)))
    }
}

/// Spaces the looks for what a create request may yet make. Each can take several requests, so they are rarer than
/// polls.
pub struct Looks(Instant);

impl Looks {
    pub fn start() -> Self {
        Self(Instant::now())
    }

    pub async fn pause(&self, deadline: &Deadline) -> Result<()> {
        deadline.sleep(poll_gap(self.0.elapsed()) * 4).await
    }

    /// The same for a request that can have no effect after `until`.
    pub async fn pause_for_request(&self, deadline: &Deadline, until: Timestamp) -> Result<()> {
        let waiting = format!("Steady was waiting until {until:.0} for a create request that may still be running.");
        self.pause(deadline).await.map_err(|over| over.note(waiting))
    }
}

/// Tells work that the cloud has rolled back from a stale read of the time before it began.
pub struct Rollback {
    accepted_at: Instant,
    has_begun: bool,
}

impl Rollback {
    pub fn watch() -> Self {
        Self { accepted_at: Instant::now(), has_begun: false }
    }

    /// Call it with each poll that does not show the work done.
    pub fn has_happened(&mut self, is_at_work: bool) -> bool {
        self.has_begun |= is_at_work;
        !is_at_work && (self.has_begun || self.accepted_at.elapsed() > STALE_READ_TIME)
    }
}

/// The error for a state that a wait cannot go on from.
pub fn unexpected(subject: &str, object: &impl Stateful, goal: &str) -> Error {
    let error = Error::failed(format!("Steady waited for {subject} to {goal}, but its status is {}.", object.status()));
    match object.fault() {
        Some(reason) => error.note(format!("  {reason}")),
        None => error,
    }
}

#[cfg(test)]
mod tests {
    use tokio_util::sync::CancellationToken;

    use super::*;

    const BUILD: Status = Status::named("BUILD");
    const ACTIVE: Status = Status::named("ACTIVE");

    impl Stateful for Status {
        fn status(&self) -> &Status {
            self
        }
    }

    type Poll = Result<Option<Status>>;

    /// Waits for ACTIVE over the given polls, the last of which repeats. Also gives the time taken.
    async fn build(polls: &[Poll]) -> (Result<Status>, Duration) {
        let deadline = Deadline::new(Duration::from_secs(1800), Some("create"), CancellationToken::new());
        let mut polls = polls.iter().chain(std::iter::repeat(polls.last().unwrap())).cloned();
        let started = Instant::now();
        let wait = Wait::on("server 1", &deadline, || std::future::ready(polls.next().unwrap()));
        (wait.just_created().through(&[BUILD]).until(&[ACTIVE]).await, started.elapsed())
    }

    fn failed_poll() -> Poll {
        Err(Error::new(ErrorKind::Answered { status: 500, code: None }, "broken"))
    }

    #[tokio::test(start_paused = true)]
    async fn a_timeout_names_the_last_state_and_the_setting() {
        let (result, took) = build(&[Ok(Some(BUILD))]).await;
        let message = result.unwrap_err().message;
        assert!(message.contains("Last seen: BUILD") && message.contains("timeouts { create"), "{message}");
        assert_eq!(took.as_secs(), 1800);
    }

    #[tokio::test(start_paused = true)]
    async fn a_state_that_is_not_listed_fails_at_once_and_is_named() {
        let (result, took) = build(&[Ok(Some(Status::named("MELTING")))]).await;
        assert!(result.unwrap_err().message.contains("MELTING"));
        assert_eq!(took, Duration::ZERO);
    }

    #[tokio::test(start_paused = true)]
    async fn a_new_object_may_be_missing_for_two_minutes() {
        assert!(build(&[Ok(None), Ok(None), Ok(Some(ACTIVE))]).await.0.is_ok());
        let (result, took) = build(&[Ok(None)]).await;
        assert!(result.unwrap_err().message.contains("discarded"));
        assert!((120..125).contains(&took.as_secs()), "{took:?}");
    }

    #[tokio::test(start_paused = true)]
    async fn an_object_that_is_not_listed_is_given_up_after_the_lag() {
        let (deadline, started) =
            (Deadline::new(Duration::from_secs(60), None, CancellationToken::new()), Instant::now());
        let wait = Wait::on("address 1", &deadline, || std::future::ready(Poll::Ok(None)));
        assert_eq!(wait.until_listed(Duration::from_secs(15)).await.unwrap(), None);
        assert_eq!(started.elapsed().as_secs(), 15);
    }

    #[tokio::test(start_paused = true)]
    async fn failed_polls_end_a_wait_only_after_two_minutes_with_no_answer() {
        let outage = || std::iter::repeat_n(failed_poll(), 30);
        let two_outages: Vec<_> = outage().chain([Ok(Some(BUILD))]).chain(outage()).chain([Ok(Some(ACTIVE))]).collect();
        assert!(build(&two_outages).await.0.is_ok());
        let (result, took) = build(&[failed_poll()]).await;
        assert_eq!(result.unwrap_err().status(), Some(500));
        assert!((120..125).contains(&took.as_secs()), "{took:?}");
    }

    #[tokio::test(start_paused = true)]
    async fn a_stale_read_is_no_rollback_until_the_work_was_seen_or_time_has_passed() {
        let mut seen_at_work = Rollback::watch();
        assert_eq!([false, true, false].map(|at_work| seen_at_work.has_happened(at_work)), [false, false, true]);
        let mut never_seen = Rollback::watch();
        tokio::time::sleep(Duration::from_secs(6)).await;
        assert!(never_seen.has_happened(false));
    }
}
