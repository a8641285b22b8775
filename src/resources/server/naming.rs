//! A server's `description` and `hostname`, which are watched only while the configuration has them.

use super::model::{ServerModel, ServerState};
use crate::{
    engine::{Change, Value},
    error::Result,
    lifecycle::{Operation, known},
    openstack::{Microversion, nova::Server},
};

const LONGEST_HOSTNAME: usize = 63;

pub async fn check(op: &Operation<'_>, change: &Change<ServerState>) -> Result<()> {
    let wanted = &change.planned.model.hostname;
    if wanted.is_null() || change.prior.iter().any(|prior| prior.model.hostname == *wanted) {
        return Ok(());
    }
    op.microversion().await?.require(Microversion::HOSTNAME, "`hostname`").map_err(|error| error.at("hostname"))
}

/// Nova would keep an accent of the name in the host name, which a Neutron that has DNS names then refuses.
pub async fn hostname_for_request(op: &Operation<'_>, model: &ServerModel) -> Result<Option<String>> {
    let name = known(&model.name)?;
    if model.hostname.is_value() || name.is_ascii() || op.microversion().await? < Microversion::HOSTNAME {
        return Ok(model.hostname.clone().as_option());
    }
    let plain = name.replace([' ', '_', '.'], "-").replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "");
    let plain = String::from_iter(plain.to_lowercase().chars().take(LONGEST_HOSTNAME));
    Ok(Some(Some(plain.trim_matches('-')).filter(|plain| plain.len() > 1).unwrap_or("server").to_owned()))
}

pub async fn update(
    op: &Operation<'_>,
    mut server: Server,
    planned: &ServerModel,
    prior: &ServerModel,
) -> Result<Server> {
    server = op.servers().rename(server, known(&planned.name)?).await?;
    if planned.description.is_value() || prior.description.is_value() {
        server = op.servers().describe(server, planned.description.as_deref().unwrap_or_default()).await?;
    }
    match planned.hostname.as_ref_option() {
        Some(hostname) => op.servers().set_hostname(server, hostname).await,
        None => Ok(server),
    }
}

pub fn update_model(server: &Server, model: &mut ServerModel) {
    model.description = model.description.take().map(|_| server.description());
    if let (Value::Value(_), Some(shown)) = (&model.hostname, &server.hostname) {
        model.hostname = shown.clone().into();
    }
}

/// For a data source.
pub fn show(server: &Server, model: &mut ServerModel) {
    (model.description, model.hostname) = (server.description().into(), server.hostname.clone().into());
}
