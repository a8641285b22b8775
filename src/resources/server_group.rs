//! `steady_server_group`.

use async_trait::async_trait;

use super::{
    server::nova_name,
    spelling::{keep_if_same, promise_name},
};
use crate::{
    engine::{Change, model, optional, required, rules},
    error::{Error, Result},
    lifecycle::{Resource, State, known},
    openstack::{
        Api, Id, Microversion,
        server_group::{Order, ServerGroup},
    },
};

const APART: &str = "anti-affinity";

model! {
    /// Keeps servers on one host, or apart. A server joins it through `server_group`, when it is made.
    ///
    /// Nova has no place for Steady's stamp here. After a create that got no answer, Steady watches for up to 2 minutes
    /// for a new, empty group of the same user, name and policy, and takes that one. Only then does it repeat the
    /// request. A later run never adopts or deletes a group, and `orphans` lists none.
    pub struct ServerGroupModel {
        /// The group's name.
        name: String = required().forces_replacement().rule(rules::characters(1..=255)).rule(nova_name()),
        /// With a `soft-` policy, a server that cannot be placed so is built anyway.
        policy: String = required()
            .forces_replacement()
            .rule(rules::one_of(&["affinity", APART, "soft-affinity", "soft-anti-affinity"])),
        /// For `anti-affinity`, how many of its servers may share a host. Left out, one. Needs Nova's microversion 2.64.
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
    const STAMPED: bool = false;
    type Model = ServerGroupModel;
    type Object = ServerGroup;

    fn validate(config: &ServerGroupModel) -> Result<()> {
        if config.max_server_per_host.is_value() && config.policy.iter().any(|policy| policy != APART) {
            return Err(
                Error::invalid(format!("`max_server_per_host` needs the policy `{APART}`.")).at("max_server_per_host")
            );
        }
        Ok(())
    }

    async fn plan(api: &Api<'_>, change: &mut Change<State<ServerGroupModel>>) -> Result<()> {
        promise_name::<ServerGroup, _>(api, change);
        keep_if_same(change, &["max_server_per_host"], ServerGroupModel::most_per_host);
        if change.prior.is_none() && change.planned.model.max_server_per_host.is_value() {
            let offered = api.require_microversion(Microversion::SERVER_GROUP_RULES, "`max_server_per_host`").await;
            offered.map_err(|error| error.at("max_server_per_host"))?;
        }
        Ok(())
    }

    async fn create(api: &Api<'_>, state: &mut State<ServerGroupModel>) -> Result<()> {
        let ServerGroupModel { name, policy, max_server_per_host } = &state.model;
        let order =
            Order { name: known(name)?, policy: known(policy)?, max_server_per_host: max_server_per_host.as_option() };
        let mut made = None;
        let outcome = api.create_server_group(&order, state.record.stamp(api)?.key, &mut made).await;
        state.record.id = made.as_ref().map(Id::to_string).into();
        match made {
            Some(id) if outcome.is_ok() => api.wait_until_found(&id).await.map(drop),
            _ => outcome,
        }
    }

    async fn absorb(_: &Api<'_>, group: ServerGroup, state: &mut State<ServerGroupModel>) -> Result<()> {
        let model = &mut state.model;
        if model.most_per_host() != group.rules.max_server_per_host.or(Some(1)) || model.name.is_null() {
            model.max_server_per_host = group.rules.max_server_per_host.into();
        }
        (model.policy, model.name) = (group.policy().cloned().into(), group.name.into());
        Ok(())
    }

    async fn delete(api: &Api<'_>, id: &Id<ServerGroup>, _: &ServerGroupModel) -> Result<()> {
        api.delete(id, &[]).await
    }
}
