//! Values, schemas, validation and planning. Knows neither the wire protocol nor OpenStack.

mod convert;
mod diagnostics;
mod dynamic;
mod model;
mod plan;
mod plan_check;
mod private;
mod registry;
pub mod rules;
mod schema;
#[cfg(test)]
mod tests;
mod validate;

use std::{
    collections::BTreeMap,
    sync::{Mutex, OnceLock},
};

use tokio_util::sync::CancellationToken;

use crate::Locked;
pub use diagnostics::Diagnostics;
pub use dynamic::Dynamic;
#[cfg(test)]
pub use dynamic::any_value;
pub(crate) use model::model;
pub use model::{Field, Model};
pub use plan::{Change, Plan, Planned};
pub use private::{Private, Removal};
use registry::entry;
pub use registry::{
    Action, DataSource, Described, Ephemeral, List, Listed, Progress, Provider, Registry, Resource, Signals,
};
pub use schema::{Attribute, Presence, Schema, Type, computed, first_sentence, observed, optional, required};
pub use tf_provider::value::Value;

/// Runs Terraform's calls against one provider. A call that returns `None` has added an error.
pub struct Engine<P: Provider> {
    pub registry: Registry<P::Context>,
    pub signals: Signals,
    context: OnceLock<P::Context>,
    /// The type of each ephemeral resource that is open, and what to close it with.
    open: Mutex<Vec<(String, Vec<u8>)>>,
}

impl<P: Provider> Default for Engine<P> {
    fn default() -> Self {
        let abandoned = CancellationToken::new();
        let signals = Signals { stop: abandoned.child_token(), abandoned };
        Self { registry: P::registry(), signals, context: OnceLock::new(), open: Mutex::default() }
    }
}

impl<P: Provider> Engine<P> {
    pub fn validate_provider(&self, config: &Dynamic, diagnostics: &mut Diagnostics) {
        self.registry.provider.validate(config, diagnostics);
    }

    pub fn configure(&self, config: &Dynamic, diagnostics: &mut Diagnostics) {
        self.validate_provider(config, diagnostics);
        if diagnostics.errors.is_empty()
            && let Some(context) = P::configure(config, self.signals.clone(), diagnostics)
            && self.context.set(context).is_err()
        {
            diagnostics.root_error_short("The provider was configured twice");
        }
    }

    /// Returns the configuration in its declared types. `has_write_only` tells whether Terraform knows write-only
    /// arguments.
    pub fn validate_resource(
        &self,
        name: &str,
        config: Dynamic,
        has_write_only: bool,
        diagnostics: &mut Diagnostics,
    ) -> Option<Dynamic> {
        let resource = entry(&self.registry.resources, name, diagnostics)?;
        let config = resource.schema.convert(config, diagnostics);
        // Further checks would miss what a misspelt key was meant to give, and mislead.
        diagnostics.errors.is_empty().then_some(())?;
        if !has_write_only {
            // A variable is unknown here, and may turn out null.
            resource
                .schema
                .refuse_write_only(|name| !matches!(config.get(name), Dynamic::Null | Dynamic::Unknown), diagnostics);
        }
        resource.schema.validate(&config, diagnostics);
        resource.handler.validate(&config, diagnostics);
        diagnostics.errors.is_empty().then_some(config)
    }

