//! A line of the registry: everything that the rest of the program asks of a resource.

use futures::future::BoxFuture;
use jiff::Timestamp;

use super::{Counterpart, Resource, State, managed::Managed};
use crate::{
    engine::{self, Described, Model},
    error::Result,
    openstack::{Api, Cloud, Kind, stamp::Stamp},
};

pub struct Registered {
    pub name: &'static str,
    pub described: Described<dyn engine::Resource<Cloud>>,
    /// Lists the project's objects of this kind that have a stamp.
    pub stamped: for<'a> fn(&'a Api<'a>) -> BoxFuture<'a, Result<Vec<Stamped>>>,
}

pub struct Stamped {
    pub resource: &'static str,
    pub id: String,
    pub title: String,
    pub stamp: Stamp,
    pub created_at: Option<Timestamp>,
    pub is_attached: bool,
}

impl Registered {
    pub fn of<R: Counterpart>() -> Self {
        let described =
            Described { schema: State::<R::Model>::schema(R::VERSION), handler: Box::new(Managed::<R>::new()) as _ };
        Self { name: R::NAME, described, stamped: |api| Box::pin(stamped::<R>(api)) }
    }
}

async fn stamped<R: Resource>(api: &Api<'_>) -> Result<Vec<Stamped>> {
    if !R::STAMPED || !api.has_service(R::Object::COLLECTION.service).await? {
        return Ok(Vec::new());
    }
    let objects = api.list_own::<R::Object>(Vec::new()).await?;
    let stamped = objects.iter().filter_map(|object| {
        let origin = object.origin();
        Some(Stamped {
            resource: R::NAME,
            id: object.id().to_string(),
            title: R::title(object),
            stamp: origin.stamp?,
            created_at: origin.created_at,
            is_attached: object.parent().is_some_and(|parent| !parent.is_empty()),
        })
    });
    Ok(stamped.collect())
}
