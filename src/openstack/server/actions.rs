//! Nova's actions, which are accepted at once and may fail later without leaving a trace on the server.

use jiff::{SignedDuration, Timestamp};
use reqwest::Method;
use serde::Deserialize;

use super::{ERROR, Server, watch::Watcher};
use crate::{
    client::shifted,
    error::{Error, Result},
    openstack::{Api, Id, kind::utc},
    wait::{Progress, Wait, unexpected},
};

#[derive(Deserialize)]
struct History {
    /// The newest first.
    #[serde(rename = "instanceActions")]
    actions: Vec<PastAction>,
}

#[derive(Deserialize)]
struct PastAction {
    action: String,
    /// Set when it failed.
    message: Option<String>,
    #[serde(deserialize_with = "utc")]
    start_time: Option<Timestamp>,
}

impl Api<'_> {
    /// Starts an action, whose beginning or end `shows` can see.
    pub(super) async fn act(
        &self,
        id: &Id<Server>,
        action: serde_json::Value,
        shows: impl Fn(&Server) -> bool + Send + Sync,
    ) -> Result<()> {
        let shows = &shows;
        let call = self.server_write(Method::POST, id, &["action"]).json(action);
        call.done_if(move || async move { Ok(self.get(id).await?.is_some_and(|server| shows(&server))) }).send().await
    }

    /// Starts an action, and waits until the server has reached `goal` or has come to rest short of it.
    pub(super) async fn carry_out(
        &self,
        id: &Id<Server>,
        (action, argument): (&str, serde_json::Value),
        goal: &str,
        is_there: impl Fn(&Server) -> bool + Send + Sync,
    ) -> Result<Server> {
        let asked_at = self.now();
        self.act(id, serde_json::json!({ action: argument }), |server| server.is_busy() || is_there(server)).await?;
        self.see_through(id, (action.trim_start_matches("os-"), asked_at), goal, is_there).await
    }

    pub(super) async fn see_through(
        &self,
        id: &Id<Server>,
        (name, asked_at): (&str, Timestamp),
        goal: &str,
        is_there: impl Fn(&Server) -> bool + Send + Sync,
    ) -> Result<Server> {
        let (watcher, mut began) = (Watcher::new(self, id), false);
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

    pub(super) async fn has_failed(&self, id: &Id<Server>, action: &str, asked_at: Timestamp) -> Result<bool> {
        // The cloud's clock is known only to the second.
        let since = shifted(asked_at, SignedDuration::from_secs(-2));
        let history: History = self.call_on(Method::GET, id, &["os-instance-actions"]).reply().await?.json()?;
        let latest = history.actions.into_iter().find(|past| past.action == action);
        Ok(latest.is_some_and(|past| past.message.is_some() && past.start_time >= Some(since)))
    }
}
