//! Changing a server's flavor.

use serde_json::json;

use super::{Server, VERIFY_RESIZE};
use crate::{
    error::Result,
    openstack::{Api, Id, flavor::Flavor},
};

impl Api<'_> {
    /// Nova keeps the power state through it.
    pub async fn resize_server(&self, id: &Id<Server>, flavor: &Flavor) -> Result<Server> {
        let (action, goal) = (("resize", json!({ "flavorRef": flavor.id })), format!("get flavor {}", flavor.name));
        let resized = self.carry_out(id, action, &goal, |server| server.flavor.original_name == flavor.name).await?;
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
}
