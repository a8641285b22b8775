//! Values, schemas, validation and planning. Knows neither the wire protocol nor OpenStack.

mod dynamic;
mod model;
mod plan;
mod registry;
pub mod rules;
mod schema;
mod validate;

use std::sync::OnceLock;

use tf_provider::{AttributePath, Diagnostics};
use tokio_util::sync::CancellationToken;

pub use dynamic::Dynamic;
pub(crate) use model::model;
pub use model::{Field, Model};
pub use plan::{Change, Plan};
pub use registry::{DataSource, Described, Provider, Registry, Resource};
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

    pub fn validate_resource(&self, name: &str, config: &Dynamic, diagnostics: &mut Diagnostics) -> Option<()> {
        let resource = self.registry.resource(name, diagnostics)?;
        resource.schema.validate(config, diagnostics);
        resource.handler.validate(config, diagnostics);
        diagnostics.errors.is_empty().then_some(())
    }

    pub fn upgrade(&self, name: &str, version: i64, saved: Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic> {
        let schema = &self.registry.resource(name, diagnostics)?.schema;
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

    pub async fn read(&self, name: &str, state: Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic> {
        let resource = self.registry.resource(name, diagnostics)?;
        let state = resource.handler.read(self.context(diagnostics)?, state, diagnostics).await;
        Some(resource.schema.conform(state))
    }

    pub async fn plan(
        &self,
        name: &str,
        prior: Dynamic,
        config: Dynamic,
        diagnostics: &mut Diagnostics,
    ) -> Option<(Dynamic, Vec<AttributePath>)> {
        if config.is_null() {
            return Some((Dynamic::Null, Vec::new()));
        }
        // Values that were unknown during validation may be known by now.
        self.validate_resource(name, &config, diagnostics)?;
        let resource = self.registry.resource(name, diagnostics)?;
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
        let Described { schema, handler } = self.registry.resource(name, diagnostics)?;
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

    pub async fn import(&self, name: &str, id: &str, diagnostics: &mut Diagnostics) -> Option<Dynamic> {
        let resource = self.registry.resource(name, diagnostics)?;
        let state = resource.handler.import(self.context(diagnostics)?, id, diagnostics).await?;
        Some(resource.schema.conform(state))
    }

    pub fn validate_data_source(&self, name: &str, config: &Dynamic, diagnostics: &mut Diagnostics) -> Option<()> {
        self.registry.data_source(name, diagnostics)?.schema.validate(config, diagnostics);
        diagnostics.errors.is_empty().then_some(())
    }

    pub async fn read_data_source(
        &self,
        name: &str,
        config: &Dynamic,
        diagnostics: &mut Diagnostics,
    ) -> Option<Dynamic> {
        self.validate_data_source(name, config, diagnostics)?;
        let source = self.registry.data_source(name, diagnostics)?;
        let found = source.handler.read(self.context(diagnostics)?, config, diagnostics).await?;
        Some(source.schema.conform(found))
    }

    fn context(&self, diagnostics: &mut Diagnostics) -> Option<&P::Context> {
        let context = self.context.get();
        if context.is_none() {
            diagnostics.root_error_short("The provider has not been configured");
        }
        context
    }
}
