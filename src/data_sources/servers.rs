//! `steady_server` and `steady_servers`.

use std::collections::BTreeSet;

use async_trait::async_trait;

use super::{Lookup, NameOrId, in_this_project, observe_all};
use crate::{
    engine::{computed, model, optional},
    error::Result,
    lifecycle::{State, observe},
    openstack::{Api, server::Server},
    resources::server::{ServerModel, ServerResource},
};

pub struct ServerLookup;

#[async_trait]
impl Lookup for ServerLookup {
    const NAME: &'static str = "steady_server";
    const DESCRIPTION: &'static str =
        "One server. Here `public_ip` is any address on its first interface, owned or not.";
    type Arguments = NameOrId;
    type Found = State<ServerModel>;

    async fn read(api: &Api<'_>, arguments: NameOrId) -> Result<Self::Found> {
        observe_server(api, in_this_project(api, arguments.resolve(api).await?).await?).await
    }
}

model! {
    pub struct ServerFilter {
        /// Only servers with exactly this name.
        name: String = optional(),
        /// Only servers that have all of these tags.
        tags: BTreeSet<String> = optional(),
    }
}

impl ServerFilter {
    /// By name, then id.
    pub async fn list(&self, api: &Api<'_>) -> Result<Vec<Server>> {
        let (mut servers, ()) = tokio::try_join!(api.list_own::<Server>(Vec::new()), api.require_all_cells())?;
        servers.retain(|server| {
            self.name.iter().all(|name| *name == server.name)
                && self.tags.iter().all(|tags| tags.is_subset(&server.tags))
        });
        servers.sort_by(|one, other| (&one.name, &one.id).cmp(&(&other.name, &other.id)));
        Ok(servers)
    }
}

model! {
    pub struct Servers {
        /// The servers, by name.
        servers: Vec<State<ServerModel>> = computed(),
    }
}

pub struct ServersLookup;

#[async_trait]
impl Lookup for ServersLookup {
    const NAME: &'static str = "steady_servers";
    const DESCRIPTION: &'static str = "The project's servers, whoever made them.";
    type Arguments = ServerFilter;
    type Found = Servers;

    async fn read(api: &Api<'_>, filter: ServerFilter) -> Result<Servers> {
        let api = &api.listing_anew();
        Ok(Servers {
            servers: observe_all(filter.list(api).await?, |server| observe_server(api, server)).await?.into(),
        })
    }
}

async fn observe_server(api: &Api<'_>, server: Server) -> Result<State<ServerModel>> {
    let mut state = observe::<ServerResource>(api, server).await?;
    let model = &mut state.model;
    let first_port = model.interfaces.iter().flatten().next().and_then(|first| first.port_id.as_ref_option());
    if let (None, Some(port)) = (model.public_ip.as_ref_option(), first_port)
        && let Some(address) = api.addresses_on(port).await?.pop()
    {
        (model.public_address_id, model.public_ip) = (address.standard.id.into(), address.ip.into());
    }
    Ok(state)
}
