//! Plans each member as a server, and says which will change.

use std::collections::BTreeSet;

use super::{
    model::{Member, is_argument},
    pools::Pools,
    roster::{Roster, Slot, is_built},
    spec::{Remedy, Spec},
};
use crate::{
    engine::{Change, Model, Value},
    error::{Error, Result},
    lifecycle::{Operation, PlannedAction, Resource, members},
    resources::server::{ServerResource, ServerState, succession},
};

/// What the plan does to one slot.
struct SlotPlan {
    index: usize,
    member: Member,
    /// `None` where a member is built and none has to make way for it.
    remedy: Option<Remedy>,
    /// The arguments in which the server differs.
    differences: Vec<&'static str>,
}

pub struct Planned {
    pub members: Vec<Member>,
    pub has_work: bool,
}

pub struct PlanOptions {
    pub has_new_arguments: bool,
    /// Unset where the whole fleet is replaced, since nothing tells the quotas what that frees.
    pub takes_quota: bool,
}

pub async fn plan(op: &Operation<'_>, spec: &Spec<'_>, roster: &Roster, options: PlanOptions) -> Result<Planned> {
    let size = if spec.own.size.is_unknown() { roster.slots.len().max(1) } else { spec.size() };
    let vacant = Slot::default();
    let slot = |index| roster.slots.get(index).unwrap_or(&vacant);
    for (index, server) in
        (0..).zip(&roster.slots).flat_map(|(index, slot)| slot.servers.iter().map(move |s| (index, s)))
    {
        members::note_planned_action(
            op,
            server,
            if index < size { PlannedAction::Changes } else { PlannedAction::Goes },
        );
    }
    let slot_plans = members::for_each(Vec::from_iter(0..size), |index| {
        slot_plan(op, spec, index, slot(index), &roster.pools, options.takes_quota)
    });
    let slot_plans = slot_plans.await?;

    let (mut checks, mut zones) = (Vec::new(), BTreeSet::new());
    for SlotPlan { index, .. } in slot_plans.iter().filter(|each| each.member.id.is_unknown()) {
        if zones.insert(spec.model(*index).availability_zone.as_option()) {
            let mut change = spec.plan(op, *index, None).await?;
            change.replaced_id = slot(*index).eligible().find_map(|(_, old)| old.record.id.clone().as_option());
            checks.push(members::if_configured(ServerResource::check(op, &change).await));
        }
    }
    let is_joined = slot_plans.iter().all(|each| each.remedy == Some(Remedy::None));
    for block in spec.balancing() {
        let Some(pool) = block.pool_id.as_ref_option().filter(|_| !is_joined) else { continue };
        let found = op.pools().existing(pool).await.map(drop);
        checks.push(members::if_configured(found.map_err(|error| error.at("load_balancer"))));
    }
    Error::all(checks)?;
    let kept = Vec::from_iter(roster.slots.iter().take(size).flat_map(|slot| &slot.servers));
    if !kept.is_empty() && (!is_joined || roster.pools.has_adopted()) {
        members::if_configured(Pools::check_none_is_dropped(op, spec, kept).await)?;
    }
    let replaced = slot_plans.iter().filter(|each| each.remedy == Some(Remedy::Replace));
    let mut surge = Vec::new();
    for SlotPlan { index, .. } in replaced.take(spec.limits().surge) {
        surge.push(Change::creating(successor(op, spec, *index, slot(*index)).await?));
    }
    members::for_each(surge, |change| async move { members::take_quota::<ServerResource>(op, &change).await }).await?;

    warn_of_volumes(op, spec, roster, &slot_plans, size);
    let rewired = slot_plans.iter().filter(|each| {
        each.remedy == Some(Remedy::Update)
            && each.member.private_ip.is_unknown()
            && each.differences.contains(&"networks")
    });
    if let Some(names) = names(spec, rewired.map(|each| each.index)) {
        let detail =
            format!("A change of `networks` is no roll. These may all lose their `private_ip` together: {names}.");
        op.warn("This update changes the members' interfaces at once", detail);
    }
    if !options.has_new_arguments {
        warn_of_drift(op, spec, &slot_plans);
    }
    let has_work = roster.slots.len() != size
        || !roster.pools.stale(spec, roster.servers()).is_empty()
        || slot_plans.iter().any(|each| each.remedy != Some(Remedy::None));
    Ok(Planned { members: slot_plans.into_iter().map(|each| each.member).collect(), has_work })
}

