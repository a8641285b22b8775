//! The collection of servers, whose waits share one poll.

use std::ops::Deref;

use reqwest::Method;
use serde::Deserialize;

use super::{
    server::{ACTIVE, BUILDING, SHUTOFF, Server},
    watch::{Watch, Watcher},
};
use crate::{
    client::Occupancy,
    error::{Error, Result},
    openstack::{
        call::Call,
        collection::Collection,
        kind::{Id, Kind, Location},
        microversion::Microversion,
        pages::cell_is_down,
        service::Service,
        stamp::{self, Stamp},
    },
    wait::{Progress, Status, Wait},
};

#[derive(Clone, Copy)]
pub struct Servers<'a> {
    collection: Collection<'a, Server>,
    watch: &'a Watch,
}

impl<'a> Deref for Servers<'a> {
    type Target = Collection<'a, Server>;

    fn deref(&self) -> &Self::Target {
        &self.collection
    }
}

/// A row of the short listing, which is much cheaper for Nova.
#[derive(Clone, Deserialize)]
struct Brief {
    id: Id<Self>,
}

impl Kind for Brief {
    const LOCATION: Location = Location { detailed: false, ..Server::LOCATION };

    fn id(&self) -> &Id<Self> {
        &self.id
    }

    fn name(&self) -> Option<&str> {
        None
    }
}

impl<'a> Servers<'a> {
    pub(in crate::openstack) fn new(collection: Collection<'a, Server>, watch: &'a Watch) -> Self {
        Self { collection, watch }
    }

    pub(super) fn watcher(self, id: &'a Id<Server>) -> Watcher<'a> {
        Watcher::new(self.collection, self.watch, id)
    }

    /// An empty answer counts only if every cell has had its say.
    pub async fn stamped_in_all_cells(self, stamp: &Stamp) -> Result<Vec<Server>> {
        let found = self.stamped(stamp).await?;
        if found.is_empty() {
            self.require_all_cells().await?;
        }
        Ok(found)
    }

    pub async fn unfinished(self) -> Result<Vec<Server>> {
        const MOST_READS: usize = 5;
        let query = vec![("tags", stamp::UNFINISHED.to_owned())];
        let marked = Collection::<Brief>::new(self.link, None).list(query.clone()).await?;
        if marked.len() > MOST_READS {
            return self.list_own(query).await;
        }
        let reads = marked.iter().map(|brief| async move { self.get(&Id::new(&*brief.id)).await });
        Ok(futures::future::try_join_all(reads).await?.into_iter().flatten().collect())
    }

    pub async fn wait_until_active(self, id: &Id<Server>) -> Result<Server> {
        let watcher = self.watcher(id);
        let wait = Wait::on(id.labelled(), &self.deadline, || watcher.status()).paced_by_poll();
        wait.just_created().through(&BUILDING).until(&[ACTIVE]).await
    }

    /// Gives the server once it is at work on nothing.
    pub async fn when_idle(self, server: Server) -> Result<Server> {
        if !server.is_busy() {
            return Ok(server);
        }
        self.wait_on(&server.id, "finish its task", |server| !server.is_busy()).await
    }

    pub(super) async fn wait_on(
        self,
        id: &Id<Server>,
        goal: &str,
        is_there: impl Fn(&Server) -> bool,
    ) -> Result<Server> {
        let watcher = self.watcher(id);
        let wait = Wait::on(id.labelled(), &self.deadline, || watcher.status()).paced_by_poll();
        wait.until_judged(goal, |server| {
            Ok(if is_there(&server) { Progress::Done(server) } else { Progress::NotYet(server.activity()) })
        })
        .await
    }

    /// A write that Nova refuses with a plain 409 both while the server is busy and when it never will do.
    pub(super) fn when_free(self, method: Method, id: &'a Id<Server>, beneath: &[&str]) -> Call<'a> {
        self.call_on(method, id, beneath).busy_if(409, move || async move {
            Ok(match self.get(id).await? {
                Some(server) if server.locked => Occupancy::Blocked,
                Some(server) if server.is_busy() => Occupancy::Busy,
                Some(server) if ![ACTIVE, SHUTOFF].contains(&server.status) => Occupancy::Blocked,
                _ => Occupancy::Idle,
            })
        })
    }

    /// Adds what Nova's 409 leaves out.
    pub async fn explain_refusal(self, id: &Id<Server>, refusal: Error) -> Error {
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

    /// How many metadata entries the project's servers may have. `None` means any number.
    pub async fn metadata_quota(self) -> Result<Option<u64>> {
        let reply: serde_json::Value = self.call(Service::Compute, Method::GET, &["limits"]).reply().await?.json()?;
        Ok(reply["limits"]["absolute"]["maxServerMeta"].as_u64())
    }

    /// Fails while a cell is down, because listings then skip its servers and still answer 200.
    pub async fn require_all_cells(self) -> Result<()> {
        #[derive(Deserialize)]
        struct Page {
            servers: Vec<Row>,
        }
        #[derive(Deserialize)]
        struct Row {
            status: Option<Status>,
        }
        if self.microversion().await? < Microversion::DOWN_CELLS_SHOWN {
            return Ok(());
        }
        // Only a listing without any parameter shows them, ahead of the other rows.
        let page: Page = self.call(Service::Compute, Method::GET, &["servers"]).reply().await?.json()?;
        if page.servers.iter().any(|row| row.status == Some(Status::named("UNKNOWN"))) {
            Err(cell_is_down())
        } else {
            Ok(())
        }
    }
}
