//! `steady_server_rebuild`.

use async_trait::async_trait;
use serde_json::json;

use super::{ServerAction, run_once};
use crate::{
    engine::{Progress, model, optional, rules},
    error::{Error, Result},
    lifecycle::Operation,
    openstack::{
        Kind,
        nova::{
            Server,
            server::{ACTIVE, SHUTOFF},
        },
    },
};

model! {
    /// Erases a server's root disk and writes an image to it. The server keeps its id, IPs, volumes and power state.
    /// A request whose reply is lost is not repeated.
    pub struct Rebuild {
        /// Name or id of the image. Defaults to the server's own. After a rebuild with another one, give the
        /// `steady_server` that `image` too, or its next plan replaces it.
        image: String = optional().rule(rules::not_empty()),
    }
}

#[async_trait]
impl ServerAction for Rebuild {
    const NAME: &'static str = "steady_server_rebuild";
    const DOING: &'static str = "rebuilding";

    async fn run(&self, op: &Operation<'_>, server: Server, progress: Progress<'_>) -> Result<Server> {
        // Below microversion 2.93, Nova accepts this and leaves the volume as it is.
        let own = server.image_id().ok_or_else(|| {
            Error::invalid(
                "The server boots from a volume, which a rebuild does not erase. Use `terraform apply -replace`.",
            )
        })?;
        let image = match self.image.as_ref_option() {
            Some(text) => op.images().resolve(text).await.map_err(|error| error.at("image"))?.id().clone(),
            None => own.clone(),
        };
        if image != *own {
            progress(format!("Set `image` of the steady_server to this image ({image}), or its next plan replaces it"));
        }
        let end = if server.status == SHUTOFF { SHUTOFF } else { ACTIVE };
        run_once(op, &server, ("rebuild", json!({ "imageRef": image })), &end, progress).await
    }
}
