//! The steps that surround a resource's own plan. Nothing is replaced on a maybe, and drift alone fails no plan.

use tf_provider::AttributePathStep;

use super::{
    migration::{self, Migration},
    operation::Operation,
    quota,
    resource::Resource,
    run::PlannedAction,
    spelling::is_same_uuid,
    state::State,
};
use crate::{
    Locked,
    engine::{Change, Dynamic, Model, Value},
    error::{Error, ErrorKind, Result},
    openstack::Kind,
};

/// `config` is the configuration as it came, since a typed view blurs what is partly unknown.
pub(super) async fn plan<R: Migration>(
    op: &Operation<'_>,
    config: &Dynamic,
    change: &mut Change<State<R::Model>>,
) -> Result<()> {
    change.planned.ledger.moved_from = None;
    if change.prior.as_ref().is_some_and(|prior| prior.record.id.is_null()) {
        change.planned.record.id = Value::Unknown;
        change.replacing.insert("id");
        return Ok(());
    }
    require_region::<R>(op, config, &change.planned.record.region).await?;
    // The update that this plans deletes them.
    change.planned.ledger.entries.values_mut().for_each(|entry| entry.twins.clear());
    let (id, prior) = match &change.prior {
        Some(prior) => (prior.record.id.as_deref_option().map(R::key_in_run), prior.to_object()),
        None => (None, Dynamic::Null),
    };
    if change.replacing.contains("region") && id.as_ref().is_some_and(|id| op.run.imported.locked().contains(id)) {
        refuse_import_from_elsewhere(config, &prior)?;
    }
    let was_refreshed = id.as_ref().is_some_and(|id| op.run.has_refreshed(id));
    match &id {
        Some(id) => op.run.note_planned_action(id, PlannedAction::Changes),
        None => op.run.note_create(R::NAME),
    }
    if change.prior.as_ref().is_none_or(|prior| prior.name() != change.planned.name()) {
        op.of::<R::Object>().promise(&change.planned.name().unwrap_or_default());
    }
    migration::require_read(change)?;
    // Terraform drops the warnings of the second call, in which it plans a replacement as a create.
    let shows_warnings = change.replaced_id.is_none();
    if let (None, None, Some(name)) = (&id, &change.replaced_id, change.planned.name()) {
        change.replaced_id = op.run.predecessor(R::NAME, name).await;
    }

    let is_configured = until_unconfigured(R::plan(op, change).await)?;
    change.replacing.retain(|name| !is_same_uuid(prior.get(name), config.get(name)));
    defer_uncertain_replacement::<R>(op, config, &prior, change).await;
    migration::guard::<R>(op, change)?;
    if let Some(cost) = change.replacement_warning.take().filter(|_| !change.replacing.is_empty()) {
        op.warn("This replacement loses data", cost);
    }
    // What a replacement leaves in another region is none of this run's.
    let replaced = change
        .replaced_id
        .as_deref()
        .map(R::key_in_run)
        .filter(|id| op.run.planned_action_so_far(id).is_some() || op.run.has_refreshed(id));
    if let Some(id) = &replaced.or(id.clone()) {
        let action = match &change.prior {
            Some(prior)
                if change.replacing.is_empty() && prior.model.to_object() == change.planned.model.to_object() =>
            {
                PlannedAction::Stays
            }
            Some(_) if change.replacing.is_empty() => PlannedAction::Changes,
            _ => PlannedAction::Goes,
        };
        op.run.note_planned_action(id, action);
    }
    if change.prior.is_some() && !change.replacing.is_empty() && !was_refreshed && is_configured {
        let names = Vec::from_iter(change.replacing.iter().copied()).join("`, `");
        op.warn(
            "This change needs a replacement",
            format!(
                "`{names}` differs from what the resource has. If Terraform now reports an inconsistent final plan, \
                 that value was not known when the plan was made. The resource is untouched, and the next plan shows \
                 the replacement."
            ),
        );
    }
    // The replacement is checked in its own region, when it is planned as a create.
    if !is_configured || change.replacing.contains("region") {
        return Ok(());
    }
    let (before_drift, demand) = (id.and_then(|id| op.run.before_drift(&id)), quota::Demand::of::<R>(change));
    let (checked, ()) = tokio::join!(R::check(op, change), demand.ask_for_quotas(op));
    let checked = if checked.is_ok() { demand.review(op, shows_warnings).await } else { checked };
    let found = until_unconfigured(checked).err().map(Error::split).unwrap_or_default();
    Error::all(found.into_iter().map(|error| {
        match before_drift.as_ref().filter(|before| is_drift(&error, config, before, &prior)) {
            Some(_) => {
                op.warn("A change made outside Terraform cannot be undone as it is", error.message);
                Ok(())
            }
            None => Err(error),
        }
    }))
}

