//! Holds a plan against the project's quotas: warns if it does not fit, and refuses a replacement that cannot.

use std::time::Duration;

use futures::future::join_all;

use super::{
    budget::{Amounts, Needs},
    operation::Operation,
    resource::Resource,
    run::PlannedAction,
    state::State,
};
use crate::{
    Locked,
    engine::Change,
    error::{Error, Result},
    openstack::{
        Service,
        quota::{Quota, Usage},
    },
};

/// A plan goes on without the quotas of a service that takes longer.
const ASKING_TIME: Duration = Duration::from_secs(10);
/// Terraform plans the resources that are ready within moments of each other.
const QUIET_TIME: Duration = Duration::from_millis(300);

/// What one resource's plan asks of the quotas.
pub(super) struct Demand {
    kind: Kind,
    before: Needs,
    after: Needs,
}

/// With the key of the resource that is there now.
enum Kind {
    Create,
    Replace(String),
    /// Or the first of the two calls that plan a replacement.
    Update(String),
}

impl Demand {
    pub fn of<R: Resource>(change: &Change<State<R::Model>>) -> Self {
        let prior = change.prior.as_ref();
        let key = prior.and_then(|prior| prior.record.id.as_deref_option()).map(R::key_in_run);
        let kind = match (key, &change.replaced_id) {
            (Some(key), _) => Kind::Update(key),
            (None, Some(id)) => Kind::Replace(R::key_in_run(id)),
            (None, None) => Kind::Create,
        };
        let before = prior.map(|prior| R::needs(&prior.model)).unwrap_or_default();
        let before = if change.replacing.is_empty() { before } else { before.freed() };
        Self { kind, before, after: R::needs(&change.planned.model) }
    }

    /// Asks each service of which more is needed, once in a run.
    pub async fn ask_for_quotas(&self, op: &Operation<'_>) {
        if op.run.budget.is_closed() {
            return;
        }
        let grows = |service| {
            let mut new = self.after.counts.iter().filter(|count| !self.before.counts.contains(count));
            new.any(|count| count.quota.service == service)
                || (service == Service::Compute && self.after.flavor != self.before.flavor)
        };
        let ask = async |service| {
            let read = || async { op.at_a_glance(ASKING_TIME).quotas(service).await.unwrap_or_default() };
            op.run.budget.usages_of(service).get_or_init(read).await;
        };
        join_all(Service::ALL.into_iter().filter(|service| grows(*service)).map(ask)).await;
    }

    pub async fn review(self, op: &Operation<'_>, shows_warnings: bool) -> Result<()> {
        let (budget, Self { kind, before, after }) = (&op.run.budget, self);
        op.run.note_call();
        if let Kind::Update(key) = &kind {
            budget.note_held(key, before.clone());
        }
        if budget.is_closed() || before == after {
            return Ok(());
        }
        let mut taken = amounts(op, &after).await.0;
        taken.add(&freed_amounts(op, &before).await, -1);
        budget.books.locked().total.add(&taken, 1);
        match kind {
            Kind::Update(key) => {
                let mut books = budget.books.locked();
                books.replacements.add(&taken.given_back(), 1);
                books.updates.insert(key, taken);
            }
            Kind::Replace(key) => {
                budget.books.locked().replacements.add(&taken, 1);
                credit(op, &key).await;
                refuse_if_it_cannot_fit(op, &taken).await?;
            }
            Kind::Create => {}
        }
        if shows_warnings {
            warn_once(op).await;
        }
        Ok(())
    }
}

/// Also says whether they are complete, which they are not if the flavor cannot be found.
async fn amounts(op: &Operation<'_>, needs: &Needs) -> (Amounts, bool) {
    let mut amounts = Amounts::default();
    needs.counts.iter().for_each(|count| *amounts.0.entry(count.quota.name).or_default() += count.amount);
    let Some(text) = &needs.flavor else { return (amounts, true) };
    let Ok(flavor) = op.flavors().resolve(text).await else { return (amounts, false) };
    amounts.0.extend([(Quota::CORES.name, flavor.vcpus), (Quota::RAM.name, flavor.ram)]);
    (amounts, true)
}

