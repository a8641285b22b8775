//! The create, update and read of a Neutron object that is no more than its fields.

use std::marker::PhantomData;

use async_trait::async_trait;
use serde_json::json;

use super::{labels::Labels, wire::Wired};
use crate::{
    engine::{Change, Model},
    error::{Error, Result},
    lifecycle::{self, Filter, Needs, Operation, Resource, State},
    openstack::{Id, Kind, Served, neutron::NeutronKind},
};

/// The model has a `name`, a `description` and `tags`.
#[async_trait]
pub trait NeutronModel: Model + Wired {
    const NAME: &'static str;
    /// The data source that gives every object that the filters pick, shared ones too.
    const PLURAL: Option<&'static str> = None;
    /// Attributes, named as their fields are, to which other resources add. An update that plans no change leaves them.
    const SHARED: &'static [&'static str] = &[];
    type Object: NeutronKind + Served;

    /// Beside the name and the tags.
    fn filters() -> Vec<Filter<Self::Object>> {
        Vec::new()
    }

    fn needs(&self) -> Needs;

    async fn is_importable(_op: &Operation<'_>, _object: &Self::Object) -> Result<bool> {
        Ok(true)
    }

    async fn delete(&self, op: &Operation<'_>, id: &Id<Self::Object>) -> Result<()>;

    async fn users_in_state(&self, _op: &Operation<'_>, _id: &Id<Self::Object>) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn validate(&self) -> Result<()> {
        Ok(())
    }

    async fn plan(_op: &Operation<'_>, _change: &mut Change<State<Self>>) -> Result<()> {
        Ok(())
    }

    async fn check(_op: &Operation<'_>, _change: &Change<State<Self>>) -> Result<()> {
        Ok(())
    }

    /// Turns the names in a plan into the ids that are sent.
    async fn resolve(&mut self, _op: &Operation<'_>) -> Result<()> {
        Ok(())
    }

    /// Reads what no one field tells. It runs before the fields are read.
    async fn update_model(&mut self, _op: &Operation<'_>, _object: &Self::Object) -> Result<()> {
        Ok(())
    }

    /// Undoes, in an update, what only the prior state tells to be the resource's.
    async fn let_go(&self, _op: &Operation<'_>, _prior: &Self, object: Self::Object) -> Result<Self::Object> {
        Ok(object)
    }

    /// Follows a create or an update.
    async fn finish(&self, _op: &Operation<'_>, object: Self::Object) -> Result<Self::Object> {
        Ok(object)
    }
}

pub struct Neutron<M>(PhantomData<M>);

impl<M: NeutronModel> Neutron<M> {
    async fn conclude(op: &Operation<'_>, object: M::Object, planned: M, state: &mut State<M>) -> Result<()> {
        let object = planned.finish(op, Labels::of(&planned).apply(op, object).await?).await?;
        state.model = planned;
        Self::update_model(op, object, state).await
    }
}

#[async_trait]
impl<M: NeutronModel> Resource for Neutron<M> {
    const NAME: &'static str = M::NAME;
    const PLURAL: Option<&'static str> = M::PLURAL;
    const PLURAL_LISTS_SHARED: bool = true;
    type Model = M;
    type Object = M::Object;

    fn filters() -> Vec<Filter<M::Object>> {
        [Filter::name(), Filter::tags()].into_iter().chain(M::filters()).collect()
    }

    fn needs(model: &M) -> Needs {
        model.needs()
    }

    fn validate(config: &M) -> Result<()> {
        config.validate()
    }

    async fn plan(op: &Operation<'_>, change: &mut Change<State<M>>) -> Result<()> {
        M::plan(op, change).await
    }

    async fn check(op: &Operation<'_>, change: &Change<State<M>>) -> Result<()> {
        Error::all([M::check(op, change).await, Labels::check(op, change).await])
    }

    async fn create(op: &Operation<'_>, state: &mut State<M>) -> Result<()> {
        state.model.resolve(op).await?;
        let (planned, mut fields) = (state.model.clone(), state.model.create_fields());
        fields.extend(
            Labels::of(&planned).stamped(op, &state.ledger).await.map(|text| ("description".into(), text.into())),
        );
        let object = lifecycle::create::<Self>(op, state, op.of::<M::Object>().create_call(json!(fields))).await?;
        Self::conclude(op, object, planned, state).await
    }

    async fn update_model(op: &Operation<'_>, object: M::Object, state: &mut State<M>) -> Result<()> {
        state.model.update_model(op, &object).await?;
        state.model.read_fields(&object);
        Labels::update_model(&object, &mut state.model);
        Ok(())
    }

    async fn update(op: &Operation<'_>, mut object: M::Object, planned: &M, state: &mut State<M>) -> Result<()> {
        let mut planned = planned.clone();
        planned.resolve(op).await?;
        let (prior, wanted) = (state.model.to_object(), planned.to_object());
        let left_alone = Vec::from_iter(M::SHARED.iter().copied().filter(|name| prior.get(name) == wanted.get(name)));
        let (id, mut changed) = (object.id().clone(), planned.fields_differing_from(&object));
        changed.retain(|name, _| !left_alone.contains(&name.as_str()));
        if !changed.is_empty() {
            let shows = |object: &M::Object| {
                planned.fields_differing_from(object).keys().all(|name| !changed.contains_key(name))
            };
            object = op.of().update(&id, json!(changed), shows).await?;
        }
        let object = planned.let_go(op, &state.model, object).await?;
        Self::conclude(op, object, planned, state).await?;
        if !left_alone.is_empty() {
            // Terraform holds an apply to its plan. The next refresh shows what the others have done.
            let mut saved = state.model.to_object();
            left_alone.into_iter().for_each(|name| saved.set(name, wanted.get(name).clone()));
            state.model = M::from_object(&saved);
        }
        Ok(())
    }

    async fn is_importable(op: &Operation<'_>, object: &M::Object) -> Result<bool> {
        M::is_importable(op, object).await
    }

    async fn users_in_state(op: &Operation<'_>, id: &Id<M::Object>, model: &M) -> Result<Vec<String>> {
        model.users_in_state(op, id).await
    }

    async fn delete(op: &Operation<'_>, id: &Id<M::Object>, model: &M) -> Result<()> {
        model.delete(op, id).await
    }
}
