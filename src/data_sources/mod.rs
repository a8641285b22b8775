//! Data sources: each takes some arguments and reports what it finds.

mod addresses;
mod catalogue;
mod servers;

use std::marker::PhantomData;

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, stream};

pub use addresses::{AddressFilter, AddressLookup, AddressesLookup};
pub use catalogue::{FlavorLookup, ImageLookup, NetworkLookup};
pub use servers::{ServerFilter, ServerLookup, ServersLookup};

use crate::{
    engine::{
        self, Attribute, DataSource, Described, Diagnostics, Dynamic, Model, Schema, Value, model, optional, rules,
    },
    error::{Error, Result},
    lifecycle::{READ_TIME, report},
    openstack::{Api, Cloud, Kind},
};

/// As many as Terraform itself reads at once.
const CONCURRENT_READS: usize = 10;

#[async_trait]
pub trait Lookup: Send + Sync + 'static {
    const NAME: &'static str;
    const DESCRIPTION: &'static str;
    type Arguments: Model;
    type Found: Model;

    async fn read(api: &Api<'_>, arguments: Self::Arguments) -> Result<Self::Found>;
}

/// A line of the registry.
pub fn data_source<L: Lookup>() -> (&'static str, Described<dyn DataSource<Cloud>>) {
    let mut attributes = L::Arguments::attributes();
    let reported = engine::observed(L::Found::attributes());
    let reported: Vec<Attribute> =
        reported.into_iter().filter(|found| attributes.iter().all(|argument| argument.name != found.name)).collect();
    attributes.extend(reported);
    let schema = Schema { version: 0, description: L::DESCRIPTION, attributes };
    (L::NAME, Described { schema, handler: Box::new(Reader::<L>(PhantomData)) })
}

struct Reader<L>(PhantomData<L>);

#[async_trait]
impl<L: Lookup> DataSource<Cloud> for Reader<L> {
    async fn read(&self, cloud: &Cloud, config: &Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic> {
        let arguments = L::Arguments::from_object(config);
        let found = L::read(&cloud.operation(READ_TIME, None), arguments.clone()).await;
        let mut found =
            found.map_err(|error| report(error, &format!("reading {}", L::NAME), diagnostics)).ok()?.to_object();
        for (name, given) in arguments.entries().into_iter().filter(|(_, given)| !given.is_null()) {
            found.set(name, given);
        }
        Some(found)
    }
}

model! {
    pub struct NameOrId {
        /// The id to look for. Set this or `name`.
        id: String = optional().or_computed().conflicts_with(&["name"]).rule(rules::not_empty()),
        /// The name to look for, which exactly one object must have.
        name: String = optional().or_computed().rule(rules::not_empty()),
    }
}

impl NameOrId {
    async fn resolve<K: Kind>(&self, api: &Api<'_>) -> Result<K> {
        let (attribute, text) = either(("id", &self.id), ("name", &self.name))?;
        // What another provider has done since an earlier lookup must show, or `depends_on` would mean nothing.
        api.forget_names::<K>();
        api.resolve(text).await.map_err(|error| error.at(attribute))
    }
}

type Argument<'a> = (&'static str, &'a Value<String>);

fn either<'a>(one: Argument<'a>, other: Argument<'a>) -> Result<(&'static str, &'a str)> {
    let given = [one, other].into_iter().find_map(|(name, value)| Some((name, value.as_deref_option()?)));
    given.ok_or_else(|| Error::invalid(format!("Set `{}` or `{}`.", one.0, other.0)).at(other.0))
}

/// An admin can read any project's object by its id. Its record would name the wrong project.
async fn in_this_project<K: Kind>(api: &Api<'_>, object: K) -> Result<K> {
    let own = &api.session().await?.project_id;
    match object.origin().project_id.filter(|project| project != own) {
        Some(other) => Err(Error::invalid(format!(
            "The {} is in project {other}, and the provider is signed in to {own}.",
            object.id().labelled()
        ))
        .at("id")),
        None => Ok(object),
    }
}

/// Keeps the order.
pub async fn observe_all<K, T, F: Future<Output = Result<T>>>(
    objects: Vec<K>,
    observe: impl Fn(K) -> F,
) -> Result<Vec<T>> {
    stream::iter(objects).map(observe).buffered(CONCURRENT_READS).try_collect().await
}
