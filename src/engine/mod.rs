//! Values, schemas, validation and planning. Knows neither the wire protocol nor OpenStack.

mod diagnostics;
mod dynamic;
mod model;
mod plan;
mod registry;
pub mod rules;
mod schema;
mod validate;

use std::{collections::BTreeMap, sync::OnceLock};

use tokio_util::sync::CancellationToken;

pub use diagnostics::Diagnostics;
pub use dynamic::Dynamic;
pub(crate) use model::model;
pub use model::{Field, Model};
pub use plan::{Change, Plan, Planned};
use registry::entry;
pub use registry::{Action, DataSource, Described, List, Listed, Progress, Provider, Registry, Resource};
pub use schema::{Attribute, Presence, Schema, Type, computed, observed, optional, required};
pub use tf_provider::value::Value;

/// Runs Terraform's calls against one provider. A call that returns `None` has added an error.
pub struct Engine<P: Provider> {
    pub registry: Registry<P::Context>,
    context: OnceLock<P::Context>,
    stop: CancellationToken,
}

impl<P: Provider> Default for Engine<P> {
    fn default() -> Self {
        Self { registry: P::registry(), context: OnceLock::new(), stop: CancellationToken::new() }
    }
}

impl<P: Provider> Engine<P> {
    pub fn validate_provider(&self, config: &Dynamic, diagnostics: &mut Diagnostics) {
        self.registry.provider.validate(config, diagnostics);
    }

    pub fn configure(&self, config: &Dynamic, diagnostics: &mut Diagnostics) {
        self.validate_provider(config, diagnostics);
        if diagnostics.errors.is_empty()
            && let Some(context) = P::configure(config, self.stop.clone(), diagnostics)
            && self.context.set(context).is_err()
        {
            diagnostics.root_error_short("The provider was configured twice");
        }
    }

    /// Asks every running call to end, keeping what it has made.
    pub fn stop(&self) {
        self.stop.cancel();
    }

    /// `has_write_only` tells whether Terraform knows write-only arguments.
    pub fn validate_resource(
        &self,
        name: &str,
        config: &Dynamic,
        has_write_only: bool,
        diagnostics: &mut Diagnostics,
    ) -> Option<()> {
        let resource = entry(&self.registry.resources, name, diagnostics)?;
        if !has_write_only {
            // A variable is unknown here, and may turn out null.
            resource
                .schema
                .refuse_write_only(|name| !matches!(config.get(name), Dynamic::Null | Dynamic::Unknown), diagnostics);
        }
        resource.schema.validate(config, diagnostics);
        resource.handler.validate(config, diagnostics);
        diagnostics.errors.is_empty().then_some(())
    }

