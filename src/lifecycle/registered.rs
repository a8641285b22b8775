//! A line of the registry: everything that the rest of the program asks of a resource.

use std::marker::PhantomData;

use futures::future::BoxFuture;
use jiff::Timestamp;
use uuid::Uuid;

use super::{
    data_source::{OfResource, plural, single},
    list::list,
    managed::Managed,
    migration::{Migration, table::Table},
    operation::{Context, Operation},
    resource::{Recognition, Resource},
    state::State,
    upgrade::{FORMAT, upgrade},
};
use crate::{
    engine::{self, DataSource, Described, Dynamic, List, Model},
    error::Result,
    ledger::Slot,
    openstack::{Kind, Query, Service, stamp::Stamp},
};

pub struct Registered {
    pub name: &'static str,
    pub resource: Described<dyn engine::Resource<Context>>,
    pub data_sources: Vec<(&'static str, Described<dyn DataSource<Context>>)>,
    pub list: Described<dyn List<Context>>,
    pub migration: Table,
    /// Lists the project's objects of this kind that have a stamp.
    pub stamped: for<'a> fn(&'a Operation<'a>) -> BoxFuture<'a, Result<Vec<Stamped>>>,
    /// What saved state of some format holds.
    pub holds: fn(i64, Dynamic) -> Holdings,
    /// The ledger's name for each companion that every such resource can have, and what messages call it.
    pub companions: Vec<(String, &'static str)>,
}

pub struct Stamped {
    pub resource: &'static str,
    pub id: String,
    pub title: String,
    pub stamp: Stamp,
    pub created_at: Option<Timestamp>,
    pub is_attached: bool,
    /// Set if it is not in the provider's region.
    pub other_region: Option<String>,
}

#[derive(Default)]
pub struct Holdings {
    pub ids: Vec<String>,
    /// The keys of creates whose outcome a refresh has yet to settle.
    pub pending_keys: Vec<Uuid>,
    pub recovers: Option<Recovers>,
}

/// Tells what a killed run has made, and a refresh will find.
pub type Recovers = Box<dyn Fn(&Stamped) -> bool + Send + Sync>;

impl Registered {
    pub fn of<R: Migration>() -> Self {
        let noun = R::Object::LOCATION.noun;
        let description =
            format!("Finds one {noun}. It reports the attributes of a `{}`, whether or not Steady made it.", R::NAME);
        let mut data_sources = vec![(R::NAME, single::<OfResource<R>>(description.leak()))];
        data_sources.extend(R::PLURAL.map(|name| {
            let whose = if R::PLURAL_LISTS_SHARED { "that the project can see" } else { "of the project" };
            let description = format!("Lists every {noun} {whose}, whether or not Steady made it.").leak();
            (name, plural::<OfResource<R>>(name.trim_start_matches("steady_"), description))
        }));
        Self {
            name: R::NAME,
            resource: Described {
                schema: State::<R::Model>::schema(FORMAT),
                handler: Box::new(Managed::<R>(PhantomData)),
            },
            data_sources,
            list: list::<R>(),
            migration: R::TABLE,
            stamped: |op| Box::pin(stamped::<R>(op)),
            holds: holds::<R>,
            companions: R::companions(&mut R::Model::default())
                .into_iter()
                .map(|each| (each.entry, each.role))
                .collect(),
        }
    }
}

fn holds<R: Resource>(format: i64, saved: Dynamic) -> Holdings {
    let mut state =
        State::<R::Model>::from_object(&(format..FORMAT).fold(saved, |saved, from| upgrade::<R>(from, saved)));
    let companions = R::companions(&mut state.model).into_iter().filter_map(|companion| companion.slot.id());
    Holdings {
        ids: companions.chain(state.record.id.id()).collect(),
        pending_keys: Vec::from_iter((!state.ledger.entries.is_empty()).then_some(state.ledger.key)),
        recovers: None,
    }
}

async fn stamped<R: Resource>(op: &Operation<'_>) -> Result<Vec<Stamped>> {
    if R::RECOGNITION != Recognition::Stamp || !op.has_service(R::Object::LOCATION.service).await? {
        return Ok(Vec::new());
    }
    let objects = match op.of::<R::Object>().list_own_and_hidden(Query::new()).await {
        // Keystone shows them to few kinds of sign-in, and what may not see one cannot have made it.
        Err(error) if R::Object::LOCATION.service == Service::Identity && error.is_hidden() => Vec::new(),
        listed => listed?,
    };
    let stamped = objects.iter().filter_map(|object| {
        Some(Stamped {
            resource: R::NAME,
            id: object.id().to_string(),
            title: R::title(object),
            stamp: object.stamp()?,
            created_at: object.origin().created_at,
            is_attached: object.parent().is_some_and(|parent| !parent.is_empty()),
            other_region: None,
        })
    });
    Ok(stamped.collect())
}
