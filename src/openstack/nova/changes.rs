//! Writes to a server that exists. Each gives the server as it reads back afterwards.

use std::collections::{BTreeMap, BTreeSet};

use reqwest::Method;
use serde_json::json;

use super::{
    flavor::Flavor,
    server::{ACTIVE, ASLEEP, SHUTOFF, Server, VERIFY_RESIZE},
    servers::Servers,
};
use crate::{
    error::{Error, Result},
    openstack::{
        cinder::Volume,
        kind::{Id, Kind},
        microversion::Microversion,
        stamp,
    },
    wait::{Stateful, Status, Wait},
};

impl Servers<'_> {
    pub async fn rename(self, server: Server, name: &str) -> Result<Server> {
        self.set_field(server, json!({ "name": name }), |server| server.name == name).await
    }

    /// Steady's labels stay.
    pub async fn describe(self, server: Server, text: &str) -> Result<Server> {
        let field = json!({ "description": stamp::join(text, &server.split_description().1) });
        self.set_field(server, field, |server| server.description() == text).await
    }

    pub async fn set_hostname(self, server: Server, name: &str) -> Result<Server> {
        self.set_field(server, json!({ "hostname": name }), |server| server.hostname.as_deref() == Some(name)).await
    }

    async fn set_field(
        self,
        server: Server,
        field: serde_json::Value,
        shows: impl Fn(&Server) -> bool + Send + Sync,
    ) -> Result<Server> {
        if shows(&server) {
            return Ok(server);
        }
        self.change(&server.id, self.when_free(Method::PUT, &server.id, &[]).json(json!({ "server": field })), shows)
            .await
    }

    pub async fn set_metadata(self, server: Server, metadata: &BTreeMap<String, String>) -> Result<Server> {
        if server.metadata == *metadata {
            return Ok(server);
        }
        let call = self.when_free(Method::PUT, &server.id, &["metadata"]).json(json!({ "metadata": metadata }));
        self.change(&server.id, call, |server| server.metadata == *metadata).await
    }

    pub async fn set_tags(self, server: Server, tags: &BTreeSet<String>) -> Result<Server> {
        if server.tags == *tags {
            return Ok(server);
        }
        let call = self.when_free(Method::PUT, &server.id, &["tags"]).json(json!({ "tags": tags }));
        self.change(&server.id, call, |server| server.tags == *tags).await
    }

    /// Unlike `set_tags`, this erases nothing that another run has written meanwhile.
    pub async fn add_tags(self, mut server: Server, tags: &BTreeSet<String>) -> Result<Server> {
        for tag in tags {
            if !server.tags.contains(tag) {
                let call = self.when_free(Method::PUT, &server.id, &["tags", tag]);
                server = self.change(&server.id, call, |server| server.tags.contains(tag)).await?;
            }
        }
        Ok(server)
    }

    pub async fn remove_tag(self, id: &Id<Server>, tag: &str) -> Result<Server> {
        self.change(id, self.when_free(Method::DELETE, id, &["tags", tag]), |server| !server.tags.contains(tag)).await
    }

    /// Wakes a server from whichever way it sleeps.
    pub async fn start(self, server: Server) -> Result<Server> {
        if server.status == ACTIVE {
            return Ok(server);
        }
        let action =
            ASLEEP.iter().find(|(status, _)| *status == server.status).map_or("os-start", |(_, action)| action);
        self.switch_power(&server.id, action, &ACTIVE).await
    }

    pub async fn stop(self, server: Server) -> Result<Server> {
        if server.is_asleep() { Ok(server) } else { self.switch_power(&server.id, "os-stop", &SHUTOFF).await }
    }

    async fn switch_power(self, id: &Id<Server>, action: &str, target: &Status) -> Result<Server> {
        self.carry_out(id, (action, json!(null)), &format!("become {target}"), |server| server.status == *target).await
    }

    /// Nova keeps the power state through it.
    pub async fn resize(self, id: &Id<Server>, flavor: &Flavor) -> Result<Server> {
        let (action, goal) = (("resize", json!({ "flavorRef": flavor.id })), format!("get flavor {}", flavor.name));
        let resized = self.carry_out(id, action, &goal, |server| server.flavor.original_name == flavor.name).await?;
        self.confirm_resize(resized).await
    }

    /// Some clouds confirm by themselves, at any moment.
    pub async fn confirm_resize(self, server: Server) -> Result<Server> {
        if server.status != VERIFY_RESIZE {
            return Ok(server);
        }
        let (id, is_confirmed) = (&server.id, |server: &Server| server.status != VERIFY_RESIZE);
        match self.act(id, json!({ "confirmResize": null }), is_confirmed).await {
            // Nova's 400 means that a confirmation is under way, its 409 that one is done.
            Err(error) if !matches!(error.code(), Some("badRequest" | "conflictingRequest")) || server.locked => {
                Err(error)
            }
            _ => self.wait_on(id, "leave VERIFY_RESIZE", |server| is_confirmed(server) && !server.is_busy()).await,
        }
    }

    pub async fn require_changeable_termination(self) -> Result<()> {
        self.microversion()
            .await?
            .require(Microversion::DELETE_ON_TERMINATION_CHANGES, "Changing `delete_on_termination`")
    }

    pub async fn set_delete_on_termination(self, server: Server, volume: &Id<Volume>, delete: bool) -> Result<Server> {
        let shows = |server: &Server| server.deletes(volume) == Some(delete);
        if shows(&server) {
            return Ok(server);
        }
        self.require_changeable_termination().await?;
        let call = self.when_free(Method::PUT, &server.id, &["os-volume_attachments", volume]);
        let call = call.json(json!({ "volumeAttachment": { "volumeId": volume, "delete_on_termination": delete } }));
        self.change(&server.id, call, shows).await
    }

    /// Returns once Nova has accepted it.
    pub async fn begin_deleting(self, id: &Id<Server>, force: bool) -> Result<()> {
        let call = match force {
            true => self.when_free(Method::POST, id, &["action"]).json(json!({ "forceDelete": null })),
            false => self.when_free(Method::DELETE, id, &[]),
        };
        match self.send_delete(self.deleting(id, call)).await {
            Err(refusal) => Err(self.explain_refusal(id, refusal).await),
            accepted => accepted,
        }
    }

    pub async fn wait_until_deleted(self, id: &Id<Server>) -> Result<()> {
        let (watcher, asked_at) = (self.watcher(id), self.now());
        // Idle is either a stale read or a delete that failed. Only the history tells which.
        let poll = || async {
            match watcher.status().await? {
                Some(server) if !server.is_busy() && self.has_failed(id, "delete", asked_at).await? => {
                    let reason =
                        server.fault().unwrap_or_else(|| format!("`openstack server event list {id}` may say why."));
                    let message = format!("Nova could not delete {}, which is {}.", id.labelled(), server.status);
                    Err(Error::failed(message).note(format!("  {reason}")))
                }
                seen => Ok(seen),
            }
        };
        Wait::on(id.labelled(), &self.deadline, poll).paced_by_poll().until_gone(|server| Ok(server.activity())).await
    }

    /// Adds one of Steady's labels, or takes it off.
    pub async fn set_label(self, id: &Id<Server>, label: &str, is_wanted: bool) -> Result<()> {
        let call = self.call_on(if is_wanted { Method::PUT } else { Method::DELETE }, id, &["tags", label]);
        match self.write_label(id, call, label, is_wanted).await {
            // Nova changes no tags while a server builds or is in ERROR, but takes a description in any state.
            Err(refusal) if label == stamp::UNFINISHED && matches!(refusal.status(), Some(403 | 409)) => {
                let text = self.get(id).await?.map(|server| server.description()).unwrap_or_default();
                let text = stamp::join(&text, &Vec::from_iter((!is_wanted).then(|| stamp::KEPT.to_owned())));
                let call = self.update_call(id, json!({ "description": Some(text).filter(|text| !text.is_empty()) }));
                self.write(id, call, |server| server.has_label(stamp::KEPT) != is_wanted).await
            }
            written => written,
        }
    }
}
