//! The create, update and read of a Neutron object that is no more than its fields.

use std::marker::PhantomData;

use async_trait::async_trait;
use serde::Serialize;
use serde_json::json;

use super::{neutron::Labels, spelling::promise_name};
use crate::{
    engine::{Change, Model, Value},
    error::{Error, Result},
    lifecycle::{self, Resource, State},
    openstack::{Api, Id, Kind, neutron::NeutronKind},
};

/// The members of a request.
#[derive(Default)]
pub struct Fields(serde_json::Map<String, serde_json::Value>);

impl Fields {
    /// Leaves out a value that is null or unknown, so that the cloud chooses.
    pub fn with(mut self, name: &str, value: Value<impl Serialize>) -> Self {
        self.0.extend(value.as_option().map(|value| (name.to_owned(), json!(value))));
        self
    }
}

#[async_trait]
pub trait NeutronModel: Model {
    const NAME: &'static str;
    /// The typed codes with which Neutron refuses an update for the time being.
    const UPDATE_HELD_UP: &'static [&'static str] = &[];
    /// Lists that a create leaves out when they are empty, since a policy may forbid even naming them.
    const EMPTY_BY_DEFAULT: &'static [&'static str] = &[];
    type Object: NeutronKind;

    fn labels(&self) -> Labels<'_>;

    /// What only a create can set.
    fn fixed_fields(&self) -> Fields {
        Fields::default()
    }

    /// What an update can change too.
    fn fields(&self) -> Fields;

    /// Maps the object to the model.
    fn show(&mut self, object: &Self::Object);

    async fn delete(&self, api: &Api<'_>, id: &Id<Self::Object>) -> Result<()>;

    fn validate(&self) -> Result<()> {
        Ok(())
    }

    async fn plan(_api: &Api<'_>, _change: &mut Change<State<Self>>) -> Result<()> {
        Ok(())
    }

    /// Turns the names in a plan into the ids that `fields` sends.
    async fn resolve(&mut self, _api: &Api<'_>) -> Result<()> {
        Ok(())
    }

    /// The way back, before `show`.
    async fn respell(&mut self, _api: &Api<'_>, _object: &Self::Object) -> Result<()> {
        Ok(())
    }

    /// Follows a create or an update.
    async fn finish(&self, _api: &Api<'_>, object: Self::Object) -> Result<Self::Object> {
        Ok(object)
    }

    async fn explain_refused_update(_api: &Api<'_>, _id: &Id<Self::Object>, error: Error) -> Error {
        error
    }
}

pub struct Neutron<M>(PhantomData<M>);

impl<M: NeutronModel> Neutron<M> {
    /// The fields as they would be after reading this object.
    fn fields_of(object: &M::Object, mut model: M) -> Fields {
        model.show(object);
        model.fields()
    }

    async fn conclude(api: &Api<'_>, object: M::Object, mut planned: M, state: &mut State<M>) -> Result<()> {
        let object = planned.finish(api, planned.labels().apply(api, object).await?).await?;
        planned.show(&object);
        state.model = planned;
        Ok(())
    }
}

#[async_trait]
impl<M: NeutronModel> Resource for Neutron<M> {
    const NAME: &'static str = M::NAME;
    type Model = M;
    type Object = M::Object;

    fn validate(config: &M) -> Result<()> {
        config.validate()
    }

    async fn plan(api: &Api<'_>, change: &mut Change<State<M>>) -> Result<()> {
        promise_name::<M::Object, M>(api, change);
        M::plan(api, change).await?;
        change.planned.model.labels().check(api, change.prior.as_ref().map(|prior| prior.model.labels())).await
    }

    async fn create(api: &Api<'_>, state: &mut State<M>) -> Result<()> {
        state.model.resolve(api).await?;
        let planned = state.model.clone();
        let mut fields =
            planned.fields().with("description", Value::Value(planned.labels().stamped(api, &state.record)?));
        fields.0.extend(planned.fixed_fields().0);
        fields.0.retain(|name, value| !M::EMPTY_BY_DEFAULT.contains(&name.as_str()) || *value != json!([]));
        // Here a null means "none", so it is sent.
        let call = api.create_call::<M::Object>(json!({})).json(json!({ M::Object::COLLECTION.one: fields.0 }));
        let object = lifecycle::create::<Self>(api, state, call).await?;
        Self::conclude(api, object, planned, state).await
    }

    async fn absorb(api: &Api<'_>, object: M::Object, state: &mut State<M>) -> Result<()> {
        state.model.respell(api, &object).await?;
        state.model.show(&object);
        Ok(())
    }

    async fn update(api: &Api<'_>, mut object: M::Object, planned: &M, state: &mut State<M>) -> Result<()> {
        let mut planned = planned.clone();
        planned.resolve(api).await?;
        // Only what differs is sent, since a cloud's policy may forbid even an unchanged field.
        let (mut changed, now) = (planned.fields().0, Self::fields_of(&object, state.model.clone()));
        changed.retain(|name, value| now.0.get(name) != Some(value));
        if !changed.is_empty() {
            let id = object.id().clone();
            let call = api.update_call(&id, json!(changed)).repeat_on(M::UPDATE_HELD_UP);
            let shows = |object: &M::Object| {
                let shown = Self::fields_of(object, planned.clone());
                changed.iter().all(|(name, value)| shown.0.get(name) == Some(value))
            };
            object = match api.change(&id, call, shows).await {
                Ok(object) => object,
                Err(error) => return Err(M::explain_refused_update(api, &id, error).await),
            };
        }
        Self::conclude(api, object, planned, state).await
    }

    async fn delete(api: &Api<'_>, id: &Id<M::Object>, model: &M) -> Result<()> {
        model.delete(api, id).await
    }
}