/// Why the last member must not go yet, whether with the whole fleet or in a shrink, which this refuses.
pub async fn veto(op: &Operation<'_>, spec: &Spec<'_>, roster: &Roster) -> Result<Option<&'static str>> {
    let mut built = roster.slots.iter().enumerate().filter_map(|(index, slot)| Some((index, slot.servers.first()?)));
    let Some((index, last)) = built.rfind(|(_, server)| is_built(server)) else { return Ok(None) };
    match spec.plan(op, index, Some(last)).await?.replacement_veto {
        Some(_) if index >= spec.size() => Err(too_early()),
        veto => Ok(veto),
    }
}

fn too_early() -> Error {
    Error::invalid(
        "Members would be deleted before a `delete_on_termination` of `false` takes effect. Apply that change, or \
         what makes its value known, by itself first.",
    )
}

/// The plan of a new server for this slot, which is built without what it is to inherit.
pub async fn successor(op: &Operation<'_>, spec: &Spec<'_>, index: usize, slot: &Slot) -> Result<ServerState> {
    let Change { mut planned, config, .. } = spec.plan(op, index, None).await?;
    planned.model.user_data_wo = config.model.user_data_wo;
    if slot.with_address().is_some() {
        succession::leave_out_address(&mut planned.model);
    }
    slot.with_volumes().inspect(|holder| succession::borrow_volumes(&holder.model, &mut planned.model));
    Ok(planned)
}

async fn slot_plan(
    op: &Operation<'_>,
    spec: &Spec<'_>,
    index: usize,
    slot: &Slot,
    pools: &Pools,
    takes_quota: bool,
) -> Result<SlotPlan> {
    let serving = slot.servers.first().filter(|first| is_built(first));
    let Some(serving) = serving else {
        if takes_quota && slot.servers.iter().all(|server| server.record.id.is_null()) {
            let change = Change::creating(successor(op, spec, index, slot).await?);
            members::take_quota::<ServerResource>(op, &change).await?;
        }
        return Ok(SlotPlan {
            index,
            member: newcomer(op, spec, index, slot).await?,
            remedy: None,
            differences: Vec::new(),
        });
    };
    let mut change = spec.plan(op, index, Some(serving)).await?;
    let remedy = match spec.remedy(&change) {
        Remedy::None if slot.servers.len() > 1 || !pools.has(spec, serving) => Remedy::Update,
        remedy => remedy,
    };
    let ServerState { model, .. } = &change.planned;
    let (name, private_ip, public_ip) = (model.name.clone(), model.private_ip.clone(), model.public_ip.clone());
    let member = match remedy {
        Remedy::None => {
            members::note_planned_action(op, serving, PlannedAction::Stays);
            return Ok(SlotPlan { index, member: slot.member(name), remedy: Some(remedy), differences: Vec::new() });
        }
        Remedy::Replace if change.replacement_veto.is_some() => return Err(too_early()),
        Remedy::Replace => Member { public_ip, ..newcomer(op, spec, index, slot).await? },
        Remedy::Update | Remedy::Restart => {
            members::if_configured(ServerResource::check(op, &change).await)?;
            Member { id: serving.record.id.clone(), name, private_ip, public_ip, status: Value::Unknown }
        }
    };
    // The address and the data volumes stay, so a replacement takes from the quotas what an update would.
    change.replacing.clear();
    members::take_quota::<ServerResource>(op, &change).await?;
    let pairs = serving.model.entries().into_iter().zip(change.planned.model.entries());
    let differing = pairs.filter(|(before, after)| before != after).map(|((name, _), _)| name);
    let differences = differing.filter(|name| is_argument(name)).collect();
    Ok(SlotPlan { index, member, remedy: Some(remedy), differences })
}

