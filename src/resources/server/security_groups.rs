//! The security groups of the ports that a server made. They are read from the ports: Nova gives only names.

use std::collections::BTreeSet;

use serde_json::json;

use super::{
    interfaces::Plugged,
    model::{ServerModel, ServerState},
};
use crate::{
    engine::{Change, Value},
    error::{Error, Result},
    lifecycle::{Operation, PlannedAction, known, resolve_at_plan},
    openstack::{
        Id, Kind,
        neutron::{Network, Port, SecurityGroup, security_group::DEFAULT},
    },
};

type Ids = BTreeSet<Id<SecurityGroup>>;

// These stand for what no list describes, so they match no real one. Unlike null, which would take the default, they
// last through `ignore_changes` and a generated configuration.
const MIXED: &str = "(differ by interface)";
const UNFILTERED: &str = "(port security is off)";

/// What the state says in place of a list of groups, if anything.
pub fn placeholder(model: &ServerModel) -> Option<&'static str> {
    [MIXED, UNFILTERED].into_iter().find(|text| model.security_groups.iter().flatten().eq([text]))
}

/// A port without port security counts if its network has it: someone has switched it off.
async fn governed<'a>(op: &Operation<'_>, plugged: &'a [Plugged]) -> Result<Vec<&'a Port>> {
    let mut ports = Vec::new();
    for Plugged { port, .. } in plugged.iter().filter(|each| each.nic.port.is_null()) {
        if port.security_groups.is_some() && (!port.is_unfiltered() || has_port_security(op, &port.network_id).await?) {
            ports.push(port);
        }
    }
    Ok(ports)
}

async fn has_port_security(op: &Operation<'_>, network: &Id<Network>) -> Result<bool> {
    Ok(op.networks().look_up_id(network).await?.is_some_and(|network| network.port_security_enabled == Some(true)))
}

async fn resolve(op: &Operation<'_>, names: &BTreeSet<String>) -> Result<Ids> {
    let mut ids = Ids::new();
    for name in names {
        ids.insert(op.security_groups().resolve(name).await.map_err(|error| error.at("security_groups"))?.standard.id);
    }
    Ok(ids)
}

fn has_only_given_ports(model: &ServerModel) -> bool {
    !model.nics().is_empty() && model.nics().iter().all(|nic| !nic.port.is_null() && nic.network.is_null())
}

pub async fn plan(op: &Operation<'_>, change: &mut Change<ServerState>) {
    let (prior, planned) = (change.prior.as_ref().map(|prior| &prior.model), &mut change.planned.model);
    // With no port to put it on, the default is no group.
    if change.config.model.security_groups.is_null() && has_only_given_ports(planned) {
        let unchanged = prior.filter(|prior| prior.networks == planned.networks);
        planned.security_groups = unchanged.map_or(BTreeSet::new().into(), |prior| prior.security_groups.clone());
        planned.security_group_ids = unchanged.map_or(Value::Unknown, |prior| prior.security_group_ids.clone());
    }
    // A group that this run makes anew under the same name would not be on the ports.
    if planned.security_groups.iter().flatten().any(|name| op.security_groups().is_promised(name)) {
        for held in prior.iter().flat_map(|prior| prior.security_group_ids.iter().flatten()) {
            if op.run.planned_action(held).await == Some(PlannedAction::Goes) {
                planned.security_group_ids = Value::Unknown;
            }
        }
    }
}

pub async fn check(op: &Operation<'_>, change: &Change<ServerState>) -> Result<()> {
    let (prior, planned) = (change.prior.as_ref().map(|prior| &prior.model), &change.planned.model);
    if prior.is_some_and(|prior| {
        prior.security_groups == planned.security_groups && has_only_given_ports(prior) == has_only_given_ports(planned)
    }) {
        return Ok(());
    }
    let mut checks = Vec::new();
    for name in change.config.model.security_groups.iter().flatten() {
        checks.push(check_group(op, planned, name).await.map_err(|error| error.at("security_groups")));
    }
    Error::all(checks)
}

