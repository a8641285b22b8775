//! `steady_server`.

mod boot_volume;
mod create;
mod feasibility;
mod model;
mod networks;
mod plan;
mod public_address;
mod read;
pub mod security_groups;
mod update;
mod user_data;

use std::time::Duration;

use async_trait::async_trait;

pub use model::{BootVolume, Nic, ServerModel, nova_name};

use crate::{
    engine::Change,
    error::Result,
    lifecycle::{Resource, State, Twins, settle_part},
    openstack::{
        Api, Id,
        server::{DELETED, Server},
        stamp::Part,
    },
};

type ServerState = State<ServerModel>;

pub struct ServerResource;

#[async_trait]
impl Resource for ServerResource {
    const NAME: &'static str = "steady_server";
    /// Long, since a timeout taints a server that may only be slow.
    const CREATE_TIME: Duration = Duration::from_secs(30 * 60);
    type Model = ServerModel;
    type Object = Server;

    fn validate(config: &ServerModel) -> Result<()> {
        boot_volume::validate(config)?;
        networks::validate(config)?;
        user_data::validate(config)
    }

    async fn plan(api: &Api<'_>, change: &mut Change<ServerState>) -> Result<()> {
        plan::plan(api, change).await
    }

    async fn create(api: &Api<'_>, state: &mut ServerState) -> Result<()> {
        create::create(api, state).await
    }

    async fn wait_until_ready(api: &Api<'_>, id: &Id<Server>) -> Result<Server> {
        api.wait_until_active(id).await
    }

    async fn absorb(api: &Api<'_>, server: Server, state: &mut ServerState) -> Result<()> {
        read::absorb(api, &server, state).await
    }

    async fn update(api: &Api<'_>, server: Server, planned: &ServerModel, state: &mut ServerState) -> Result<()> {
        let id = server.id.clone();
        match update::update(api, server, planned, state).await {
            Err(refusal) => Err(api.explain_refusal(&id, refusal).await),
            done => done,
        }
    }

    async fn delete(api: &Api<'_>, id: &Id<Server>, model: &ServerModel) -> Result<()> {
        api.begin_deleting_server(id, model.force_delete.unwrap_or(false)).await?;
        api.wait_until_deleted(id).await
    }

    async fn destroy(api: &Api<'_>, id: &Id<Server>, model: &mut ServerModel) -> Result<()> {
        boot_volume::claim_if_never_used(api, id, model).await?;
        // The address goes only once Nova has agreed: a locked server keeps it.
        api.begin_deleting_server(id, model.force_delete.unwrap_or(false)).await?;
        let (released, deleted) = tokio::join!(public_address::release(api, model), api.wait_until_deleted(id));
        deleted.and(released)
    }

    async fn candidates(api: &Api<'_>, state: &ServerState) -> Result<Vec<Server>> {
        let found = api.stamped(&state.record.stamp(api)?).await?;
        if found.is_empty() {
            api.require_all_cells().await?;
        }
        Ok(found)
    }

    fn parts(model: &ServerModel) -> Vec<String> {
        let address = model.public_address_id.as_ref_option().map(|id| model.public_ip.as_deref_option().unwrap_or(id));
        let volume = boot_volume::to_delete(model).map(|id| format!("Boot volume {id}"));
        address.map(|address| format!("Address {address}")).into_iter().chain(volume).collect()
    }

    async fn settle_parts(api: &Api<'_>, state: &mut ServerState, twins: &mut Twins) -> Result<()> {
        let State { model, record } = state;
        let release = |id| async move { api.delete(&id, &[]).await };
        settle_part(api, record, Part::Address, &mut model.public_address_id, twins, release).await?;
        if boot_volume::is_own(model) {
            let delete = |id| async move { api.delete_volume(&id).await };
            settle_part(api, record, Part::BootVolume, &mut model.boot_volume_id, twins, delete).await?;
        }
        Ok(())
    }

    async fn refresh_parts(api: &Api<'_>, model: &mut ServerModel) -> Result<()> {
        model.status = model.status.take().map(|_| DELETED.to_string());
        public_address::find(api, model).await?;
        boot_volume::forget_if_gone(api, model).await
    }

    async fn release_parts(api: &Api<'_>, model: &mut ServerModel) -> Result<()> {
        public_address::release(api, model).await?;
        boot_volume::release(api, model).await
    }
}
