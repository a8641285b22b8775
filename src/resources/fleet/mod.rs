//! `steady_fleet`. Each member is the whole state of a server, and goes through the steps that a `steady_server` does.

mod create;
mod import;
mod key;
mod lookup;
mod model;
mod plan;
mod pools;
mod read;
mod roll;
mod roster;
mod saving;
mod spec;
mod strays;
mod update;
mod work;

use async_trait::async_trait;
use uuid::Uuid;

use crate::{
    engine::{self, Described, Diagnostics, Dynamic, Model, Plan, Removal, Schema, Value},
    error::{Error, ErrorKind, Result},
    lifecycle::{
        Context, Holdings, Membership, Operation, Registered, Stamped, members, migration::table::Table, report,
    },
    resources::server::{ServerModel, ServerResource, succession},
};
use key::FleetId;
use model::{FleetModel, FleetState};
use roster::Roster;
use saving::{open, save, save_as_planned};
use spec::Spec;
use work::Work;

const NAME: &str = "steady_fleet";

pub fn registered() -> Registered {
    let schema = Schema { attributes: model::attributes(), ..FleetModel::schema(members::FORMAT) };
    Registered {
        name: NAME,
        resource: Described { schema, handler: Box::new(Fleet) },
        data_sources: vec![(NAME, lookup::data_source())],
        list: lookup::list(),
        migration: Table::new(&[], &[]),
        // Its members are listed as servers.
        stamped: |_| Box::pin(async { Ok(Vec::new()) }),
        holds,
        companions: Vec::new(),
    }
}

fn holds(_format: i64, saved: Dynamic) -> Holdings {
    let Ok((id, roster)) = open(&saved) else { return Holdings::default() };
    let in_doubt = roster.servers().filter(|server| !server.ledger.entries.is_empty());
    let settled = roster.servers().map(|server| server.ledger.key).collect::<std::collections::HashSet<_>>();
    let pools = roster.pools.searched(&Spec::new(id, &saved));
    let is_in_sight = move |object: &Stamped| {
        object.resource != "steady_lb_member" || pools.iter().any(|pool| object.id.starts_with(pool))
    };
    Holdings {
        ids: roster.servers().flat_map(members::ids::<ServerResource>).chain(roster.pools.ids()).collect(),
        pending_keys: in_doubt.map(|server| server.ledger.key).collect(),
        recovers: Some(Box::new(move |object| {
            id.birth(object.stamp.key).is_some() && !settled.contains(&object.stamp.key) && is_in_sight(object)
        })),
    }
}

struct Fleet;

fn doing(verb: &str, object: &Dynamic) -> String {
    format!("{verb} fleet{}", object.get("name").as_text().map(|name| format!(" {name:?}")).unwrap_or_default())
}

/// Works in the region that `located` names, for as long as the `timeouts` of `timed` allow.
async fn operation<'a>(context: &'a Context, [located, timed]: [&Dynamic; 2], setting: &'static str) -> Operation<'a> {
    members::operation::<ServerResource>(context, [located, timed], setting).await
}

