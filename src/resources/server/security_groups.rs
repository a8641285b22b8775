//! The security groups of the ports that a server made. They are read from the ports: Nova gives only names.

use std::collections::BTreeSet;

use serde_json::json;

use super::{ServerModel, networks::Plugged};
use crate::{
    engine::Value,
    error::{Error, Result},
    lifecycle::{foresee, known},
    openstack::{
        Api, Id,
        network::Network,
        port::Port,
        security_group::{DEFAULT, SecurityGroup},
    },
};

type Ids = BTreeSet<Id<SecurityGroup>>;

// These stand for what no list describes, so they match no real one. Unlike null, which would take the default, they
// last through `ignore_changes` and a generated configuration.
const MIXED: &str = "(differ by interface)";
const UNFILTERED: &str = "(port security is off)";

/// What the state says in place of a list of groups, if anything.
pub fn irregularity(model: &ServerModel) -> Option<&'static str> {
    [MIXED, UNFILTERED].into_iter().find(|text| model.security_groups.iter().flatten().eq([text]))
}

/// A port without port security counts if its network has it: someone has switched it off.
async fn governed<'a>(api: &Api<'_>, plugged: &'a [Plugged]) -> Result<Vec<&'a Port>> {
    let mut ports = Vec::new();
    for Plugged { port, .. } in plugged.iter().filter(|each| each.nic.port.is_null()) {
        if port.security_groups.is_some() && (!port.is_unfiltered() || has_port_security(api, &port.network_id).await?)
        {
            ports.push(port);
        }
    }
    Ok(ports)
}

async fn has_port_security(api: &Api<'_>, network: &Id<Network>) -> Result<bool> {
    Ok(api.look_up_id::<Network>(network).await?.is_some_and(|network| network.port_security_enabled == Some(true)))
}

async fn resolve(api: &Api<'_>, names: &BTreeSet<String>) -> Result<Ids> {
    let mut ids = Ids::new();
    for name in names {
        ids.insert(api.resolve::<SecurityGroup>(name).await.map_err(|error| error.at("security_groups"))?.standard.id);
    }
    Ok(ids)
}

pub async fn check(api: &Api<'_>, prior: Option<&ServerModel>, planned: &ServerModel) -> Result<()> {
    if prior.is_some_and(|prior| prior.security_groups == planned.security_groups) {
        return Ok(());
    }
    let names: Vec<_> = planned.security_groups.iter().flatten().filter(|name| *name != DEFAULT).collect();
    let nothing_to_guard = !names.is_empty() && has_only_unfiltered_networks(api, planned).await;
    for name in names {
        foresee::<SecurityGroup>(api, &name.clone().into()).await.map_err(|error| error.at("security_groups"))?;
        if nothing_to_guard {
            let message = format!("{name:?} would guard nothing, since the server's networks have port security off.");
            return Err(Error::invalid(message).at("security_groups"));
        }
    }
    Ok(())
}

async fn has_only_unfiltered_networks(api: &Api<'_>, planned: &ServerModel) -> bool {
    let mut any = false;
    for nic in planned.networks.iter().flatten().filter(|nic| nic.port.is_null()) {
        match foresee::<Network>(api, &nic.network).await {
            Ok(Value::Value(network)) if network.is_unfiltered() => any = true,
            _ => return false,
        }
    }
    any
}

/// Nova fails a build that names groups for a network without port security. `apply` sets them afterwards.
pub async fn for_request(api: &Api<'_>, model: &ServerModel, accepted: bool) -> Result<Option<serde_json::Value>> {
    let names = known(&model.security_groups)?;
    if names.iter().all(|name| name == DEFAULT) {
        return Ok(None);
    }
    let ids = resolve(api, names).await?;
    Ok(accepted.then(|| ids.iter().map(|id| json!({ "name": id })).collect()))
}

pub async fn apply(api: &Api<'_>, planned: &ServerModel, plugged: &[Plugged], model: &mut ServerModel) -> Result<()> {
    if irregularity(planned).is_some() {
        model.security_group_ids = Value::Null;
        return Ok(());
    }
    let mut ids =
        model.security_group_ids.clone().as_option().filter(|_| planned.security_groups == model.security_groups);
    for port in governed(api, plugged).await? {
        let wanted = match ids.take() {
            Some(ids) => ids,
            None => resolve(api, known(&planned.security_groups)?).await?,
        };
        api.set_security_groups(port, ids.insert(wanted)).await?;
    }
    (model.security_groups, model.security_group_ids) = (planned.security_groups.clone(), ids.into());
    Ok(())
}

pub async fn absorb(api: &Api<'_>, plugged: &[Plugged], model: &mut ServerModel) -> Result<()> {
    let ports = governed(api, plugged).await?;
    let actual = ports.first().and_then(|port| port.security_groups.as_ref());
    let is_mixed = ports.iter().any(|port| port.security_groups.as_ref() != actual);
    let irregular =
        if ports.iter().any(|port| port.is_unfiltered()) { Some(UNFILTERED) } else { is_mixed.then_some(MIXED) };
    if let Some(text) = irregular {
        (model.security_groups, model.security_group_ids) = (BTreeSet::from([text.to_owned()]).into(), Value::Null);
    } else if let Some(drifted) = actual.filter(|ids| model.security_group_ids.as_ref_option() != Some(ids)) {
        let mut names = BTreeSet::new();
        for id in drifted {
            let was_spelled_by_id = model.security_groups.iter().flatten().any(|text| *text == **id);
            names.insert(if was_spelled_by_id { id.to_string() } else { api.spelling(id).await? });
        }
        (model.security_groups, model.security_group_ids) = (names.into(), drifted.clone().into());
    } else if model.security_groups.is_null() {
        model.security_groups = BTreeSet::from([DEFAULT.to_owned()]).into();
    }
    Ok(())
}