async fn freed_amounts(op: &Operation<'_>, needs: &Needs) -> Amounts {
    let (amounts, is_complete) = amounts(op, needs).await;
    if !is_complete {
        op.run.budget.books.locked().unknown.extend([Quota::CORES.name, Quota::RAM.name]);
    }
    amounts
}

/// Books what a resource that goes gives back, unless that is done.
async fn credit(op: &Operation<'_>, key: &str) {
    let Some(held) = op.run.budget.books.locked().held.get(key).cloned() else { return };
    let freed = freed_amounts(op, &held.freed()).await;
    let mut books = op.run.budget.books.locked();
    // Under the same lock as the sums, so that no other operation finds it in neither.
    if books.held.remove(key).is_none() {
        return;
    }
    books.total.add(&freed, -1);
    books.replacements.add(&freed, -1);
    // The first call about a replacement has booked it as an update.
    if let Some(update) = books.updates.remove(key) {
        books.total.add(&update, -1);
        books.replacements.add(&update.given_back(), -1);
    }
}

/// Waits for the rest of the plan, and books all that it destroys.
async fn credit_all(op: &Operation<'_>) {
    let _what_is_known_by_then_will_do = op
        .within(op.deadline.remaining() / 2)
        .deadline
        .bound(async {
            op.run.wait_until_quiet(QUIET_TIME).await;
            let held = op.run.budget.books.locked().unbooked();
            for key in held {
                let is_dropped = op.run.budget.books.locked().dropped.contains(&key);
                if is_dropped || op.run.planned_action(&key).await == Some(PlannedAction::Goes) {
                    credit(op, &key).await;
                }
            }
        })
        .await;
}

/// The quotas that `taken` overdraws, each with a line about it. Only those that `counts` picks are looked at.
fn overdrawn(op: &Operation<'_>, taken: &Amounts, counts: impl Fn(&str) -> bool) -> Vec<(&'static str, String)> {
    let unknown = op.run.budget.books.locked().unknown.clone();
    let line = |(name, Usage { limit, used }): (&'static str, Usage)| {
        let (limit, need) = (limit?, taken.of(name));
        let unit = if name == Quota::RAM.name { " MiB" } else { "" };
        let need_text = if need > 0 { format!("at least {need}{unit} more") } else { "to keep some".into() };
        (used + need > limit && counts(name) && !unknown.contains(name)).then(|| {
            (name, format!("  {name}: the limit is {limit}{unit}, the project uses {used}{unit}, and the plan needs {need_text}."))
        })
    };
    op.run.budget.usages().into_iter().filter_map(line).collect()
}

async fn refuse_if_it_cannot_fit(op: &Operation<'_>, own: &Amounts) -> Result<()> {
    let lacking = || {
        let replacements = op.run.budget.books.locked().replacements.clone();
        Vec::from_iter(overdrawn(op, &replacements, |name| own.of(name) > 0).into_iter().map(|(_, line)| line))
    };
    if !lacking().is_empty() {
        credit_all(op).await;
    }
    match lacking().join("\n") {
        lines if lines.is_empty() => Ok(()),
        lines => Err(Error::invalid(format!(
            "This replacement does not fit the project's quota, even after the old object has gone.\n\n{lines}\n\n\
             Free some of it in an earlier apply, or have the quota raised."
        ))),
    }
}

async fn warn_once(op: &Operation<'_>) {
    let books = &op.run.budget.books;
    let lacking = || {
        let (total, warned) = {
            let books = books.locked();
            (books.total.clone(), books.warned.clone())
        };
        overdrawn(op, &total, |name| total.of(name) > 0 && !warned.contains(name))
    };
    if lacking().is_empty() || std::mem::replace(&mut books.locked().has_reporter, true) {
        return;
    }
    credit_all(op).await;
    books.locked().has_reporter = false;
    let mut lines = lacking();
    lines.retain(|(name, _)| books.locked().warned.insert(name));
    if !lines.is_empty() && !op.run.budget.is_closed() {
        let lines = Vec::from_iter(lines.into_iter().map(|(_, line)| line)).join("\n");
        op.warn(
            "This plan does not fit the project's quota",
            format!(
                "{lines}\n\nThat counts what the plan destroys. An apply would make what fits, and fail on the rest."
            ),
        );
    }
}
