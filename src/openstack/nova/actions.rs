//! Nova's actions, which are accepted at once and may fail later without leaving a trace on the server.

use jiff::{SignedDuration, Timestamp};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    server::{ERROR, Server},
    servers::Servers,
};
use crate::{
    client::shifted,
    error::{Error, ErrorKind, Result},
    openstack::{
        kind::{Id, Kind, Location, Query, utc},
        service::Service,
    },
    wait::{Progress, Status, Wait, unexpected},
};

#[derive(Clone, Deserialize)]
struct PastAction {
    request_id: Id<Self>,
    action: String,
    /// Set when it failed.
    message: Option<String>,
    #[serde(deserialize_with = "utc")]
    start_time: Option<Timestamp>,
}

impl Kind for PastAction {
    const LOCATION: Location =
        Location::new(Service::Compute, "action", "os-instance-actions", ["instanceAction", "instanceActions"]);

    fn id(&self) -> &Id<Self> {
        &self.request_id
    }

    fn name(&self) -> Option<&str> {
        Some(&self.action)
    }
}

impl Servers<'_> {
    /// Starts an action, whose beginning or end `shows` can see.
    pub(super) async fn act(
        self,
        id: &Id<Server>,
        action: Value,
        shows: impl Fn(&Server) -> bool + Send + Sync,
    ) -> Result<()> {
        self.write(id, self.when_free(Method::POST, id, &["action"]).json(action), shows).await
    }

    /// Starts an action, and waits until the server has reached `goal` or has come to rest short of it.
    pub(super) async fn carry_out(
        self,
        id: &Id<Server>,
        (action, argument): (&str, Value),
        goal: &str,
        is_there: impl Fn(&Server) -> bool + Send + Sync,
    ) -> Result<Server> {
        let asked_at = self.now();
        self.act(id, json!({ action: argument }), |server| server.is_busy() || is_there(server)).await?;
        self.see_through(id, (action.trim_start_matches("os-"), asked_at), goal, is_there).await
    }

    pub(super) async fn see_through(
        self,
        id: &Id<Server>,
        (name, asked_at): (&str, Timestamp),
        goal: &str,
        is_there: impl Fn(&Server) -> bool + Send + Sync,
    ) -> Result<Server> {
        let (watcher, mut began) = (self.watcher(id), false);
        // Idle and unchanged is either a stale read or an action that failed. Only the history tells which.
        let poll = || async {
            let Some(server) = watcher.status().await? else { return Ok(None) };
            let failed = !server.is_busy() && !is_there(&server) && self.has_failed(id, name, asked_at).await?;
            Ok(Some((server, failed)))
        };
        let wait = Wait::on(id.labelled(), &self.deadline, poll).paced_by_poll();
        wait.until_judged(goal, |(server, failed)| {
            began |= server.is_busy();
            let seen = format!("{} with flavor {}", server.activity(), server.flavor.original_name);
            match &server.status {
                _ if server.is_busy() => Ok(Progress::NotYet(seen)),
                status if *status == ERROR => Err(unexpected(&id.labelled(), &server, goal)),
                _ if is_there(&server) => Ok(Progress::Done(server)),
                _ if failed || began => Err(Error::failed(format!(
                    "The {name} failed: the server did not {goal}, and fell back to {seen}. \
                     `openstack server event list {id}` may say why."
                ))),
                _ => Ok(Progress::NotYet(seen)),
            }
        })
        .await
    }

    pub(super) async fn has_failed(self, id: &Id<Server>, action: &str, asked_at: Timestamp) -> Result<bool> {
        // The cloud's clock is known only to the second.
        let since = shifted(asked_at, SignedDuration::from_secs(-2));
        // The newest come first.
        let history = match self.beneath::<PastAction>(id).list(Query::new()).await {
            Err(hidden) if hidden.status() == Some(403) => return Ok(false),
            history => history?,
        };
        let latest = history.into_iter().find(|past| past.action == action);
        Ok(latest.is_some_and(|past| past.message.is_some() && past.start_time >= Some(since)))
    }

    /// Sends the action once, and waits until the server has come to rest in `target`.
    pub async fn carry_out_once(
        self,
        id: &Id<Server>,
        (action, argument): (&str, Value),
        target: &Status,
        on_accepted: impl FnOnce(),
    ) -> Result<Server> {
        let (asked_at, history) = (self.now(), format!("`openstack server event list {id}`"));
        // With no `done_if`, the send loop does not repeat it after a lost reply.
        let call = self.when_free(Method::POST, id, &["action"]).json(json!({ action: argument }));
        call.send().await.map_err(|error| {
            if error.kind == ErrorKind::Unreachable || error.status().is_some_and(|status| status >= 500) {
                error.note(format!("{history} shows whether the cloud did it."))
            } else {
                error
            }
        })?;
        on_accepted();

        let is_there = |server: &Server| server.status == *target;
        let server = self.see_through(id, (action, asked_at), &format!("become {target}"), is_there).await?;
        if self.has_failed(id, action, asked_at).await? {
            return Err(Error::failed(format!(
                "The {action} failed, though the server is {target}. {history} may say why."
            )));
        }
        Ok(server)
    }
}