async fn check_group(op: &Operation<'_>, planned: &ServerModel, name: &str) -> Result<()> {
    if name == DEFAULT && !has_only_given_ports(planned) {
        return Ok(());
    }
    op.require_extension("security-group", "`security_groups`").await?;
    let group = resolve_at_plan::<SecurityGroup>(op, &name.to_owned().into()).await?;
    if has_only_unfiltered_networks(op, planned).await {
        return Err(Error::invalid(format!(
            "{name:?} would guard nothing, since the server's networks have port security off."
        )));
    }
    let Some(group) = group.as_option().filter(|_| has_only_given_ports(planned)) else { return Ok(()) };
    for id in planned.nics().iter().filter_map(|nic| nic.port.as_ref_option()) {
        // The plan's own change to the port may add the group. The apply checks again, once that is made.
        let may_yet_get_it = op.run.is_changing(id) && op.run.has_refreshed(id);
        if !may_yet_get_it
            && !op.ports().existing(id).await?.security_groups.iter().flatten().any(|held| held == group.id())
        {
            return Err(Error::invalid(format!(
                "{name:?} would guard nothing: the server has only given ports, which keep their own groups, and port \
                 {id} lacks this one. Put it in the port's `security_group_ids`, and leave `security_groups` out."
            )));
        }
    }
    Ok(())
}

async fn has_only_unfiltered_networks(op: &Operation<'_>, planned: &ServerModel) -> bool {
    let mut any = false;
    for nic in planned.networks.iter().flatten().filter(|nic| nic.port.is_null()) {
        match resolve_at_plan::<Network>(op, &nic.network).await {
            Ok(Value::Value(network)) if network.is_unfiltered() => any = true,
            _ => return false,
        }
    }
    any
}

/// Nova fails a build that names groups for a network without port security. `apply` sets them afterwards.
pub async fn for_request(op: &Operation<'_>, model: &ServerModel, accepted: bool) -> Result<Option<serde_json::Value>> {
    let names = known(&model.security_groups)?;
    if names.iter().all(|name| name == DEFAULT) {
        return Ok(None);
    }
    let ids = resolve(op, names).await?;
    Ok(accepted.then(|| ids.iter().map(|id| json!({ "name": id })).collect()))
}

pub async fn apply(
    op: &Operation<'_>,
    planned: &ServerModel,
    plugged: &[Plugged],
    model: &mut ServerModel,
) -> Result<()> {
    if placeholder(planned).is_some() {
        model.security_group_ids = Value::Null;
        return Ok(());
    }
    let is_made_anew = model
        .security_group_ids
        .iter()
        .flatten()
        .any(|id| op.run.planned_action_so_far(id) == Some(PlannedAction::Goes));
    let mut ids = model
        .security_group_ids
        .clone()
        .as_option()
        .filter(|_| planned.security_groups == model.security_groups && !is_made_anew);
    for port in governed(op, plugged).await? {
        let wanted = match ids.take() {
            Some(ids) => ids,
            None => resolve(op, known(&planned.security_groups)?).await?,
        };
        let _turn = op.deadline.bound(op.run.turn(port.id())).await?;
        op.ports().set_security_groups(port.clone(), ids.insert(wanted)).await?;
    }
    (model.security_groups, model.security_group_ids) = (planned.security_groups.clone(), ids.into());
    Ok(())
}

pub async fn update_model(op: &Operation<'_>, plugged: &[Plugged], model: &mut ServerModel) -> Result<()> {
    let ports = governed(op, plugged).await?;
    let actual = ports.first().and_then(|port| port.security_groups.as_ref());
    let is_mixed = ports.iter().any(|port| port.security_groups.as_ref() != actual);
    let irregular =
        if ports.iter().any(|port| port.is_unfiltered()) { Some(UNFILTERED) } else { is_mixed.then_some(MIXED) };
    if let Some(text) = irregular {
        (model.security_groups, model.security_group_ids) = (BTreeSet::from([text.to_owned()]).into(), Value::Null);
    } else if let Some(drifted) = actual.filter(|ids| model.security_group_ids.as_ref_option() != Some(ids)) {
        let mut names = BTreeSet::new();
        for id in drifted {
            let was_spelled_by_id = model.security_groups.iter().flatten().any(|text| id.is(text));
            names.insert(if was_spelled_by_id { id.to_string() } else { op.of().spelling(id).await? });
        }
        (model.security_groups, model.security_group_ids) = (names.into(), drifted.clone().into());
    } else if model.security_groups.is_null() {
        model.security_groups = BTreeSet::from_iter((!has_only_given_ports(model)).then(|| DEFAULT.to_owned())).into();
    }
    Ok(())
}
