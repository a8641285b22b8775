//! The waits on a server.

use super::{ACTIVE, BUILDING, Server, watch::Watcher};
use crate::{
    error::Result,
    openstack::{Api, Id},
    wait::{Progress, Wait},
};

impl Api<'_> {
    pub async fn wait_until_active(&self, id: &Id<Server>) -> Result<Server> {
        let watcher = Watcher::new(self, id);
        let wait = Wait::on(id.labelled(), &self.deadline, || watcher.status()).paced_by_poll();
        wait.just_created().through(&BUILDING).until(&[ACTIVE]).await
    }

    pub async fn wait_until_deleted(&self, id: &Id<Server>) -> Result<()> {
        let watcher = Watcher::new(self, id);
        Wait::on(id.labelled(), &self.deadline, || watcher.status()).paced_by_poll().until_gone(Server::activity).await
    }

    /// Gives the server once it is at work on nothing.
    pub async fn when_idle(&self, server: Server) -> Result<Server> {
        if !server.is_busy() {
            return Ok(server);
        }
        self.wait_on_server(&server.id, "finish its task", |server| Ok(!server.is_busy())).await
    }

    pub async fn wait_on_server(
        &self,
        id: &Id<Server>,
        goal: &str,
        mut is_there: impl FnMut(&Server) -> Result<bool>,
    ) -> Result<Server> {
        let watcher = Watcher::new(self, id);
        let wait = Wait::on(id.labelled(), &self.deadline, || watcher.status()).paced_by_poll();
        wait.until_judged(goal, |server| {
            Ok(if is_there(&server)? { Progress::Done(server) } else { Progress::NotYet(server.activity()) })
        })
        .await
    }
}
