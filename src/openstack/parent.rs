//! Kinds whose objects lie beneath another's, such as a pool's members.

use futures::future::BoxFuture;

use super::{
    collection::Collection,
    connection::Link,
    kind::{Id, Kind, Location, Query},
};
use crate::error::Result;

/// An id of such a kind is the parent's id, a slash, and the service's own id for the object.
pub struct Parent<K> {
    pub location: Location,
    /// In a query, this name picks one parent. Without it, a listing goes through all of the project's.
    pub key: &'static str,
    /// Where the object keeps its id, to which a read adds the parent's.
    id: fn(&mut K) -> &mut Id<K>,
    pub(super) all: for<'a> fn(&'a Link<'a>) -> BoxFuture<'a, Result<Vec<String>>>,
}

impl<K> Parent<K> {
    pub const fn of<P: Kind>(key: &'static str, id: fn(&mut K) -> &mut Id<K>) -> Self {
        Self { location: P::LOCATION, key, id, all: own_ids::<P> }
    }

    pub(super) fn place(&self, object: &mut K, parent: &str) {
        let id = (self.id)(object);
        *id = Id::beneath(parent, id);
    }
}

fn own_ids<'a, P: Kind>(link: &'a Link<'a>) -> BoxFuture<'a, Result<Vec<String>>> {
    Box::pin(async move {
        let all = Collection::<P>::new(link, None).list_own(Query::new()).await?;
        Ok(all.iter().map(|parent| parent.id().to_string()).collect())
    })
}

impl<K> Id<K> {
    pub fn beneath(parent: &str, own: &str) -> Self {
        Self::new(format!("{}/{}", Id::<K>::new(parent), Id::<K>::new(own)))
    }

    /// The parent's id, which is empty if there is none, and the service's own id for the object.
    pub fn halves(&self) -> (&str, &str) {
        self.split_once('/').unwrap_or(("", self))
    }
}
