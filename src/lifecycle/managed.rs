//! Presents a resource to the engine: gives each operation its deadline, and turns errors into diagnostics.

use std::{marker::PhantomData, time::Duration};

use async_trait::async_trait;

use super::{
    applying,
    migration::{self, Migration},
    operation::{Context, Operation, READ_TIME},
    planning, reading,
    report::report,
    resource::Resource,
    run::PlannedAction,
    settling::holds_anything,
    spelling::keep_uuids,
    state::{Record, State, chosen_timeout},
    upgrade::upgrade,
};
use crate::{
    Locked,
    engine::{self, Diagnostics, Dynamic, Model, Plan, Removal},
    error::{Error, ErrorKind, Result},
    openstack::{Id, Kind},
};

pub(super) const UPDATE_TIME: Duration = Duration::from_secs(5 * 60);
pub(super) const DELETE_TIME: Duration = Duration::from_secs(10 * 60);

pub struct Managed<R>(pub PhantomData<R>);

/// One error fails a plan, so the other resources need not repeat what is wrong with the provider block.
fn unless_reported(op: &Operation<'_>, error: Error) -> Result<()> {
    if error.is_about_provider && !op.run.is_first_to_blame_provider() { Ok(()) } else { Err(error) }
}

/// Terraform plans the configuration as it stands before it plans a destroy.
fn with_way_past(error: Error) -> Result<()> {
    let is_about_input = matches!(error.kind, ErrorKind::Invalid | ErrorKind::NoSuchName) && !error.is_about_provider;
    Err(if is_about_input {
        error.note("If this stops a destroy, `terraform destroy -refresh=false` skips the check.")
    } else {
        error
    })
}

/// What Terraform is told of a plan's outcome.
pub fn judge_plan(op: &Operation<'_>, outcome: Result<()>) -> Result<()> {
    let outcome = outcome.or_else(|error| unless_reported(op, error));
    outcome.or_else(|error| Error::all(error.split().into_iter().map(with_way_past)))
}

/// Whether a refresh that has left the state as it was is to fail.
pub fn judge_read(op: &Operation<'_>, error: Error, doing: &str) -> Result<()> {
    match error.kind {
        ErrorKind::Unconfigured => {}
        ErrorKind::Undecided => op.warn(
            format!("The cloud could not answer while {doing}"),
            error.note("The state keeps what it had.").message,
        ),
        _ => return unless_reported(op, error),
    }
    Ok(())
}

/// Also gives the text of the import without its region, and whether it has named one.
pub async fn importing<'a, R: Resource>(context: &'a Context, identity: &'a Dynamic) -> (Operation<'a>, &'a str, bool) {
    let op = context.operation(READ_TIME, None);
    let (id, region) = reading::split_region(&op, identity).await;
    (context.in_region(op, R::Object::LOCATION.service, &region).await.reading_in_bulk(), id, !region.is_null())
}

impl<R: Resource> Managed<R> {
    /// Works in the region that `located` names, for as long as the `timeouts` of `timed` allow.
    pub(super) async fn operation<'a>(
        context: &'a Context,
        [located, timed]: [&Dynamic; 2],
        setting: &'static str,
        default: Duration,
    ) -> Operation<'a> {
        let op = context.operation(chosen_timeout(timed, setting).unwrap_or(default), Some(setting));
        // By the time of an apply, only a region that was left out is unknown.
        let is_applying = setting != "read";
        let region = Some(located.get("region")).filter(|region| !is_applying || region.is_wholly_known());
        let op = context.in_region(op, R::Object::LOCATION.service, region.unwrap_or(&Dynamic::Null)).await;
        if is_applying {
            op.run.budget.close();
        }
        op
    }

    /// Such as `creating server "web"`.
    fn doing(verb: &str, object: &Dynamic) -> String {
        let name = ["name", "id"].into_iter().find_map(|key| object.get(key).as_text().filter(|text| !text.is_empty()));
        let name = name.map(|name| format!(" {name:?}")).unwrap_or_default();
        format!("{verb} {}{name}", R::Object::LOCATION.noun)
    }

    fn conclude(op: &Operation<'_>, outcome: Result<()>, verb: &str, object: &Dynamic, diagnostics: &mut Diagnostics) {
        op.report_warnings(diagnostics);
        if let Err(error) = outcome {
            report(op.suspect_region(error), &Self::doing(verb, object), diagnostics);
        }
    }

    fn saved(state: &mut State<R::Model>, written: &Dynamic) -> Dynamic {
        if holds_anything::<R>(state) { keep_uuids(state.to_object(), written) } else { Dynamic::Null }
    }
}

#[async_trait]
impl<R: Migration> engine::Resource<Context> for Managed<R> {
    fn validate(&self, config: &Dynamic, diagnostics: &mut Diagnostics) {
        if let Err(error) = R::validate(&Model::from_object(config)) {
            report(error, &Self::doing("checking", config), diagnostics);
        }
    }

    async fn plan(&self, context: &Context, plan: &mut Plan, diagnostics: &mut Diagnostics) {
        let located = if plan.prior().is_null() { plan.config() } else { plan.prior() };
        let op = Self::operation(context, [located, plan.config()], "read", READ_TIME).await.outlasting_outages();
        let mut change = plan.view();
        let outcome = planning::plan::<R>(&op, plan.config(), &mut change).await;
        plan.amend(change);
        Self::conclude(&op, judge_plan(&op, outcome), "planning", plan.config(), diagnostics);
    }

