//! The data sources that any resource gets, and those of objects that Steady only reads.

use std::marker::PhantomData;

use async_trait::async_trait;

use super::{
    filter::{Filter, picker, respelled},
    list::{for_each, picked},
    operation::{Context, Operation},
    reading::{located, require_own},
    report::report,
    resource::Resource,
    state::{State, region},
};
use crate::{
    engine::{
        self, Attribute, DataSource, Described, Diagnostics, Dynamic, Model, Schema, Type, computed, optional, rules,
    },
    error::{Error, ErrorKind, Result},
    openstack::{Id, Kind, Served, Service, only_one},
};

/// A kind of object that a data source finds.
#[async_trait]
pub trait Lookup: Send + Sync + 'static {
    type Object: Served;
    type Found: Model;
    /// Whether a list of them has what other projects share too.
    const LISTS_SHARED: bool = false;

    fn filters() -> Vec<Filter<Self::Object>>;

    /// Narrows the objects that the filters have picked, for a data source that finds one.
    fn choose(found: Vec<Self::Object>, _config: &Dynamic) -> Vec<Self::Object> {
        found
    }

    /// What a list of them is sorted by.
    fn title(object: &Self::Object) -> String {
        object.name().unwrap_or_default().to_owned()
    }

    async fn describe(op: &Operation<'_>, object: Self::Object) -> Result<Self::Found>;
}

pub(super) struct OfResource<R>(PhantomData<R>);

#[async_trait]
impl<R: Resource> Lookup for OfResource<R> {
    type Object = R::Object;
    type Found = State<R::Model>;
    const LISTS_SHARED: bool = R::PLURAL_LISTS_SHARED;

    fn filters() -> Vec<Filter<R::Object>> {
        R::filters()
    }

    fn title(object: &R::Object) -> String {
        R::title(object)
    }

    async fn describe(op: &Operation<'_>, object: R::Object) -> Result<State<R::Model>> {
        let mut state = located::<R>(op, &object).await?;
        R::update_model_for_lookup(op, object, &mut state).await?;
        Ok(state)
    }
}

/// A data source that finds one object, by its id or by filters.
pub fn single<L: Lookup>(description: &'static str) -> Described<dyn DataSource<Context>> {
    let id = Attribute { name: "id", description: "Its id.", ..optional().rule(rules::not_empty()) };
    let mut attributes = Vec::from_iter(
        std::iter::once(id.or_computed()).chain(L::filters().into_iter().map(Filter::into_argument)).chain([region()]),
    );
    for reported in engine::observed(L::Found::attributes()) {
        if attributes.iter().all(|argument| argument.name != reported.name) {
            attributes.push(reported);
        }
    }
    Described { schema: Schema { version: 0, description, attributes }, handler: Box::new(Single::<L>(PhantomData)) }
}

struct Single<L>(PhantomData<L>);

