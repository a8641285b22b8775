//! List resources, by which `terraform query` finds objects to import.

use std::marker::PhantomData;

use async_trait::async_trait;

use crate::{
    data_sources::{AddressFilter, ServerFilter, observe_all},
    engine::{Described, Diagnostics, Dynamic, List, Listed, Model, Schema},
    error::Result,
    lifecycle::{READ_TIME, Record, Resource, State, observe, report},
    openstack::{Api, Cloud, address::Address, server::Server},
    resources::{
        address::{AddressResource, owning_server},
        server::ServerResource,
    },
};

#[async_trait]
pub trait Listable: Resource {
    const DESCRIPTION: &'static str;
    type Filter: Model;

    async fn importable(api: &Api<'_>, filter: Self::Filter) -> Result<Vec<Self::Object>>;
}

#[async_trait]
impl Listable for ServerResource {
    const DESCRIPTION: &'static str = "The project's servers, by name.";
    type Filter = ServerFilter;

    async fn importable(api: &Api<'_>, filter: ServerFilter) -> Result<Vec<Server>> {
        filter.list(api).await
    }
}

#[async_trait]
impl Listable for AddressResource {
    const DESCRIPTION: &'static str =
        "The project's public addresses, by IP. One that a server owns is left out: it is imported with that server.";
    type Filter = AddressFilter;

    async fn importable(api: &Api<'_>, filter: AddressFilter) -> Result<Vec<Address>> {
        let unless_owned =
            |address| async move { Ok(owning_server(api, &address).await?.is_none().then_some(address)) };
        Ok(observe_all(filter.list(api).await?, unless_owned).await?.into_iter().flatten().collect())
    }
}

/// A line of the registry.
pub fn list<R: Listable>() -> (&'static str, Described<dyn List<Cloud>>) {
    let schema = Schema { description: R::DESCRIPTION, ..R::Filter::schema(0) };
    (R::NAME, Described { schema, handler: Box::new(Lister::<R>(PhantomData)) })
}

struct Lister<R>(PhantomData<R>);

#[async_trait]
impl<R: Listable> List<Cloud> for Lister<R> {
    async fn list(
        &self,
        cloud: &Cloud,
        config: &Dynamic,
        limit: usize,
        with_state: bool,
        diagnostics: &mut Diagnostics,
    ) -> Option<Vec<Listed>> {
        let api = cloud.operation(READ_TIME, None).refreshing();
        let listed = async {
            let mut objects = R::importable(&api, Model::from_object(config)).await?;
            if objects.len() > limit {
                diagnostics.root_warning(
                    format!("The list of {} is cut short", R::NAME),
                    format!("It shows {limit} of {}. `limit` in the `list` block raises that.", objects.len()),
                );
                objects.truncate(limit);
            }
            observe_all(objects, |object| describe::<R>(&api, object, with_state)).await
        };
        let doing = format!("listing {}", R::NAME);
        listed.await.map_err(|error| report(error, &doing, diagnostics)).ok()
    }
}

async fn describe<R: Resource>(api: &Api<'_>, object: R::Object, with_state: bool) -> Result<Listed> {
    let (title, session) = (R::title(&object), api.session().await?);
    let state = match with_state {
        true => observe::<R>(api, object).await?,
        false => State { record: Record::of(&object, &session.region, &session.project_id), ..State::default() },
    };
    Ok(Listed { title, state: state.to_object() })
}