    /// Terraform plans a whole destroy, and the delete of a deposed object, in a run that refreshes nothing.
    async fn plan_removal(&self, context: &Context, prior: &Dynamic) -> Option<Removal> {
        let id = prior.get("id").as_text()?;
        let (op, key) = (Self::operation(context, [prior; 2], "read", READ_TIME).await, R::key_in_run(id));
        let model = Model::from_object(prior);
        if !op.run.has_refreshed(&key) {
            op.run.budget.note_dropped(&key, R::needs(&model));
            return None;
        }
        op.run.dropped.locked().insert(key);
        let users = R::users_in_state(&op, &Id::new(id), &model).await;
        // Without them the delete only takes more care.
        Some(Removal::Dropped(users.unwrap_or_default()))
    }

    async fn read(&self, context: &Context, prior: Dynamic, diagnostics: &mut Diagnostics) -> Dynamic {
        let op = Self::operation(context, [&prior; 2], "read", READ_TIME).await.reading_in_bulk();
        let mut state = State::from_object(&prior);
        let key = prior.get("id").as_text().map(R::key_in_run);
        key.iter().for_each(|key| op.run.note_reading(key, R::NAME, prior.get("name").as_text()));
        let (refreshed, outcome) = match reading::read::<R>(&op, &mut state).await {
            Ok(()) => (Some(Self::saved(&mut state, &prior)), Ok(())),
            Err(error) => (None, judge_read(&op, error, &Self::doing("reading", &prior))),
        };
        if refreshed.is_some() && !state.ledger.twins().is_empty() {
            op.warn(
                format!("Found a duplicate while {}", Self::doing("reading", &prior)),
                format!(
                    "The cloud carried out a create request whose reply was lost: {}. The next apply or destroy deletes it.",
                    state.ledger.twins().join(", ")
                ),
            );
        }
        if let Some(key) = &key {
            if state.record.id.is_value() {
                op.run.budget.note_held(key, R::needs(&state.model));
            }
            op.run
                .note_refresh(key, refreshed.as_ref().filter(|refreshed| **refreshed != prior).map(|_| prior.clone()));
        }
        // The first read after a move may give the resource another id.
        let new_key = state.record.id.as_deref_option().map(R::key_in_run).filter(|own| Some(own) != key.as_ref());
        if let Some(new_key) = new_key.filter(|_| state.ledger.moved_from.is_some()) {
            op.run.note_refresh(&new_key, Some(prior.clone()));
        }
        Self::conclude(&op, outcome, "reading", &prior, diagnostics);
        refreshed.unwrap_or(prior)
    }

    async fn create(&self, context: &Context, planned: Dynamic, diagnostics: &mut Diagnostics) -> Dynamic {
        let op = Self::operation(context, [&planned; 2], "create", R::CREATE_TIME).await.outlasting_outages();
        let mut state = State::from_object(&planned);
        Self::conclude(&op, applying::create::<R>(&op, &mut state).await, "creating", &planned, diagnostics);
        Self::saved(&mut state, &planned)
    }

    async fn update(
        &self,
        context: &Context,
        prior: Dynamic,
        planned: Dynamic,
        diagnostics: &mut Diagnostics,
    ) -> Dynamic {
        let op = Self::operation(context, [&prior, &planned], "update", UPDATE_TIME).await.outlasting_outages();
        let mut state = State::from_object(&prior);
        state.record.timeouts = Record::from_object(&planned).timeouts;
        let outcome = applying::update::<R>(&op, &Model::from_object(&planned), &mut state).await;
        Self::conclude(&op, outcome, "updating", &prior, diagnostics);
        keep_uuids(state.to_object(), &planned)
    }

    async fn delete(
        &self,
        context: &Context,
        prior: Dynamic,
        removal: Option<Removal>,
        diagnostics: &mut Diagnostics,
    ) -> Dynamic {
        let mut op = Self::operation(context, [&prior; 2], "delete", DELETE_TIME).await.outlasting_outages();
        op.removal = removal;
        let mut state = State::from_object(&prior);
        let outcome = applying::delete::<R>(&op, &mut state).await;
        if let Some(id) = prior.get("id").as_text().filter(|_| outcome.is_ok()) {
            op.run.note_planned_action(&R::key_in_run(id), PlannedAction::Goes);
        }
        let left = if outcome.is_ok() { Dynamic::Null } else { keep_uuids(state.to_object(), &prior) };
        Self::conclude(&op, outcome, "deleting", &prior, diagnostics);
        left
    }

    async fn import(&self, context: &Context, identity: &Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic> {
        let (op, id, names_region) = importing::<R>(context, identity).await;
        let imported = match Record::from_object(identity).check_place::<R::Object>(&op).await {
            Ok(()) => reading::import::<R>(&op, id, names_region).await,
            Err(elsewhere) => Err(elsewhere),
        };
        let doing = format!("importing {} {id:?}", R::Object::LOCATION.noun);
        op.report_warnings(diagnostics);
        imported.map(|state| state.to_object()).map_err(|error| report(error, &doing, diagnostics)).ok()
    }

    fn upgrade(&self, from_version: i64, saved: Dynamic) -> Dynamic {
        keep_uuids(upgrade::<R>(from_version, saved.clone()), &saved)
    }

    fn take_over(&self, source_type: &str, saved: &Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic> {
        let doing = format!("{} from {source_type}", Self::doing("moving", saved));
        let moved = migration::take_over::<R>(source_type, saved);
        moved.map(|state| state.to_object()).map_err(|error| report(error, &doing, diagnostics)).ok()
    }
}
