//! Actions that leave a server looking as it did before.

use reqwest::Method;
use serde_json::{Value, json};

use super::Server;
use crate::{
    error::{Error, ErrorKind, Result},
    openstack::{Api, Id},
    wait::Status,
};

impl Api<'_> {
    /// Sends the action once, and waits until the server has come to rest in `target`.
    pub async fn carry_out_once(
        &self,
        id: &Id<Server>,
        (action, argument): (&str, Value),
        target: &Status,
        on_accepted: impl FnOnce(),
    ) -> Result<Server> {
        let (asked_at, history) = (self.now(), format!("`openstack server event list {id}`"));
        // With no `done_if`, the send loop does not repeat it after a lost reply.
        let call = self.server_write(Method::POST, id, &["action"]).json(json!({ action: argument }));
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
