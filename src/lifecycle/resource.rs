//! What a resource says about itself.

use std::time::Duration;

use async_trait::async_trait;

use super::{budget::Needs, filter::Filter, operation::Operation, state::State};
use crate::{
    engine::{Change, Model},
    error::Result,
    ledger::{Slot, Slow},
    openstack::{Id, Kind, Served, stamp::Stamp},
};

/// How an object is recognised after a create request that got no answer.
#[derive(Clone, Copy, PartialEq)]
pub enum Recognition {
    Stamp,
    /// By the two objects that it joins. One that was there before the request is never adopted.
    NaturalKey,
    /// It is never adopted. What looks like it is named in a warning.
    None,
}

/// A billed object that a resource holds beside its own.
pub struct Companion<'a> {
    /// The name of its entry in the ledger, which ends its stamp too.
    pub entry: String,
    /// What messages call it, such as `boot volume`.
    pub role: &'static str,
    pub kind: &'static dyn Slow,
    /// What messages show for it, in place of its id.
    pub title: Option<String>,
    /// Whether it stays when the resource is destroyed.
    pub outlives: bool,
    pub slot: &'a mut dyn Slot,
}

#[async_trait]
pub trait Resource: Sized + Send + Sync + 'static {
    const NAME: &'static str;
    const CREATE_TIME: Duration = Duration::from_secs(10 * 60);
    const RECOGNITION: Recognition = Recognition::Stamp;
    /// Set if a create can mark the object as unfinished.
    const SLOW: Option<&'static dyn Slow> = None;
    /// The name of a second data source, which gives every object that the filters pick.
    const PLURAL: Option<&'static str> = None;
    /// Whether that has what other projects share too.
    const PLURAL_LISTS_SHARED: bool = false;

    type Model: Model;
    type Object: Served;

    /// The arguments of its data source and its list.
    fn filters() -> Vec<Filter<Self::Object>>;

    /// What it takes from the project's quotas.
    fn needs(_model: &Self::Model) -> Needs {
        Needs::default()
    }

    /// Rules that span attributes.
    fn validate(_config: &Self::Model) -> Result<()> {
        Ok(())
    }

    /// Amends the engine's plan. Its first request ends it while the provider block is unknown.
    async fn plan(_op: &Operation<'_>, _change: &mut Change<State<Self::Model>>) -> Result<()> {
        Ok(())
    }

    /// Finds what the cloud would refuse. A replacement is planned as a create too, so this spares the old object.
    async fn check(_op: &Operation<'_>, _change: &Change<State<Self::Model>>) -> Result<()> {
        Ok(())
    }

    /// Whether this argument, while its value is unknown, is to replace the resource anyway. That suits one which
    /// holds nothing, if the value most likely comes from a resource that the plan creates.
    fn is_replaced_on_unknown(_op: &Operation<'_>, _argument: &str) -> bool {
        false
    }

    /// `state` starts as the plan, and ends as what the cloud reports. The request goes through the ledger.
    async fn create(op: &Operation<'_>, state: &mut State<Self::Model>) -> Result<()>;

    async fn wait_until_found(op: &Operation<'_>, id: &Id<Self::Object>) -> Result<Self::Object> {
        op.of().wait_until_found(id).await
    }

    async fn wait_until_ready(op: &Operation<'_>, id: &Id<Self::Object>) -> Result<Self::Object> {
        Self::wait_until_found(op, id).await
    }

    /// Maps the object to the model. On an import, the model starts empty.
    async fn update_model(op: &Operation<'_>, object: Self::Object, state: &mut State<Self::Model>) -> Result<()>;

    /// The same for a resource that stays in the state for its companions alone.
    async fn update_model_without_object(_op: &Operation<'_>, _state: &mut State<Self::Model>) -> Result<()> {
        Ok(())
    }

    /// The same for a data source.
    async fn update_model_for_lookup(
        op: &Operation<'_>,
        object: Self::Object,
        state: &mut State<Self::Model>,
    ) -> Result<()> {
        Self::update_model(op, object, state).await
    }

    /// `state` starts as the prior state, and ends as what the cloud reports. After a failure it is read again.
    ///
    /// By default nothing is sent: in place, only a spelling or `timeouts` can change.
    async fn update(
        op: &Operation<'_>,
        object: Self::Object,
        planned: &Self::Model,
        state: &mut State<Self::Model>,
    ) -> Result<()> {
        state.model = planned.clone();
        Self::update_model(op, object, state).await
    }

    /// For a resource that has left the configuration, the ids of the same state's objects that can do without it.
    /// The plan hands them to the delete, because an apply learns nothing of the state.
    async fn users_in_state(_op: &Operation<'_>, _id: &Id<Self::Object>, _model: &Self::Model) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Deletes one object, which may be a twin, and waits until it is gone.
    async fn delete(op: &Operation<'_>, id: &Id<Self::Object>, _model: &Self::Model) -> Result<()> {
        op.of().delete(id).await
    }

    /// Deletes the resource's own object.
    async fn destroy(op: &Operation<'_>, id: &Id<Self::Object>, state: &mut State<Self::Model>) -> Result<()> {
        Self::delete(op, id, &state.model).await
    }

    /// `None` means that the object is gone.
    async fn find(op: &Operation<'_>, id: &Id<Self::Object>, _model: &Self::Model) -> Result<Option<Self::Object>> {
        op.of().find(id).await
    }

    /// The object that the text of an import means. `model` takes what the read that follows could not tell.
    async fn find_for_import(op: &Operation<'_>, text: &str, _model: &mut Self::Model) -> Result<Option<Self::Object>> {
        op.of().find(&Id::new(text)).await
    }

    /// Whether the object can be a resource of its own.
    async fn is_importable(_op: &Operation<'_>, _object: &Self::Object) -> Result<bool> {
        Ok(true)
    }

    /// The objects that this resource's create request may have made.
    async fn candidates(op: &Operation<'_>, stamp: &Stamp, _model: &Self::Model) -> Result<Vec<Self::Object>> {
        op.of().stamped(stamp).await
    }

    /// What the run knows the resource by. One that joins two objects borrows the id of one of them.
    fn key_in_run(id: &str) -> String {
        if Self::RECOGNITION == Recognition::NaturalKey { format!("{}/{id}", Self::NAME) } else { id.to_owned() }
    }

    /// What a list of objects shows for this one.
    fn title(object: &Self::Object) -> String {
        object.name().filter(|name| !name.is_empty()).unwrap_or(object.id()).to_owned()
    }

    fn companions(_model: &mut Self::Model) -> Vec<Companion<'_>> {
        Vec::new()
    }
}
