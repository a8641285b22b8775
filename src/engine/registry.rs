//! What a provider gives the engine.

use std::collections::BTreeMap;

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use super::{Diagnostics, Dynamic, Plan, Removal, Schema};

pub trait Provider: 'static {
    /// What the provider block turns into, and every call is given.
    type Context: Send + Sync + 'static;

    fn registry() -> Registry<Self::Context>;
    fn configure(config: &Dynamic, signals: Signals, diagnostics: &mut Diagnostics) -> Option<Self::Context>;
}

#[derive(Clone, Default)]
pub struct Signals {
    /// Asks every running call to end, keeping what it has made.
    pub stop: CancellationToken,
    /// Terraform is gone, so nothing that a call returns will be saved. `stop` is cancelled with it.
    pub abandoned: CancellationToken,
}

/// `read`, `create`, `update` and `delete` return what exists afterwards, also when they add an error.
#[async_trait]
pub trait Resource<C: Sync>: Send + Sync {
    fn validate(&self, config: &Dynamic, diagnostics: &mut Diagnostics);
    async fn plan(&self, context: &C, plan: &mut Plan, diagnostics: &mut Diagnostics);
    /// `None` unless a planned delete is of a resource that has left the configuration, and no part of a whole destroy.
    async fn plan_removal(&self, _context: &C, _prior: &Dynamic) -> Option<Removal> {
        None
    }
    async fn read(&self, context: &C, state: Dynamic, diagnostics: &mut Diagnostics) -> Dynamic;
    async fn create(&self, context: &C, planned: Dynamic, diagnostics: &mut Diagnostics) -> Dynamic;
    async fn update(&self, context: &C, prior: Dynamic, planned: Dynamic, diagnostics: &mut Diagnostics) -> Dynamic;
    async fn delete(
        &self,
        context: &C,
        prior: Dynamic,
        removal: Option<Removal>,
        diagnostics: &mut Diagnostics,
    ) -> Dynamic;
    async fn import(&self, context: &C, identity: &Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic>;
    /// Turns saved state of one format into the next. It may have attributes that the schema no longer declares.
    fn upgrade(&self, _from_version: i64, saved: Dynamic) -> Dynamic {
        saved
    }
    /// Translates the state of another type of resource. The provider may not be configured yet.
    fn take_over(&self, source_type: &str, saved: &Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic>;
}

#[async_trait]
pub trait DataSource<C>: Send + Sync {
    async fn read(&self, context: &C, config: &Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic>;
}

/// An object that exists only while Terraform works with it, and reaches neither the plan nor the state.
#[async_trait]
pub trait Ephemeral<C>: Send + Sync {
    async fn open(&self, context: &C, config: &Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic>;
    /// Takes what `open` gave, without its sensitive values.
    async fn close(&self, context: &C, opened: &Dynamic, diagnostics: &mut Diagnostics);
}

/// Finds existing objects for the resource of the same name.
#[async_trait]
pub trait List<C>: Send + Sync {
    async fn list(
        &self,
        context: &C,
        config: &Dynamic,
        limit: usize,
        with_state: bool,
        diagnostics: &mut Diagnostics,
    ) -> Option<Vec<Listed>>;
}

pub struct Listed {
    pub title: String,
    /// At least the identity's attributes.
    pub state: Dynamic,
}

/// Shows the user one line.
pub type Progress<'a> = &'a (dyn Fn(String) + Sync);

#[async_trait]
pub trait Action<C>: Send + Sync {
    async fn invoke(&self, context: &C, config: &Dynamic, progress: Progress<'_>, diagnostics: &mut Diagnostics);
}

pub struct Described<H: ?Sized> {
    pub schema: Schema,
    pub handler: Box<H>,
}

pub struct Registry<C: Sync> {
    pub provider: Schema,
    pub resources: BTreeMap<&'static str, Described<dyn Resource<C>>>,
    pub data_sources: BTreeMap<&'static str, Described<dyn DataSource<C>>>,
    pub ephemerals: BTreeMap<&'static str, Described<dyn Ephemeral<C>>>,
    pub lists: BTreeMap<&'static str, Described<dyn List<C>>>,
    pub actions: BTreeMap<&'static str, Described<dyn Action<C>>>,
}

pub(super) fn entry<'a, T>(
    entries: &'a BTreeMap<&'static str, T>,
    name: &str,
    diagnostics: &mut Diagnostics,
) -> Option<&'a T> {
    let found = entries.get(name);
    if found.is_none() {
        diagnostics.root_error_short(format!("This provider has no {name}"));
    }
    found
}
