//! `steady_server`.

mod boot_volume;
mod companions;
mod create;
mod data_volumes;
mod feasibility;
mod interfaces;
mod local_disks;
mod migration;
mod model;
mod naming;
mod needs;
mod network_checks;
mod networks;
mod plan;
mod read;
pub mod recovery;
mod security_groups;
pub mod succession;
mod update;
mod user_data;
mod user_data_rules;

use std::{sync::LazyLock, time::Duration};

use async_trait::async_trait;

use crate::{
    engine::{Change, Model, Schema},
    error::{Error, Result},
    ledger::{self, Slow, Tracked},
    lifecycle::{Companion, Filter, Membership, Needs, Operation, Resource},
    openstack::{
        Id, Kind,
        nova::{Server, server::DELETED},
        stamp::Stamp,
    },
    resources::shared::public_address,
};
pub use model::{ServerModel, ServerState};

/// For a fleet, which plans and saves its members itself.
pub static SCHEMA: LazyLock<Schema> = LazyLock::new(|| ServerState::schema(0));

pub struct ServerResource;

#[async_trait]
impl Resource for ServerResource {
    const NAME: &'static str = "steady_server";
    /// Long, since a timeout taints a server that may only be slow.
    const CREATE_TIME: Duration = Duration::from_secs(30 * 60);
    const SLOW: Option<&'static dyn Slow> = Some(&ledger::Servers { force_delete: false });
    const PLURAL: Option<&'static str> = Some("steady_servers");
    type Model = ServerModel;
    type Object = Server;

    fn needs(model: &Self::Model) -> Needs {
        needs::of(model)
    }

    fn filters() -> Vec<Filter<Server>> {
        vec![Filter::name(), Filter::tags()]
    }

    fn validate(config: &ServerModel) -> Result<()> {
        Error::all([
            boot_volume::validate(config),
            data_volumes::validate(config),
            networks::validate(config),
            user_data::validate(config),
        ])
    }

    async fn plan(op: &Operation<'_>, change: &mut Change<ServerState>) -> Result<()> {
        plan::plan(op, change).await
    }

    async fn check(op: &Operation<'_>, change: &Change<ServerState>) -> Result<()> {
        let checks = tokio::join!(
            feasibility::check(op, change),
            network_checks::check(op, change),
            security_groups::check(op, change),
            data_volumes::check(op, change),
            naming::check(op, change),
        );
        Error::all(<[_; 5]>::from(checks))
    }

    async fn create(op: &Operation<'_>, ServerState { model, record, ledger }: &mut ServerState) -> Result<()> {
        create::build(op, model, &mut record.id, ledger).await
    }

    async fn update_model(op: &Operation<'_>, server: Server, state: &mut ServerState) -> Result<()> {
        read::update_model(op, &server, state).await
    }

    async fn update_model_without_object(op: &Operation<'_>, state: &mut ServerState) -> Result<()> {
        if state.model.status.is_value() {
            state.model.status = DELETED.to_string().into();
            data_volumes::spare_survivors(op, state).await?;
        }
        public_address::find(op, &mut state.model).await.map(drop)
    }

    /// Here `public_ip` is any address on the first interface, owned or not.
    async fn update_model_for_lookup(op: &Operation<'_>, server: Server, state: &mut ServerState) -> Result<()> {
        read::update_model(op, &server, state).await?;
        naming::show(&server, &mut state.model);
        let first_port =
            state.model.interfaces.iter().flatten().next().and_then(|first| first.port_id.clone().as_option());
        public_address::show_any(op, first_port, &mut state.model).await
    }

    async fn update(op: &Operation<'_>, server: Server, planned: &ServerModel, state: &mut ServerState) -> Result<()> {
        let id = server.id.clone();
        match update::update(op, server, planned, state).await {
            Err(refusal) => Err(op.servers().explain_refusal(&id, refusal).await),
            done => done,
        }
    }

    async fn delete(op: &Operation<'_>, id: &Id<Server>, model: &ServerModel) -> Result<()> {
        ledger::Servers { force_delete: model.force_delete.contains(&true) }.delete(op, id).await
    }

    async fn destroy(op: &Operation<'_>, id: &Id<Server>, state: &mut ServerState) -> Result<()> {
        companions::note_volumes_never_used(op, id, state).await?;
        // The address goes only once Nova has agreed: a locked server keeps it.
        op.servers().begin_deleting(id, state.model.force_delete.contains(&true)).await?;
        let (released, deleted) =
            tokio::join!(public_address::release(op, &mut state.model), op.servers().wait_until_deleted(id));
        deleted.and(released)
    }

    async fn find_for_import(op: &Operation<'_>, text: &str, model: &mut ServerModel) -> Result<Option<Server>> {
        let server = op.servers().find(&Id::new(text)).await?;
        if let Some(server) = &server {
            public_address::import_unfinished(op, server.stamp(), model).await?;
        }
        Ok(server)
    }

    /// A fleet's members are imported with it.
    async fn is_importable(_: &Operation<'_>, server: &Server) -> Result<bool> {
        Ok(!server.tags.iter().any(|tag| tag.starts_with(Membership::TAG)))
    }

    async fn candidates(op: &Operation<'_>, stamp: &Stamp, _: &ServerModel) -> Result<Vec<Server>> {
        op.servers().stamped_in_all_cells(stamp).await
    }

    fn companions(model: &mut ServerModel) -> Vec<Companion<'_>> {
        companions::all(model)
    }
}
