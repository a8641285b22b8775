//! The security groups of the ports that a server made. They are read from the ports: Nova gives only names.

use std::collections::BTreeSet;

use serde_json::json;

use super::{ServerModel, networks::Plugged};
use crate::{
    engine::Value,
    error::Result,
    lifecycle::{foresee, known},
    openstack::{
        Api, Id,
        port::Port,
        security_group::{DEFAULT, SecurityGroup},
    },
};

type Ids = BTreeSet<Id<SecurityGroup>>;

/// Stands for ports whose groups differ. It matches no real list. Unlike null, which would take the default, it lasts
/// through `ignore_changes` and a generated configuration.
const MIXED: &str = "(differ by interface)";

pub fn are_mixed(model: &ServerModel) -> bool {
    model.security_groups.iter().flatten().eq([MIXED])
}

fn governed(plugged: &[Plugged]) -> impl Iterator<Item = &Port> {
    plugged.iter().filter(|each| each.nic.port.is_null() && each.port.takes_security_groups()).map(|each| &each.port)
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
    for name in planned.security_groups.iter().flatten().filter(|name| *name != DEFAULT) {
        foresee::<SecurityGroup>(api, &name.clone().into()).await.map_err(|error| error.at("security_groups"))?;
    }
    Ok(())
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
    if are_mixed(planned) {
        model.security_group_ids = Value::Null;
        return Ok(());
    }
    let mut ids =
        model.security_group_ids.clone().as_option().filter(|_| planned.security_groups == model.security_groups);
    for port in governed(plugged) {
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
    let mut actual = governed(plugged).filter_map(|port| port.security_groups.as_ref());
    if let Some(drifted) = actual.find(|ids| model.security_group_ids.as_ref_option() != Some(ids)) {
        if governed(plugged).any(|port| port.security_groups.as_ref() != Some(drifted)) {
            (model.security_groups, model.security_group_ids) =
                (BTreeSet::from([MIXED.to_owned()]).into(), Value::Null);
            return Ok(());
        }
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