#[async_trait]
impl<L: Lookup> DataSource<Context> for Single<L> {
    async fn read(&self, context: &Context, config: &Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic> {
        let op = context.reading(L::Object::LOCATION.service, config).await;
        let read = async {
            let object = find_one::<L>(&op, config).await?;
            let filters = L::filters();
            let values = Vec::from_iter(filters.iter().map(|filter| (filter.attribute.name, filter.value(&object))));
            let mut found = L::describe(&op, object).await?.to_object();
            for (name, value) in values {
                if found.get(name).is_null() {
                    found.set(name, if value.is_null() { config.get(name).clone() } else { value });
                }
            }
            with_region(&op, L::Object::LOCATION.service, found).await
        };
        let doing = format!("looking up one {}", L::Object::LOCATION.noun);
        read.await.map_err(|error| report(error, &doing, diagnostics)).ok()
    }
}

async fn with_region(op: &Operation<'_>, service: Service, mut found: Dynamic) -> Result<Dynamic> {
    found.set("region", Dynamic::Text(op.region_of(service).await?));
    Ok(found)
}

async fn find_one<L: Lookup>(op: &Operation<'_>, config: &Dynamic) -> Result<L::Object> {
    let (collection, filters, noun) = (op.of::<L::Object>(), L::filters(), L::Object::LOCATION.noun);
    let config = &respelled(&filters, config);
    let names = Vec::from_iter(std::iter::once("id").chain(filters.iter().map(|filter| filter.attribute.name)));
    let given = Vec::from_iter(names.iter().copied().filter(|name| !config.get(name).is_null()));
    let Some(&blamed) = given.first() else {
        return Err(Error::invalid(format!("Set `{}`.", names.join("` or `"))));
    };
    // What another provider has done since an earlier lookup must show, or `depends_on` would mean nothing.
    collection.forget_names();
    let name = config.get("name").as_text().filter(|name| !name.is_empty());
    let is_wanted = picker(&filters, config);
    let mut found = match (config.get("id").as_text(), name) {
        (Some(id), _) => Vec::from_iter(collection.get_now(&Id::new(id)).await.map_err(|error| error.at("id"))?),
        (None, Some(name)) => {
            let parent =
                filters.iter().filter(|each| L::Object::PARENT.is_some_and(|it| it.key == each.attribute.name));
            let query = parent.flat_map(|filter| filter.query(config)).chain(L::Object::name_filter(name)).collect();
            let named = collection.usable_now(query, |object| object.name() == Some(name)).await?;
            match (named.len(), given.len()) {
                // It may be an id, or hidden from listings.
                (0 | 2.., 1) => return collection.resolve(name).await.map_err(|error| error.at("name")),
                (0, _) => collection.named(name).await?,
                _ => named,
            }
        }
        (None, None) => {
            collection.usable_now(filters.iter().flat_map(|filter| filter.query(config)).collect(), &is_wanted).await?
        }
    };
    found.retain(is_wanted);
    let found = L::choose(found, config);
    let shown = |name: &&str| format!("`{name} = {}`", serde_json::to_string(config.get(name)).unwrap_or_default());
    let what = format!("{noun} with {}", Vec::from_iter(given.iter().map(shown)).join(" and "));
    if found.is_empty() {
        let nearest = collection.candidates(name.unwrap_or_default()).await;
        return Err(Error::new(ErrorKind::NoSuchName, format!("There is no {what}.{nearest}")).at(blamed));
    }
    let object = only_one(found, &what, "Use an id, or more filters.").map_err(|error| error.at(blamed))?;
    if !object.is_shared() {
        require_own(op, &object).await.map_err(|error| error.at("id"))?;
    }
    Ok(object)
}

/// A data source that gives every object of the project that the filters pick, under the attribute `all`.
pub fn plural<L: Lookup>(all: &'static str, description: &'static str) -> Described<dyn DataSource<Context>> {
    let kind = Type::List(Box::new(Type::Object(engine::observed(L::Found::attributes()))));
    let found = Attribute { name: all, description: "Everything that matches the arguments.", kind, ..computed() };
    let attributes = L::filters().into_iter().map(|filter| filter.attribute).chain([region(), found]).collect();
    Described {
        schema: Schema { version: 0, description, attributes },
        handler: Box::new(Plural::<L>(all, PhantomData)),
    }
}

struct Plural<L>(&'static str, PhantomData<L>);

#[async_trait]
impl<L: Lookup> DataSource<Context> for Plural<L> {
    async fn read(&self, context: &Context, config: &Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic> {
        let op = &context.reading(L::Object::LOCATION.service, config).await.reading_in_bulk();
        op.outdate_listings();
        let describe = |object| async move { Ok(L::describe(op, object).await?.to_object()) };
        let read = async {
            let mut found = config.clone();
            found.set(
                self.0,
                Dynamic::List(
                    for_each(picked(op, config, L::filters(), L::title, L::LISTS_SHARED).await?, describe).await?,
                ),
            );
            with_region(op, L::Object::LOCATION.service, found).await
        };
        read.await.map_err(|error| report(error, &format!("listing {}", self.0), diagnostics)).ok()
    }
}

/// Facts about the cloud or the project as a whole, which a data source gives for a region.
#[async_trait]
pub trait Facts: Model {
    async fn read(op: &Operation<'_>, config: Self) -> Result<Self>;
}

pub fn facts<F: Facts>() -> Described<dyn DataSource<Context>> {
    let mut schema = F::schema(0);
    schema.attributes.push(region());
    Described { schema, handler: Box::new(Reporter::<F>(PhantomData)) }
}

struct Reporter<F>(PhantomData<F>);

#[async_trait]
impl<F: Facts> DataSource<Context> for Reporter<F> {
    async fn read(&self, context: &Context, config: &Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic> {
        // Keystone has no region of its own, so it stands for the cloud as a whole.
        let op = &context.reading(Service::Identity, config).await;
        let read =
            async { with_region(op, Service::Identity, F::read(op, F::from_object(config)).await?.to_object()).await };
        read.await.map_err(|error| report(error, "reading a data source", diagnostics)).ok()
    }
}
