//! Changing a server's flavor.

use jiff::{SignedDuration, Timestamp};
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::{ERROR, Server, VERIFY_RESIZE};
use crate::{
    client::shifted,
    error::{Error, Result},
    openstack::{Api, Id, flavor::Flavor, kind::utc},
    wait::{Progress, Wait, unexpected},
};

use super::watch::Watcher;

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
    /// Nova keeps the power state through it.
    pub async fn resize_server(&self, id: &Id<Server>, flavor: &Flavor) -> Result<Server> {
        let has_flavor = |server: &Server| server.flavor.original_name == flavor.name;
        let asked_at = shifted(self.now(), SignedDuration::from_secs(-2));
        self.act(id, json!({ "resize": { "flavorRef": flavor.id } }), |server| server.is_busy() || has_flavor(server))
            .await?;

        let watcher = Watcher::new(self, id);
        // Idle with the old flavor is either a stale read or a resize that fell back. Only the history tells which.
        let poll = || async {
            let Some(server) = watcher.status().await? else { return Ok(None) };
            let failed = !server.is_busy() && !has_flavor(&server) && self.resize_failed(id, asked_at).await?;
            Ok(Some((server, failed)))
        };
        let (goal, mut began) = (format!("get flavor {}", flavor.name), false);
        let wait = Wait::on(id.labelled(), &self.deadline, poll).paced_by_poll();
        let resized = wait.until_judged(&goal, |(server, failed)| {
            began |= server.is_busy();
            match &server.status {
                _ if server.is_busy() => Ok(Progress::NotYet(server.activity())),
                status if *status == ERROR => Err(unexpected(&id.labelled(), &server, &goal)),
                _ if has_flavor(&server) => Ok(Progress::Done(server)),
                _ if failed || began => Err(Error::failed(format!(
                    "The resize to {} failed, and the server fell back to {}. `openstack server event list {id}` may say why.",
                    flavor.name, server.flavor.original_name
                ))),
                status => Ok(Progress::NotYet(format!("{status} with the old flavor"))),
            }
        });
        let resized = resized.await?;
        drop(watcher);
        self.confirm_resize(resized).await
    }

    /// Some clouds confirm by themselves, at any moment.
    pub async fn confirm_resize(&self, server: Server) -> Result<Server> {
        if server.status != VERIFY_RESIZE {
            return Ok(server);
        }
        let (id, is_confirmed) = (&server.id, |server: &Server| server.status != VERIFY_RESIZE);
        match self.act(id, json!({ "confirmResize": null }), is_confirmed).await {
            // Nova's 400 means that a confirmation is under way, its 409 that one is done.
            Err(error) if !matches!(error.code(), Some("badRequest" | "conflictingRequest")) || server.locked => {
                Err(error)
            }
            _ => {
                self.wait_on_server(id, "leave VERIFY_RESIZE", |server| Ok(is_confirmed(server) && !server.is_busy()))
                    .await
            }
        }
    }

    async fn resize_failed(&self, id: &Id<Server>, since: Timestamp) -> Result<bool> {
        let history: History = self.call_on(Method::GET, id, &["os-instance-actions"]).reply().await?.json()?;
        let latest = history.actions.into_iter().find(|past| past.action == "resize");
        Ok(latest.is_some_and(|past| past.message.is_some() && past.start_time >= Some(since)))
    }
}
