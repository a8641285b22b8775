//! Actions that leave a server looking as it did before.

use reqwest::Method;

use super::Server;
use crate::{
    error::{ErrorKind, Result},
    openstack::{Api, Id},
};

impl Api<'_> {
    /// Has no `done_if`, so the send loop does not repeat it after a lost reply.
    pub async fn start_unrepeatable_action(&self, id: &Id<Server>, action: serde_json::Value) -> Result<()> {
        self.server_write(Method::POST, id, &["action"]).json(action).send().await.map_err(|error| {
            if error.kind == ErrorKind::Unreachable || error.status().is_some_and(|status| status >= 500) {
                error.note(format!("`openstack server event list {id}` shows whether the cloud did it."))
            } else {
                error
            }
        })
    }
}