/// Terraform does not show an import the resource's block. So it may find a namesake in the provider's region, which the
/// plan would then destroy.
fn refuse_import_from_elsewhere(config: &Dynamic, imported: &Dynamic) -> Result<()> {
    let Some(wanted) = config.get("region").as_text() else { return Ok(()) };
    let [id, found] = ["id", "region"].map(|name| imported.get(name).as_text().unwrap_or_default());
    let message = format!(
        "The import found {id:?} in region {found:?}, but this resource is in region {wanted:?}, so the plan would \
         destroy what it imports. To import from {wanted:?}, write the import's id as \"{id}@{wanted}\"."
    );
    Err(Error::invalid(message).at("region"))
}

/// A resource that is outside the provider's region must say so.
pub async fn require_region<R: Resource>(op: &Operation<'_>, config: &Dynamic, region: &Value<String>) -> Result<()> {
    if op.is_in_other_region() && config.get("region").is_null() {
        let region = region.as_deref_option().unwrap_or_default();
        return Err(Error::invalid(format!(
            "This resource is in region {region:?}, but the provider's region is {:?}. Check `cloud`, `region` and \
             OS_CLOUD. If that is right, give the resource a `region`: its own keeps it, and another replaces it.",
            op.providers_region_of(R::Object::LOCATION.service).await?
        )));
    }
    Ok(())
}

/// `false` if the provider block has unknown values, so that nothing can be asked yet.
pub(super) fn until_unconfigured(outcome: Result<()>) -> Result<bool> {
    match outcome {
        Err(error) if error.kind == ErrorKind::Unconfigured => Ok(false),
        outcome => outcome.map(|()| true),
    }
}

/// Plans an update for an argument whose value is unknown, unless it is sure to change.
async fn defer_uncertain_replacement<R: Resource>(
    op: &Operation<'_>,
    config: &Dynamic,
    prior: &Dynamic,
    change: &mut Change<State<R::Model>>,
) {
    let mut maybes = Vec::new();
    for name in change.replacing.iter().copied().filter(|name| !config.get(name).is_wholly_known()) {
        // Beside an argument that takes a name, the state has the id under `NAME_id`.
        let held = prior.get(&format!("{name}_id")).as_text().or(prior.get(name).as_text());
        let points_at_what_goes = match held {
            Some(id) => op.run.planned_action(&id.to_lowercase()).await == Some(PlannedAction::Goes),
            None => false,
        };
        if !points_at_what_goes && !R::is_replaced_on_unknown(op, name) {
            maybes.push(name);
        }
    }
    if !maybes.is_empty() && maybes.len() == change.replacing.len() {
        change.replacing.clear();
        op.warn(
            "A value that could replace this resource is not known yet",
            format!(
                "`{}` is known only after apply, so Steady plans no replacement. If the value turns out to differ, \
                 the apply stops before it touches this resource, and the next plan shows the replacement. \
                 `-replace` asks for it now.",
                maybes.join("`, `")
            ),
        );
    }
}

/// Whether the error is about an argument that the cloud has changed, and the user has not.
fn is_drift(error: &Error, config: &Dynamic, before: &Dynamic, prior: &Dynamic) -> bool {
    let Some(AttributePathStep::Attribute(name)) = error.attribute.as_ref().and_then(|path| path.steps.first()) else {
        return false;
    };
    let is_same_set = |one: &Dynamic, other: &Dynamic| match (one, other) {
        (Dynamic::List(one), Dynamic::List(other)) => {
            one.len() == other.len() && one.iter().all(|item| other.contains(item))
        }
        _ => one == other,
    };
    let [config, before, prior] = [config, before, prior].map(|object| object.get(name));
    before != prior && (config.is_null() || is_same_set(config, before))
}
