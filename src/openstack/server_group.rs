//! Nova's server groups.
//!
//! A group has no stamp, no creation time and no unique name, so one that turns up late cannot be told from someone
//! else's. Its create is therefore settled on the spot: creates take turns, and an unanswered one is waited out before
//! it is repeated. That makes no twin, so none is ever deleted.

use std::{sync::Mutex, time::Duration};

use jiff::SignedDuration;
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{Api, Collection, Id, Kind, Microversion, Origin, Query, kind::nova_collection, only_one, server::Server};
use crate::{
    Locked,
    client::{Doubt, PENDING_TIME, shifted},
    deadline::Deadline,
    error::{Error, Result},
    wait::{Progress, Wait},
};

/// After a timeout or Ctrl-C, since no later run can look.
const LAST_LOOK: Duration = Duration::from_secs(2);
const UNSETTLED: &str = "The group may still appear, and a later run cannot recognise it. \
    If `openstack server group list` shows a new one, import or delete it.";

#[derive(Clone, Deserialize)]
pub struct ServerGroup {
    pub id: Id<Self>,
    pub name: String,
    pub members: Vec<Id<Server>>,
    project_id: String,
    user_id: String,
    policy: Option<String>,
    /// In place of `policy` before microversion 2.64.
    #[serde(default)]
    policies: Vec<String>,
    #[serde(default)]
    pub rules: Rules,
}

#[derive(Clone, Default, Deserialize)]
pub struct Rules {
    pub max_server_per_host: Option<i64>,
}

pub struct Order<'a> {
    pub name: &'a str,
    pub policy: &'a str,
    pub max_server_per_host: Option<i64>,
}

#[derive(Default)]
struct Turn(tokio::sync::Mutex<()>);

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

impl ServerGroup {
    pub fn policy(&self) -> Option<&String> {
        self.policy.as_ref().or(self.policies.first())
    }
}

impl Api<'_> {
    /// Fills `made` as soon as the group is known to exist, even if the cloud answered with an error.
    pub async fn create_server_group(
        &self,
        order: &Order<'_>,
        key: uuid::Uuid,
        made: &mut Option<Id<ServerGroup>>,
    ) -> Result<()> {
        let fields = match self.microversion().await? >= Microversion::SERVER_GROUP_RULES {
            true => json!({
                "name": order.name,
                "policy": order.policy,
                "rules": order.max_server_per_host.map(|most| json!({ "max_server_per_host": most })),
            }),
            false => json!({ "name": order.name, "policies": [order.policy] }),
        };
        let turn = self.memory::<Turn>();
        let _mine = self.deadline.bound(turn.0.lock()).await?;
        let earlier = self.lookalikes(order).await?;

        let found = Mutex::new(None);
        let look = async |api: &Api<'_>, patience| {
            let group = api.wait_for_new_group(order, &earlier, patience).await?;
            Ok(group.map(|group| *found.locked() = Some(group.id)).is_some())
        };
        let mut doubt = Doubt::default();
        let call = self.create_call::<ServerGroup>(fields).idempotency_key(key).done_if(|| look(self, PENDING_TIME));
        let outcome = match call.exchange(&mut doubt).await {
            Ok(Some(reply)) => match reply.json() {
                Ok(Created { server_group }) => {
                    *found.locked() = Some(server_group.id);
                    Ok(())
                }
                Err(unreadable) => look(self, PENDING_TIME).await?.then_some(()).ok_or(unreadable),
            },
            Ok(None) => Ok(()),
            Err(error) if doubt.unanswered == 0 => Err(error),
            Err(error) => {
                let patience = doubt.running_since.map_or(SignedDuration::ZERO, |_| PENDING_TIME);
                let past_the_end =
                    || Api { deadline: Deadline::new(LAST_LOOK, None, CancellationToken::new()), ..self.clone() };
                let is_settled = look(self, patience).await.is_ok()
                    || look(&past_the_end(), SignedDuration::ZERO).await.is_ok_and(|seen| seen);
                Err(if is_settled { error } else { error.note(UNSETTLED) })
            }
        };
        self.forget_names::<ServerGroup>();
        *made = found.locked().take();
        outcome
    }

    async fn wait_for_new_group(
        &self,
        order: &Order<'_>,
        earlier: &[ServerGroup],
        patience: SignedDuration,
    ) -> Result<Option<ServerGroup>> {
        let until = shifted(self.now(), patience);
        let poll = || async { Ok::<_, Error>(Some((self.now(), self.lookalikes(order).await?))) };
        Wait::on("a create request that got no answer", &self.deadline, poll)
            .until_judged("show its effect", |(asked_at, mut groups)| {
                groups.retain(|group| group.members.is_empty() && earlier.iter().all(|old| old.id != group.id));
                match groups.is_empty() {
                    true if asked_at < until => Ok(Progress::NotYet("no new group".into())),
                    true => Ok(Progress::Done(None)),
                    false => {
                        only_one(groups, "new group like this", "Import the right one.").map(Some).map(Progress::Done)
                    }
                }
            })
            .await
    }

    /// This user's groups that such an order would give.
    async fn lookalikes(&self, order: &Order<'_>) -> Result<Vec<ServerGroup>> {
        let (session, mut groups) = (self.session().await?, self.list_own::<ServerGroup>(Query::new()).await?);
        groups.retain(|group| {
            group.name == order.name
                && group.user_id == session.user_id
                && group.policy().is_some_and(|policy| policy == order.policy)
                && group.rules.max_server_per_host == order.max_server_per_host
        });
        Ok(groups)
    }
}

#[derive(Deserialize)]
struct Created {
    server_group: ServerGroup,
}