/// What is known of a member that is yet to be built. Also checks that it can take over the data volumes.
async fn newcomer(op: &Operation<'_>, spec: &Spec<'_>, index: usize, slot: &Slot) -> Result<Member> {
    let wanted = spec.model(index);
    if let Some(holder) = slot.with_volumes() {
        members::if_configured(succession::check_volumes(op, holder, &wanted).await)?;
    }
    let public_ip = match (wanted.public_address, slot.with_address()) {
        (Value::Null | Value::Value(false), _) => Value::Null,
        (Value::Value(true), Some(holder)) if holder.model.public_network == wanted.public_network => {
            holder.model.public_ip.clone().or(Value::Unknown)
        }
        _ => Value::Unknown,
    };
    Ok(Member { id: Value::Unknown, name: wanted.name, private_ip: Value::Unknown, public_ip, status: Value::Unknown })
}

/// The names of the first few, or `None` for none.
pub fn names(spec: &Spec<'_>, indices: impl IntoIterator<Item = usize>) -> Option<String> {
    const SHOWN: usize = 10;
    let indices = Vec::from_iter(indices);
    let name = |index: &usize| spec.name(*index).as_option().unwrap_or_else(|| format!("member {index}"));
    let shown = Vec::from_iter(indices.iter().take(SHOWN).map(name)).join(", ");
    match indices.len() {
        0 => None,
        1..=SHOWN => Some(shown),
        count => Some(format!("{shown} and {} more", count - SHOWN)),
    }
}

fn warn_of_volumes(op: &Operation<'_>, spec: &Spec<'_>, roster: &Roster, slot_plans: &[SlotPlan], size: usize) {
    let rolling = slot_plans.iter().zip(&roster.slots).filter(|(each, slot)| {
        matches!(each.remedy, Some(Remedy::Replace | Remedy::Restart)) && slot.with_volumes().is_some()
    });
    if let Some(names) = names(spec, rolling.map(|(each, _)| each.index)) {
        let at_once = spec.limits().unavailable.max(1);
        let detail = format!(
            "A data volume serves one server at a time, so each of these is down while it is resized, or while its \
             successor is built with its volumes: {names}. At most {at_once} will be down at once. The data stays."
        );
        op.warn("This roll takes members out of service", detail);
    }
    let loses_data = |(index, slot): &(usize, &Slot)| {
        let spared = slot.volume_holder().filter(|_| *index < size);
        let mut going = slot.servers.iter().enumerate().filter(|(place, _)| Some(*place) != spared);
        going.any(|(_, server)| succession::has_disposable_volumes(&server.model))
    };
    if let Some(names) = names(spec, roster.slots.iter().enumerate().filter(loses_data).map(|(index, _)| index)) {
        op.warn("This update deletes data volumes", format!("They are deleted with these members' servers: {names}."));
    } else if spec.own.size.is_unknown() && roster.slots.iter().any(|slot| slot.with_volumes().is_some()) {
        let detail = "`size` is not known until apply. If the fleet shrinks, the members that go take theirs along.";
        op.warn("This update may delete data volumes", detail);
    }
}

/// Terraform shows no argument as changed then, so nothing else says why.
fn warn_of_drift(op: &Operation<'_>, spec: &Spec<'_>, slot_plans: &[SlotPlan]) {
    let drifted = || slot_plans.iter().filter(|each| !each.differences.is_empty());
    if let Some(names) = names(spec, drifted().map(|each| each.index)) {
        let arguments = Vec::from_iter(BTreeSet::from_iter(drifted().flat_map(|each| each.differences.clone())));
        let detail = format!("The apply brings these in line: {names}. They differ in `{}`.", arguments.join("`, `"));
        op.warn("Members differ from the configuration", detail);
    }
}