    pub fn upgrade(&self, name: &str, version: i64, saved: Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic> {
        let Described { schema, handler } = entry(&self.registry.resources, name, diagnostics)?;
        check_format(name, version, schema.version, diagnostics)?;
        let is_object = |state: &Dynamic| matches!(state, Dynamic::Map(_));
        let upgrade = |saved, from| if is_object(&saved) { handler.upgrade(from, saved) } else { saved };
        let state = (version..schema.version).fold(saved, upgrade);
        // Taken for null, it would drop the object from the state.
        if !is_object(&state) {
            let detail =
                format!("It holds a {name} with no `attributes`. Restore a backup, or import the object again.");
            diagnostics.root_error("The state is damaged", detail);
            return None;
        }
        Some(schema.conform(state))
    }

    pub fn upgrade_identity(
        &self,
        name: &str,
        version: i64,
        saved: &Dynamic,
        diagnostics: &mut Diagnostics,
    ) -> Option<Dynamic> {
        check_format(&format!("the identity of {name}"), version, 0, diagnostics)?;
        self.identity(name, saved)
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

    /// What `private` carried is in the returned state, so nothing private is left.
    pub async fn read(
        &self,
        name: &str,
        state: Dynamic,
        private: &Private,
        diagnostics: &mut Diagnostics,
    ) -> Option<Dynamic> {
        let Described { schema, handler } = entry(&self.registry.resources, name, diagnostics)?;
        if state.is_null() {
            return Some(state);
        }
        let state = handler.read(self.context(diagnostics)?, private.merged_into(schema, state), diagnostics).await;
        Some(schema.conform(state))
    }

    pub async fn plan(
        &self,
        name: &str,
        prior: &Dynamic,
        private: Private,
        config: Dynamic,
        has_write_only: bool,
        diagnostics: &mut Diagnostics,
    ) -> Option<Planned> {
        let Described { schema, handler } = entry(&self.registry.resources, name, diagnostics)?;
        if config.is_null() {
            let removal = match self.context.get() {
                Some(context) => handler.plan_removal(context, prior).await,
                None => None,
            };
            let private = Private { removal, ..private };
            return Some(Planned { private, ..Planned::default() });
        }
        // Terraform plans a replacement's create with no prior state, but with the private data of the plan before.
        if let (Dynamic::Null, Some(veto)) = (prior, &private.replacement_veto) {
            let way_past = "If this stops a destroy, `terraform destroy -refresh=false` skips the check.";
            diagnostics.root_error("This replacement would lose data", format!("{veto}\n\n{way_past}"));
            return None;
        }
        // Values that were unknown during validation may be known by now.
        let config = self.validate_resource(name, schema.without_read_only(config), has_write_only, diagnostics)?;
        if !has_write_only {
            schema.refuse_write_only(|name| !config.get(name).is_null(), diagnostics);
        }
        let mut plan = Plan::new(schema, prior, &private, config);
        handler.plan(self.context(diagnostics)?, &mut plan, diagnostics).await;
        plan.check(schema, diagnostics);
        Some(plan.finish(schema, prior, private))
    }

    pub async fn apply(
        &self,
        name: &str,
        prior: Dynamic,
        private: &Private,
        planned: Dynamic,
        config: &Dynamic,
        diagnostics: &mut Diagnostics,
    ) -> Option<(Dynamic, Private)> {
        let Described { schema, handler } = entry(&self.registry.resources, name, diagnostics)?;
        let context = self.context(diagnostics)?;
        let (prior, wanted) = (private.merged_into(schema, prior), schema.with_write_only(planned.clone(), config));
        let mut reached = match (prior.is_null(), planned.is_null()) {
            (true, true) => Dynamic::Null,
            (false, true) => handler.delete(context, prior, private.removal.clone(), diagnostics).await,
            (true, false) => handler.create(context, wanted, diagnostics).await,
            (false, false) => handler.update(context, prior, wanted, diagnostics).await,
        };
        if !diagnostics.errors.is_empty() {
            return Some((schema.conform(reached), Private::default()));
        }
        let private = Private::take_from(schema, &mut reached);
        Some((schema.conform(reached), private))
    }

    pub async fn import(&self, name: &str, identity: &Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic> {
        let resource = entry(&self.registry.resources, name, diagnostics)?;
        // An empty id would turn the address of one object into that of its whole collection.
        if identity.get("id").as_text().is_none_or(|id| id.trim().is_empty()) {
            diagnostics.root_error("The import has no id", format!("Give the id of the {name} to import."));
            return None;
        }
        let state = resource.handler.import(self.context(diagnostics)?, identity, diagnostics).await?;
        if state.is_null() {
            diagnostics.root_error("Nothing was imported", format!("The cloud has no such {name}."));
            return None;
        }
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

    pub fn validate_ephemeral(&self, name: &str, config: &Dynamic, diagnostics: &mut Diagnostics) -> Option<()> {
        checked(&self.registry.ephemerals, name, config, diagnostics).map(drop)
    }

    /// Gives the object, and what to close it with.
    pub async fn open(
        &self,
        name: &str,
        config: &Dynamic,
        diagnostics: &mut Diagnostics,
    ) -> Option<(Dynamic, Vec<u8>)> {
        let Described { schema, handler } = checked(&self.registry.ephemerals, name, config, diagnostics)?;
        let mut opened = handler.open(self.context(diagnostics)?, config, diagnostics).await?;
        let shown = schema.conform(opened.clone());
        schema.attributes.iter().filter(|each| each.sensitive).for_each(|each| drop(opened.take(each.name)));
        let private = serde_json::to_vec(&opened).unwrap_or_default();
        self.open.locked().push((name.to_owned(), private.clone()));
        Some((shown, private))
    }

    pub async fn close(&self, name: &str, private: &[u8], diagnostics: &mut Diagnostics) -> Option<()> {
        let (ephemeral, opened) =
            (entry(&self.registry.ephemerals, name, diagnostics)?, serde_json::from_slice(private));
        ephemeral.handler.close(self.context(diagnostics)?, &opened.ok()?, diagnostics).await;
        self.open.locked().retain(|(_, other)| other != private || !diagnostics.errors.is_empty());
        Some(())
    }

    /// Terraform closes nothing after a run that has failed or was interrupted.
    pub async fn close_the_rest(&self) {
        let rest = self.open.locked().clone();
        let close =
            async |(name, private): (String, Vec<u8>)| self.close(&name, &private, &mut Diagnostics::default()).await;
        futures::future::join_all(rest.into_iter().map(close)).await;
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
        if let Some(Listed { title, .. }) = listed.iter().find(|each| schema.identity(&each.state).is_none()) {
            let detail = format!("{title:?} has no identity. This is a bug in the provider.");
            diagnostics.root_error(format!("Steady listed an incomplete {name}"), detail);
            return None;
        }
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

fn check_format(what: &str, saved: i64, current: i64, diagnostics: &mut Diagnostics) -> Option<()> {
    if !(0..=current).contains(&saved) {
        diagnostics.root_error(
            "The state was written by a newer Steady",
            format!(
                "It holds {what} in format {saved}, and this release reads format {current}. Upgrade the provider."
            ),
        );
        return None;
    }
    Some(())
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
