//! `steady_server_group`.

mod migration;

use async_trait::async_trait;
use serde_json::json;

use super::shared::{spelling::keep_if_same, text::printable_name};
use crate::{
    engine::{Change, model, optional, required, rules},
    error::{Error, Result},
    lifecycle::{self, Filter, Needs, Operation, Recognition, Resource, State, known},
    openstack::{Microversion, Query, nova::ServerGroup, quota::Quota, stamp::Stamp, without_nulls},
};

const APART: &str = "anti-affinity";

model! {
    /// Keeps servers on one host, or apart. A server joins it through `server_group`, when it is made.
    ///
    /// A server group has no tags or description, so Steady cannot recognise one that it made. If a create gets no
    /// answer, Steady makes another group and warns of any that may be a duplicate. Groups cost nothing.
    pub struct ServerGroupModel {
        /// The group's name.
        name: String = required().forces_replacement().rule(rules::characters(1..=255)).rule(printable_name()),
        /// Whether the servers share a host or are kept apart. With a `soft-` policy, a server is built even if the
        /// policy cannot be met.
        policy: String = required()
            .forces_replacement()
            .rule(rules::one_of(&["affinity", APART, "soft-affinity", "soft-anti-affinity"])),
        /// For `anti-affinity`, how many of its servers may share a host. Defaults to one. It needs Nova's microversion
        /// 2.64.
        max_server_per_host: i64 = optional().forces_replacement().rule(rules::between(1.0, i32::MAX as f64)),
    }
}

impl ServerGroupModel {
    fn most_per_host(&self) -> Option<i64> {
        (!self.max_server_per_host.is_unknown()).then(|| self.max_server_per_host.unwrap_or(1))
    }
}

pub struct ServerGroupResource;

#[async_trait]
impl Resource for ServerGroupResource {
    const NAME: &'static str = "steady_server_group";
    const RECOGNITION: Recognition = Recognition::None;
    type Model = ServerGroupModel;
    type Object = ServerGroup;

    fn needs(_: &Self::Model) -> Needs {
        Needs::one(Quota::SERVER_GROUPS)
    }

    fn filters() -> Vec<Filter<ServerGroup>> {
        vec![Filter::name()]
    }

    fn validate(config: &ServerGroupModel) -> Result<()> {
        if config.max_server_per_host.is_value() && config.policy.iter().any(|policy| policy != APART) {
            return Err(
                Error::invalid(format!("`max_server_per_host` needs the policy `{APART}`.")).at("max_server_per_host")
            );
        }
        Ok(())
    }

    async fn plan(_: &Operation<'_>, change: &mut Change<State<ServerGroupModel>>) -> Result<()> {
        keep_if_same(change, &["max_server_per_host"], ServerGroupModel::most_per_host);
        Ok(())
    }

    async fn check(op: &Operation<'_>, change: &Change<State<ServerGroupModel>>) -> Result<()> {
        if change.prior.is_none() && change.planned.model.max_server_per_host.is_value() {
            let offered = op.microversion().await?.require(Microversion::SERVER_GROUP_RULES, "`max_server_per_host`");
            offered.map_err(|error| error.at("max_server_per_host"))?;
        }
        Ok(())
    }

    async fn create(op: &Operation<'_>, state: &mut State<ServerGroupModel>) -> Result<()> {
        let (name, policy) = (known(&state.model.name)?, known(&state.model.policy)?);
        let rules = state.model.max_server_per_host.as_option().map(|most| json!({ "max_server_per_host": most }));
        let fields = match op.microversion().await? >= Microversion::SERVER_GROUP_RULES {
            true => without_nulls(json!({ "name": name, "policy": policy, "rules": rules })),
            false => json!({ "name": name, "policies": [policy] }),
        };
        let group = lifecycle::create::<Self>(op, state, op.server_groups().create_call(fields)).await?;
        Self::update_model(op, group, state).await
    }

    /// This user's empty groups that such a request would give.
    async fn candidates(op: &Operation<'_>, _: &Stamp, model: &ServerGroupModel) -> Result<Vec<ServerGroup>> {
        let (session, mut groups) = (op.session().await?, op.server_groups().list_own(Query::new()).await?);
        groups.retain(|group| {
            model.name.contains(&group.name)
                && model.policy.as_ref_option() == group.policy()
                && group.user_id == session.user_id
                && group.members.is_empty()
        });
        Ok(groups)
    }

    async fn update_model(_: &Operation<'_>, group: ServerGroup, state: &mut State<ServerGroupModel>) -> Result<()> {
        let model = &mut state.model;
        if model.most_per_host() != group.rules.max_server_per_host.or(Some(1)) || model.name.is_null() {
            model.max_server_per_host = group.rules.max_server_per_host.into();
        }
        (model.policy, model.name) = (group.policy().cloned().into(), group.name.into());
        Ok(())
    }
}
