//! The data source and the list.

use std::collections::BTreeMap;

use async_trait::async_trait;

use super::{
    import::{self, Found, fleet_of, split_name},
    model::attributes,
    saving::save,
    spec::Spec,
};
use crate::{
    engine::{
        Attribute, DataSource, Described, Diagnostics, Dynamic, List, Listed, Presence, Schema, observed, optional,
        rules,
    },
    error::{Error, ErrorKind, Result},
    lifecycle::{Context, Operation, members, report},
    openstack::{Query, Service},
};

struct Fleets;

fn argument(name: &'static str, description: &'static str) -> Attribute {
    Attribute { name, description, ..optional().rule(rules::not_empty()) }
}

pub fn data_source() -> Described<dyn DataSource<Context>> {
    let arguments = [argument("id", "Its id."), argument("name", "Its exact name."), members::region()];
    let mut all = Vec::from(arguments.clone().map(Attribute::or_computed));
    all.extend(observed(attributes()).into_iter().filter(|each| arguments.iter().all(|given| given.name != each.name)));
    let description = "Finds one fleet, and reports its members. The other attributes are those of its first member.";
    Described { schema: Schema { version: 0, description, attributes: all }, handler: Box::new(Fleets) }
}

pub fn list() -> Described<dyn List<Context>> {
    let region = Attribute { presence: Presence::Optional, ..members::region() };
    let (attributes, description) =
        (vec![argument("name", "Its exact name."), region], "Lists every fleet of the project.");
    Described { schema: Schema { version: 0, description, attributes }, handler: Box::new(Fleets) }
}

async fn describe(op: &Operation<'_>, found: Found) -> Result<Dynamic> {
    let id = found.id;
    let (arguments, roster) = import::describe(op, found, false).await?;
    Ok(save(&Spec::new(id, &arguments), &roster))
}

#[async_trait]
impl DataSource<Context> for Fleets {
    async fn read(&self, context: &Context, config: &Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic> {
        let op = &context.reading(Service::Compute, config).await.reading_in_bulk();
        op.outdate_listings();
        let read = async {
            let (id, name) = (config.get("id").as_text(), config.get("name").as_text());
            let found = match (id, name) {
                (Some(id), _) => import::find(op, id).await.map_err(|error| error.at("id"))?,
                (None, Some(name)) => import::by_name(op, name, None).await.map_err(|error| error.at("name"))?,
                (None, None) => return Err(Error::invalid("Set `id` or `name`.")),
            };
            let is_fleet = found.servers.values().any(|server| fleet_of(server) == Some(found.id));
            if !is_fleet || name.is_some_and(|name| name != found.name) {
                let message = "There is no such fleet. `steady_servers` finds servers that are in none.";
                return Err(Error::new(ErrorKind::NoSuchName, message).at(if name.is_some() { "name" } else { "id" }));
            }
            describe(op, found).await
        };
        read.await.map_err(|error| report(error, "looking up one fleet", diagnostics)).ok()
    }
}

#[async_trait]
impl List<Context> for Fleets {
    async fn list(
        &self,
        context: &Context,
        config: &Dynamic,
        limit: usize,
        _with_state: bool,
        diagnostics: &mut Diagnostics,
    ) -> Option<Vec<Listed>> {
        let op = &context.reading(Service::Compute, config).await.reading_in_bulk();
        let listed = async {
            let (servers, ()) =
                tokio::try_join!(op.servers().list_own(Query::new()), op.servers().require_all_cells())?;
            let mut fleets = BTreeMap::new();
            for server in servers {
                let Some((id, (name, index))) = fleet_of(&server).zip(split_name(&server.name)) else { continue };
                let new = || Found { id, name: name.to_owned(), servers: BTreeMap::new() };
                fleets.entry(id.0).or_insert_with(new).servers.insert(index, server);
            }
            let wanted = config.get("name").as_text();
            let mut fleets =
                Vec::from_iter(fleets.into_values().filter(|each| wanted.is_none_or(|name| name == each.name)));
            fleets.sort_by(|one, other| one.name.cmp(&other.name));
            let mut listed = Vec::new();
            for found in fleets.into_iter().take(limit) {
                listed.push(Listed { title: found.name.clone(), state: describe(op, found).await? });
            }
            Result::Ok(listed)
        };
        listed.await.map_err(|error| report(error, "listing steady_fleet", diagnostics)).ok()
    }
}
