//! Kinds whose objects lie beneath another's, such as a pool's members.

use futures::future::BoxFuture;

use super::{
    collection::Collection,
    connection::Link,
    kind::{Id, Kind, Parent, Query},
};
use crate::error::Result;

impl<K> Parent<K> {
    pub const fn of<P: Kind>(key: &'static str, id: fn(&mut K) -> &mut Id<K>) -> Self {
        Self { location: P::LOCATION, key, id, all: own_ids::<P> }
    }
}

fn own_ids<'a, P: Kind>(link: &'a Link<'a>) -> BoxFuture<'a, Result<Vec<String>>> {
    Box::pin(async move {
        let all = Collection::<P>::new(link, None).list_own(Query::new()).await?;
        Ok(all.iter().map(|parent| parent.id().to_string()).collect())
    })
}
