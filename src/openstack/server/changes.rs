//! Writes to a server that exists. Each gives the server as it reads back afterwards.

use std::collections::{BTreeMap, BTreeSet};

use reqwest::Method;
use serde_json::json;

use super::{ACTIVE, ASLEEP, SHUTOFF, Server};
use crate::{
    client::Occupancy,
    error::{Error, Result},
    openstack::{Api, Call, Id, Microversion, network::Network, port::Port, volume::Volume, without_nulls},
    wait::{Status, Wait},
};

impl Api<'_> {
    /// A write that Nova refuses with a plain 409 both while the server is busy and when it never will do.
    pub fn server_write<'a>(&'a self, method: Method, id: &'a Id<Server>, beneath: &[&str]) -> Call<'a> {
        self.call_on(method, id, beneath).busy_if(409, move || async move {
            Ok(match self.get(id).await? {
                Some(server) if server.locked => Occupancy::Blocked,
                Some(server) if server.is_busy() => Occupancy::Busy,
                Some(server) if ![ACTIVE, SHUTOFF].contains(&server.status) => Occupancy::Blocked,
                _ => Occupancy::Idle,
            })
        })
    }

    pub async fn rename_server(&self, server: Server, name: &str) -> Result<Server> {
        if server.name == name {
            return Ok(server);
        }
        let call = self.server_write(Method::PUT, &server.id, &[]).json(json!({ "server": { "name": name } }));
        self.change(&server.id, call, |server| server.name == name).await
    }

    pub async fn set_server_metadata(&self, server: Server, metadata: &BTreeMap<String, String>) -> Result<Server> {
        if server.metadata == *metadata {
            return Ok(server);
        }
        let call = self.server_write(Method::PUT, &server.id, &["metadata"]).json(json!({ "metadata": metadata }));
        self.change(&server.id, call, |server| server.metadata == *metadata).await
    }

    pub async fn set_server_tags(&self, server: Server, tags: &BTreeSet<String>) -> Result<Server> {
        if server.tags == *tags {
            return Ok(server);
        }
        let call = self.server_write(Method::PUT, &server.id, &["tags"]).json(json!({ "tags": tags }));
        self.change(&server.id, call, |server| server.tags == *tags).await
    }

    /// Wakes a server from whichever way it sleeps.
    pub async fn start_server(&self, server: Server) -> Result<Server> {
        if server.status == ACTIVE {
            return Ok(server);
        }
        let action =
            ASLEEP.iter().find(|(status, _)| *status == server.status).map_or("os-start", |(_, action)| action);
        self.switch_power(&server.id, action, &ACTIVE).await
    }

    pub async fn stop_server(&self, server: Server) -> Result<Server> {
        if server.is_asleep() { Ok(server) } else { self.switch_power(&server.id, "os-stop", &SHUTOFF).await }
    }

    async fn switch_power(&self, id: &Id<Server>, action: &str, target: &Status) -> Result<Server> {
        self.carry_out(id, (action, json!(null)), &format!("become {target}"), |server| server.status == *target).await
    }

    /// Attaches `port`, or else a new port on `network`. `before` are the ports that the server has.
    pub async fn attach_port(
        &self,
        id: &Id<Server>,
        before: &[Id<Port>],
        network: &Id<Network>,
        port: Option<&Id<Port>>,
        fixed_ip: Option<&str>,
    ) -> Result<Port> {
        let fields = match port {
            Some(port) => json!({ "port_id": port }),
            None => json!({ "net_id": network, "fixed_ips": fixed_ip.map(|ip| json!([{ "ip_address": ip }])) }),
        };
        let new_port = || async {
            let is_new = |port: &Port| port.network_id == *network && !before.contains(&port.standard.id);
            Ok(self.ports_of(id, &[]).await?.into_iter().find(is_new))
        };
        let call = self.server_write(Method::POST, id, &["os-interface"]);
        let call = call.json(json!({ "interfaceAttachment": without_nulls(fields) }));
        call.done_if(|| async { Ok(new_port().await?.is_some()) }).send().await?;
        Wait::on(format!("the new port of {}", id.labelled()), &self.deadline, new_port).until_found().await
    }

    /// Nova deletes the port too, if it made it.
    pub async fn detach_port(&self, id: &Id<Server>, port: &Id<Port>) -> Result<()> {
        let attached = || async { self.get(port).await.map(|port| port.filter(|port| port.device_id == **id)) };
        let (asked_at, call) = (self.now(), self.server_write(Method::DELETE, id, &["os-interface", port]));
        call.done_if(|| async { Ok(attached().await?.is_none()) }).send().await?;
        // A guest may refuse to let go of the device, which only the history tells.
        let poll = || async {
            match attached().await? {
                Some(_) if self.has_failed(id, "detach_interface", asked_at).await? => Err(Error::failed(format!(
                    "Nova could not detach {}. `openstack server event list {id}` may say why.",
                    port.labelled()
                ))),
                seen => Ok(seen),
            }
        };
        Wait::on(format!("the attachment of {}", port.labelled()), &self.deadline, poll)
            .until_gone(|_| "attached".into())
            .await
    }

    pub async fn require_changeable_termination(&self) -> Result<()> {
        self.require_microversion(Microversion::DELETE_ON_TERMINATION_CHANGES, "Changing `delete_on_termination`").await
    }

    pub async fn set_delete_on_termination(&self, server: Server, volume: &Id<Volume>, delete: bool) -> Result<Server> {
        let shows = |server: &Server| {
            server.volumes.iter().any(|each| each.id == *volume && each.delete_on_termination == delete)
        };
        if shows(&server) {
            return Ok(server);
        }
        self.require_changeable_termination().await?;
        let call = self.server_write(Method::PUT, &server.id, &["os-volume_attachments", volume]);
        let call = call.json(json!({ "volumeAttachment": { "volumeId": volume, "delete_on_termination": delete } }));
        self.change(&server.id, call, shows).await
    }

    /// Returns once Nova has accepted it.
    pub async fn begin_deleting_server(&self, id: &Id<Server>, force: bool) -> Result<()> {
        let call = match force {
            true => self.server_write(Method::POST, id, &["action"]).json(json!({ "forceDelete": null })),
            false => self.server_write(Method::DELETE, id, &[]),
        };
        let is_going = || async { Ok(self.get(id).await?.is_none_or(|server| server.is_being_deleted())) };
        match self.send_delete::<Server>(call.done_if(is_going)).await {
            Err(refusal) => Err(self.explain_refusal(id, refusal).await),
            accepted => accepted,
        }
    }

    /// Adds what Nova's 409 leaves out.
    pub async fn explain_refusal(&self, id: &Id<Server>, refusal: Error) -> Error {
        if refusal.status() != Some(409) {
            return refusal;
        }
        match self.get(id).await {
            Ok(Some(server)) if server.locked => {
                let reason = server.locked_reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
                refusal.note(format!("The server is locked{reason}. `openstack server unlock {id}` lifts that."))
            }
            Ok(Some(server)) => refusal.note(format!("The server's status is {}.", server.activity())),
            _ => refusal,
        }
    }
}
