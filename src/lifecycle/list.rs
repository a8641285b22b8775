//! The list resource that any resource gets, by which `terraform query` finds objects to import.

use std::{marker::PhantomData, net::IpAddr};

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, stream};

use super::{
    filter::{Filter, picker, respelled},
    operation::{Context, Operation},
    reading::located,
    report::report,
    resource::Resource,
    state::region,
};
use crate::{
    engine::{Attribute, Described, Diagnostics, Dynamic, List, Listed, Model, Presence, Schema},
    error::Result,
    openstack::{Kind, Served, Service},
};

/// As many as Terraform itself reads at once.
const CONCURRENT_READS: usize = 10;

pub(super) fn list<R: Resource>() -> Described<dyn List<Context>> {
    let noun = R::Object::LOCATION.noun;
    let description = format!("Lists every {noun} of the project that can be imported as a `{}`.", R::NAME).leak();
    let attributes = R::filters()
        .into_iter()
        .map(|filter| filter.attribute)
        .chain([Attribute { presence: Presence::Optional, ..region() }])
        .collect();
    Described { schema: Schema { version: 0, description, attributes }, handler: Box::new(Lister::<R>(PhantomData)) }
}

/// The project's objects that the filters in `config` pick, by title. `with_shared` gives those that it may use.
pub(super) async fn picked<K: Served>(
    op: &Operation<'_>,
    config: &Dynamic,
    filters: Vec<Filter<K>>,
    title: fn(&K) -> String,
    with_shared: bool,
) -> Result<Vec<K>> {
    let (location, config) = (K::LOCATION, &respelled(&filters, config));
    let query = filters.iter().flat_map(|filter| filter.query(config)).collect();
    let listing =
        async { if with_shared { op.of::<K>().list(query).await } else { op.of().list_own_and_hidden(query).await } };
    let all_cells = async {
        let lists_servers = location.service == Service::Compute && location.detailed;
        if lists_servers { op.servers().require_all_cells().await } else { Ok(()) }
    };
    let (mut objects, ()) = tokio::try_join!(listing, all_cells)?;
    objects.retain(picker(&filters, config));
    objects.sort_by_cached_key(|object| (title(object).parse::<IpAddr>().ok(), title(object), object.id().clone()));
    Ok(objects)
}

/// Keeps the order.
pub(super) async fn for_each<K, T, F: Future<Output = Result<T>>>(
    objects: Vec<K>,
    read: impl Fn(K) -> F,
) -> Result<Vec<T>> {
    stream::iter(objects).map(read).buffered(CONCURRENT_READS).try_collect().await
}

struct Lister<R>(PhantomData<R>);

#[async_trait]
impl<R: Resource> List<Context> for Lister<R> {
    async fn list(
        &self,
        context: &Context,
        config: &Dynamic,
        limit: usize,
        with_state: bool,
        diagnostics: &mut Diagnostics,
    ) -> Option<Vec<Listed>> {
        let op = &context.reading(R::Object::LOCATION.service, config).await.reading_in_bulk();
        let listed = async {
            let if_importable = |object| async move { Ok(R::is_importable(op, &object).await?.then_some(object)) };
            let mut objects = Vec::from_iter(
                for_each(picked(op, config, R::filters(), R::title, false).await?, if_importable)
                    .await?
                    .into_iter()
                    .flatten(),
            );
            if objects.len() > limit {
                diagnostics.root_warning(
                    format!("The list of {} is cut short", R::NAME),
                    format!("It shows {limit} of {}. `limit` in the `list` block raises that.", objects.len()),
                );
                objects.truncate(limit);
            }
            for_each(objects, |object| describe::<R>(op, object, with_state)).await
        };
        let doing = format!("listing {}", R::NAME);
        listed.await.map_err(|error| report(error, &doing, diagnostics)).ok()
    }
}

async fn describe<R: Resource>(op: &Operation<'_>, object: R::Object, with_state: bool) -> Result<Listed> {
    let (title, mut state) = (R::title(&object), located::<R>(op, &object).await?);
    if with_state {
        R::update_model(op, object, &mut state).await?;
    }
    Ok(Listed { title, state: state.to_object() })
}