    pub fn upgrade(&self, name: &str, version: i64, saved: Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic> {
        let schema = &entry(&self.registry.resources, name, diagnostics)?.schema;
        if version != schema.version {
            diagnostics.root_error(
                "The state was written by a newer Steady",
                format!(
                    "It holds {name} in format {version}, and this release reads format {}. Upgrade the provider.",
                    schema.version
                ),
            );
            return None;
        }
        Some(schema.conform(saved))
    }

    pub fn take_over(
        &self,
        name: &str,
        source_type: &str,
        saved: &Dynamic,
        diagnostics: &mut Diagnostics,
    ) -> Option<Dynamic> {
        let resource = entry(&self.registry.resources, name, diagnostics)?;
        Some(resource.schema.conform(resource.handler.take_over(source_type, saved, diagnostics)?))
    }

    pub fn identity(&self, name: &str, state: &Dynamic) -> Option<Dynamic> {
        self.registry.resources.get(name)?.schema.identity(state)
    }

    pub async fn read(&self, name: &str, state: Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic> {
        let resource = entry(&self.registry.resources, name, diagnostics)?;
        let state = resource.handler.read(self.context(diagnostics)?, state, diagnostics).await;
        Some(resource.schema.conform(state))
    }

    pub async fn plan(
        &self,
        name: &str,
        prior: Dynamic,
        config: Dynamic,
        has_write_only: bool,
        diagnostics: &mut Diagnostics,
    ) -> Option<Planned> {
        if config.is_null() {
            return Some(Planned::default());
        }
        // Values that were unknown during validation may be known by now.
        self.validate_resource(name, &config, has_write_only, diagnostics)?;
        let resource = entry(&self.registry.resources, name, diagnostics)?;
        if !has_write_only {
            resource.schema.refuse_write_only(|name| !config.get(name).is_null(), diagnostics);
        }
        let mut plan = Plan::new(&resource.schema, prior, config);
        resource.handler.plan(self.context(diagnostics)?, &mut plan, diagnostics).await;
        Some(plan.finish(&resource.schema))
    }

    pub async fn apply(
        &self,
        name: &str,
        prior: Dynamic,
        planned: Dynamic,
        config: &Dynamic,
        diagnostics: &mut Diagnostics,
    ) -> Option<Dynamic> {
        let Described { schema, handler } = entry(&self.registry.resources, name, diagnostics)?;
        let context = self.context(diagnostics)?;
        let wanted = schema.with_write_only(planned.clone(), config);
        let reached = match (prior.is_null(), planned.is_null()) {
            (_, true) => handler.delete(context, prior, diagnostics).await,
            (true, false) => handler.create(context, wanted, diagnostics).await,
            (false, false) => handler.update(context, prior, wanted, diagnostics).await,
        };
        let succeeded = diagnostics.errors.is_empty();
        Some(schema.conform(if succeeded { planned.filled_from(&reached) } else { reached }))
    }

    pub async fn import(&self, name: &str, identity: &Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic> {
        let resource = entry(&self.registry.resources, name, diagnostics)?;
        let state = resource.handler.import(self.context(diagnostics)?, identity, diagnostics).await?;
        Some(resource.schema.conform(state))
    }

    pub fn validate_data_source(&self, name: &str, config: &Dynamic, diagnostics: &mut Diagnostics) -> Option<()> {
        checked(&self.registry.data_sources, name, config, diagnostics).map(drop)
    }

    pub async fn read_data_source(
        &self,
        name: &str,
        config: &Dynamic,
        diagnostics: &mut Diagnostics,
    ) -> Option<Dynamic> {
        let source = checked(&self.registry.data_sources, name, config, diagnostics)?;
        let found = source.handler.read(self.context(diagnostics)?, config, diagnostics).await?;
        Some(source.schema.conform(found))
    }

    pub fn validate_list(&self, name: &str, config: &Dynamic, diagnostics: &mut Diagnostics) -> Option<()> {
        checked(&self.registry.lists, name, config, diagnostics).map(drop)
    }

    pub async fn list(
        &self,
        name: &str,
        config: &Dynamic,
        limit: usize,
        with_state: bool,
        diagnostics: &mut Diagnostics,
    ) -> Option<Vec<Listed>> {
        let schema = &entry(&self.registry.resources, name, diagnostics)?.schema;
        let list = checked(&self.registry.lists, name, config, diagnostics)?;
        let listed = list.handler.list(self.context(diagnostics)?, config, limit, with_state, diagnostics).await?;
        Some(listed.into_iter().map(|each| Listed { state: schema.conform(each.state), ..each }).collect())
    }

    pub fn validate_action(&self, name: &str, config: &Dynamic, diagnostics: &mut Diagnostics) -> Option<()> {
        checked(&self.registry.actions, name, config, diagnostics).map(drop)
    }

    pub async fn invoke(
        &self,
        name: &str,
        config: &Dynamic,
        progress: Progress<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Option<()> {
        let action = checked(&self.registry.actions, name, config, diagnostics)?;
        action.handler.invoke(self.context(diagnostics)?, config, progress, diagnostics).await;
        diagnostics.errors.is_empty().then_some(())
    }

    fn context(&self, diagnostics: &mut Diagnostics) -> Option<&P::Context> {
        let context = self.context.get();
        if context.is_none() {
            diagnostics.root_error_short("The provider has not been configured");
        }
        context
    }
}

/// The named entry, if `config` obeys its schema.
fn checked<'a, H: ?Sized>(
    entries: &'a BTreeMap<&'static str, Described<H>>,
    name: &str,
    config: &Dynamic,
    diagnostics: &mut Diagnostics,
) -> Option<&'a Described<H>> {
    let described = entry(entries, name, diagnostics)?;
    described.schema.validate(config, diagnostics);
    diagnostics.errors.is_empty().then_some(described)
}
