//! What a provider gives the engine.

use std::collections::BTreeMap;

use async_trait::async_trait;
use tf_provider::Diagnostics;
use tokio_util::sync::CancellationToken;

use super::{Dynamic, Plan, Schema};

pub trait Provider: 'static {
    /// What the provider block turns into, and every call is given.
    type Context: Send + Sync + 'static;

    fn registry() -> Registry<Self::Context>;
    fn configure(config: &Dynamic, stop: CancellationToken, diagnostics: &mut Diagnostics) -> Option<Self::Context>;
}

/// `read`, `create`, `update` and `delete` return what exists afterwards, also when they add an error.
#[async_trait]
pub trait Resource<C>: Send + Sync {
    fn validate(&self, config: &Dynamic, diagnostics: &mut Diagnostics);
    async fn plan(&self, context: &C, plan: &mut Plan, diagnostics: &mut Diagnostics);
    async fn read(&self, context: &C, state: Dynamic, diagnostics: &mut Diagnostics) -> Dynamic;
    async fn create(&self, context: &C, planned: Dynamic, diagnostics: &mut Diagnostics) -> Dynamic;
    async fn update(&self, context: &C, prior: Dynamic, planned: Dynamic, diagnostics: &mut Diagnostics) -> Dynamic;
    async fn delete(&self, context: &C, prior: Dynamic, diagnostics: &mut Diagnostics) -> Dynamic;
    async fn import(&self, context: &C, id: &str, diagnostics: &mut Diagnostics) -> Option<Dynamic>;
}

#[async_trait]
pub trait DataSource<C>: Send + Sync {
    async fn read(&self, context: &C, config: &Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic>;
}

pub struct Described<H: ?Sized> {
    pub schema: Schema,
    pub handler: Box<H>,
}

pub struct Registry<C> {
    pub provider: Schema,
    pub resources: BTreeMap<&'static str, Described<dyn Resource<C>>>,
    pub data_sources: BTreeMap<&'static str, Described<dyn DataSource<C>>>,
}

impl<C> Registry<C> {
    pub(super) fn resource(&self, name: &str, diagnostics: &mut Diagnostics) -> Option<&Described<dyn Resource<C>>> {
        entry(&self.resources, name, diagnostics)
    }

    pub(super) fn data_source(
        &self,
        name: &str,
        diagnostics: &mut Diagnostics,
    ) -> Option<&Described<dyn DataSource<C>>> {
        entry(&self.data_sources, name, diagnostics)
    }
}

fn entry<'a, T>(entries: &'a BTreeMap<&'static str, T>, name: &str, diagnostics: &mut Diagnostics) -> Option<&'a T> {
    let found = entries.get(name);
    if found.is_none() {
        diagnostics.root_error_short(format!("This provider has no {name}"));
    }
    found
}