fn in_fleet(mut op: Operation<'_>, id: FleetId) -> Operation<'_> {
    op.membership = Some(Membership { tag: id.tag(), key_stem: None });
    op
}

async fn amend(op: Operation<'_>, plan: &mut Plan) -> Result<()> {
    let mut change = plan.view::<FleetState>();
    members::require_region::<ServerResource>(&op, plan.config(), &change.planned.record.region).await?;
    let (id, roster) =
        if plan.prior().is_null() { (FleetId(Uuid::nil()), Roster::default()) } else { open(plan.prior())? };
    let (op, spec) = (in_fleet(op, id), Spec::new(id, plan.config()));
    change.replacement_veto = plan::veto(&op, &spec, &roster).await?;
    if change.replacing.contains("region") {
        if roster.servers().any(|server| succession::has_disposable_volumes(&server.model)) {
            op.warn("This replacement loses data", "The members' data volumes are deleted with the fleet.");
        }
        plan.amend(change);
        return Ok(());
    }
    let shared = plan.view::<ServerModel>();
    let has_new_arguments = shared.prior != Some(shared.planned)
        || change.prior.iter().any(|prior| prior.model.availability_zones != spec.own.availability_zones);
    let options = plan::PlanOptions { has_new_arguments, takes_quota: change.replaced_id.is_none() };
    let planned = plan::plan(&op, &spec, &roster, options).await?;
    let model = &mut change.planned.model;
    if planned.has_work || change.prior.is_none() || model.size.is_unknown() {
        model.members = if model.size.is_unknown() { Value::Unknown } else { planned.members.into() };
        model.records = Value::Unknown;
    }
    plan.amend(change);
    Ok(())
}

#[async_trait]
impl engine::Resource<Context> for Fleet {
    fn validate(&self, config: &Dynamic, diagnostics: &mut Diagnostics) {
        if let Err(error) = Spec::new(FleetId(Uuid::nil()), config).validate() {
            report(error, &doing("checking", config), diagnostics);
        }
    }

    async fn plan(&self, context: &Context, plan: &mut Plan, diagnostics: &mut Diagnostics) {
        let located = if plan.prior().is_null() { plan.config() } else { plan.prior() };
        let op = operation(context, [located, plan.config()], "read").await.outlasting_outages();
        let outcome = members::judge_plan(&op, amend(op.clone(), plan).await);
        members::conclude(&op, outcome, &doing("planning", plan.config()), diagnostics);
    }

    async fn plan_removal(&self, context: &Context, prior: &Dynamic) -> Option<Removal> {
        let (op, (_, roster)) = (operation(context, [prior; 2], "read").await, open(prior).ok()?);
        roster.servers().for_each(|server| members::note_dropped::<ServerResource>(&op, server));
        None
    }

    async fn read(&self, context: &Context, prior: Dynamic, diagnostics: &mut Diagnostics) -> Dynamic {
        let op = operation(context, [&prior; 2], "read").await.reading_in_bulk();
        let read = async {
            let (id, mut roster) = open(&prior)?;
            let (op, spec) = (in_fleet(op.clone(), id), Spec::new(id, &prior));
            members::check_place::<ServerResource>(&op, &mut prior.clone()).await?;
            let reading = members::Reading::begin(&op, roster.servers());
            let outcome = read::read(&op, &spec, &mut roster).await;
            reading.end::<ServerResource>(roster.servers());
            outcome.map(|()| save(&spec, &roster))
        };
        let (doing, read) = (doing("reading", &prior), read.await);
        let outcome = read.as_ref().map(drop).or_else(|error| members::judge_read(&op, error.clone(), &doing));
        members::conclude(&op, outcome, &doing, diagnostics);
        read.unwrap_or(prior)
    }

    async fn create(&self, context: &Context, mut planned: Dynamic, diagnostics: &mut Diagnostics) -> Dynamic {
        let (id, mut roster) = (FleetId(Uuid::new_v4()), Roster::default());
        let op = in_fleet(operation(context, [&planned; 2], "create").await.outlasting_outages(), id);
        let mut outcome = members::check_place::<ServerResource>(&op, &mut planned).await;
        let spec = Spec::new(id, &planned);
        if outcome.is_ok() {
            outcome = create::create(&Work::new(&op, &spec, &roster, false), &mut roster).await;
        }
        roster.tidy(spec.size());
        let is_kept = outcome.is_ok() || roster.servers().next().is_some();
        let outcome = outcome.map_err(|error| match roster.servers().filter(|server| roster::is_built(server)).count() {
            _ if !is_kept => error,
            healthy => error.note(format!(
                "The fleet is in the state as tainted, so the next apply replaces all of it. {healthy} of its {} members \
                 are healthy: `terraform untaint` keeps those, and the next apply then builds only the rest.",
                spec.size()
            )),
        });
        members::conclude(&op, outcome, &doing("creating", &planned), diagnostics);
        if is_kept { save(&spec, &roster) } else { Dynamic::Null }
    }

    async fn update(
        &self,
        context: &Context,
        prior: Dynamic,
        planned: Dynamic,
        diagnostics: &mut Diagnostics,
    ) -> Dynamic {
        if planned.get("records").is_wholly_known() {
            return planned;
        }
        let Some((id, mut roster)) = open_or_report(&prior, diagnostics) else { return prior };
        let op = in_fleet(operation(context, [&prior, &planned], "update").await.outlasting_outages(), id);
        let (spec, mut before) = (Spec::new(id, &planned), prior.clone());
        let mut outcome = members::check_place::<ServerResource>(&op, &mut before).await;
        if outcome.is_ok() {
            let members = spec.own.members.as_deref_option().unwrap_or_default();
            let earlier = Spec::new(id, &prior);
            outcome = update::update(&Work::new(&op, &spec, &roster, true), members, &earlier, &mut roster).await;
        }
        // After a failure the arguments stay as they were, so that the next plan shows the change again.
        before.set("timeouts", planned.get("timeouts").clone());
        let reached = if outcome.is_ok() { spec } else { Spec::new(id, &before) };
        roster.tidy(reached.size());
        let saved = if outcome.is_ok() { save_as_planned(&reached, &roster) } else { save(&reached, &roster) };
        members::conclude(&op, outcome, &doing("updating", &prior), diagnostics);
        saved
    }

    async fn delete(
        &self,
        context: &Context,
        prior: Dynamic,
        _removal: Option<Removal>,
        diagnostics: &mut Diagnostics,
    ) -> Dynamic {
        let Some((id, mut roster)) = open_or_report(&prior, diagnostics) else { return prior };
        let op = in_fleet(operation(context, [&prior; 2], "delete").await.outlasting_outages(), id);
        let (spec, mut outcome) =
            (Spec::new(id, &prior), members::check_place::<ServerResource>(&op, &mut prior.clone()).await);
        if outcome.is_ok() {
            outcome = update::delete(&Work::new(&op, &spec, &roster, true), &mut roster).await;
        }
        roster.tidy(spec.size());
        let left = if outcome.is_ok() { Dynamic::Null } else { save(&spec, &roster) };
        members::conclude(&op, outcome, &doing("deleting", &prior), diagnostics);
        left
    }

    async fn import(&self, context: &Context, identity: &Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic> {
        let (op, text, _) = members::importing::<ServerResource>(context, identity).await;
        let imported = async {
            members::check_place::<ServerResource>(&op, &mut identity.clone()).await?;
            let found = import::find(&op, text.trim()).await?;
            let id = found.id;
            let (arguments, roster) = import::describe(&op, found, true).await?;
            Ok(save(&Spec::new(id, &arguments), &roster))
        };
        imported.await.map_err(|error| report(error, &format!("importing fleet {text:?}"), diagnostics)).ok()
    }

    fn take_over(&self, source_type: &str, _saved: &Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic> {
        let advice = "A `moved` block takes one object, and a fleet has many. Use `removed` with `destroy = false`, and \
                      import the fleet by its name.";
        report(Error::new(ErrorKind::Invalid, advice), &format!("moving {source_type} to a fleet"), diagnostics);
        None
    }
}

fn open_or_report(prior: &Dynamic, diagnostics: &mut Diagnostics) -> Option<(FleetId, Roster)> {
    open(prior).map_err(|error| report(error, &doing("reading", prior), diagnostics)).ok()
}
