//! `steady_application_credential`.

mod ephemeral;
mod migration;
mod model;

use std::collections::BTreeSet;

use async_trait::async_trait;
use serde_json::json;
use uuid::Uuid;

use super::shared::{owner::require_owner, spelling::keep_if_same};
use crate::{
    engine::Change,
    error::{Error, Result},
    ledger::OWN,
    lifecycle::{self, Filter, Operation, PlannedAction, Resource, State, known},
    openstack::{Id, Kind, keystone::ApplicationCredential, stamp, without_nulls},
};
use model::ApplicationCredentialModel;

fn lowercase<'a>(names: impl IntoIterator<Item = &'a String>) -> BTreeSet<String> {
    names.into_iter().map(|name| name.to_lowercase()).collect()
}

async fn check_new(op: &Operation<'_>, change: &Change<State<ApplicationCredentialModel>>) -> Result<()> {
    let (planned, session) = (&change.planned.model, op.session().await?);
    if planned.expiry().is_some_and(|expiry| expiry <= op.now()) {
        return Err(Error::invalid("`expires_at` has passed, and Keystone makes no credential that has expired.")
            .at("expires_at"));
    }
    if let Some(role) = lowercase(planned.roles.iter().flatten()).difference(&lowercase(&session.roles)).next() {
        let message =
            format!("The user has no role {role:?} in this project. Its roles: {}.", session.roles.join(", "));
        return Err(Error::invalid(message).at("roles"));
    }
    let (Some(replaced), Some(name)) = (&change.replaced_id, planned.name.as_ref_option()) else { return Ok(()) };
    for other in op.application_credentials().list(ApplicationCredential::name_filter(name)).await? {
        if other.name == *name
            && !other.id.is(replaced)
            && op.run.planned_action(&other.id).await != Some(PlannedAction::Goes)
        {
            return Err(Error::invalid(format!("There is an application credential {name:?} already.")).at("name"));
        }
    }
    Ok(())
}

pub struct ApplicationCredentialResource;

#[async_trait]
impl Resource for ApplicationCredentialResource {
    const NAME: &'static str = "steady_application_credential";
    type Model = ApplicationCredentialModel;
    type Object = ApplicationCredential;

    fn filters() -> Vec<Filter<ApplicationCredential>> {
        vec![Filter::name()]
    }

    async fn plan(_: &Operation<'_>, change: &mut Change<State<Self::Model>>) -> Result<()> {
        keep_if_same(change, &["expires_at"], ApplicationCredentialModel::expiry);
        keep_if_same(change, &["access_rule"], ApplicationCredentialModel::access_rules);
        keep_if_same(change, &["roles"], |model| Some(lowercase(model.roles.as_ref_option()?)));
        Ok(())
    }

    async fn check(op: &Operation<'_>, change: &Change<State<Self::Model>>) -> Result<()> {
        match &change.prior {
            None => check_new(op, change).await,
            Some(_) if change.replacing.is_empty() => Ok(()),
            Some(prior) => require_owner::<ApplicationCredential>(op, &prior.model.user_id).await,
        }
    }

    async fn create(op: &Operation<'_>, state: &mut State<Self::Model>) -> Result<()> {
        let model = &mut state.model;
        model.user_id = op.session().await?.user_id.clone().into();
        // Keystone shows a secret of its own making only in the reply, which may be lost.
        if !model.secret.is_value() {
            model.secret = format!("{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple()).into();
        }
        let secret = known(&model.secret)?.clone();
        let fields = json!({
            "name": known(&model.name)?,
            "description": stamp::join(model.description.as_deref().unwrap_or_default(), &state.ledger.labels(op, OWN)),
            "roles": model.roles.as_ref_option().map(|roles| Vec::from_iter(roles.iter().map(|name| json!({ "name": name })))),
            "expires_at": model.expiry(),
            "unrestricted": model.unrestricted.contains(&true),
            "access_rules": model.access_rules().filter(|rules| !rules.is_empty()),
            "secret": secret,
        });
        let call = op.application_credentials().create_call(without_nulls(fields)).hiding(secret);
        let created = lifecycle::create::<Self>(op, state, call).await.map_err(|error| match error.status() {
            Some(409) => error.note(
                "Steady does not take over an existing credential, whose secret it cannot know. Delete that one, or \
                 choose a name that no other has, also while `create_before_destroy` or another run keeps one.",
            ),
            Some(403) => {
                error.note("A sign-in by application credential can make another only if it is `unrestricted`.")
            }
            _ => error,
        })?;
        Self::update_model(op, created, state).await
    }

    async fn find(op: &Operation<'_>, id: &Id<Self::Object>, model: &Self::Model) -> Result<Option<Self::Object>> {
        require_owner::<ApplicationCredential>(op, &model.user_id).await?;
        op.of().find(id).await
    }

    async fn update_model(
        op: &Operation<'_>,
        shown: ApplicationCredential,
        state: &mut State<Self::Model>,
    ) -> Result<()> {
        let (model, roles) = (&mut state.model, BTreeSet::from_iter(shown.roles.iter().map(|role| role.name.clone())));
        if model.roles.as_ref_option().is_none_or(|given| !lowercase(given).is_subset(&lowercase(&roles))) {
            model.roles = roles.into();
        }
        // Keystone keeps microseconds.
        if model.expiry().map(|time| time.as_second()) != shown.expires_at.map(|time| time.as_second()) {
            model.expires_at = shown.expires_at.map(|time| time.to_string()).into();
        }
        model.description = shown.description().into();
        let rules = BTreeSet::from_iter(shown.access_rules);
        if model.access_rules().as_ref() != Some(&rules) {
            model.access_rule = Vec::from_iter(rules.into_iter().map(Into::into)).into();
        }
        (model.name, model.unrestricted) = (shown.name.into(), shown.unrestricted.unwrap_or_default().into());
        model.user_id = op.session().await?.user_id.clone().into();
        Ok(())
    }

    async fn delete(op: &Operation<'_>, id: &Id<Self::Object>, model: &Self::Model) -> Result<()> {
        require_owner::<ApplicationCredential>(op, &model.user_id).await?;
        op.application_credentials().delete(id).await
    }
}
