//! Nova's server groups.

use serde::Deserialize;

use super::{Collection, Id, Kind, Origin, Query, kind::nova_collection, server::Server};

#[derive(Clone, Deserialize)]
pub struct ServerGroup {
    pub id: Id<Self>,
    pub name: String,
    pub members: Vec<Id<Server>>,
    project_id: String,
}

impl Kind for ServerGroup {
    const COLLECTION: Collection =
        nova_collection("server group", "os-server-groups", ["server_group", "server_groups"]);

    fn id(&self) -> &Id<Self> {
        &self.id
    }

    fn name(&self) -> Option<&str> {
        Some(&self.name)
    }

    fn origin(&self) -> Origin<'_> {
        Origin { project_id: Some(&self.project_id), ..Origin::default() }
    }

    fn name_filter(_: &str) -> Query {
        Query::new()
    }
}
