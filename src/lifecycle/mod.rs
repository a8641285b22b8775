//! The life of any resource: what keeps a create from being lost or doubled, and an absence from being assumed.
//!
//! A resource implements [`Resource`] and tells only its own story. It writes what it learns into the state as it
//! goes, and that state is saved however the operation ends.

mod creation;
mod managed;
mod moving;
mod operations;
mod record;
mod references;
mod registered;
mod report;
mod settling;

use std::time::Duration;

use async_trait::async_trait;

pub use creation::{create, create_part};
pub use managed::READ_TIME;
pub use moving::Counterpart;
pub use operations::observe;
pub use record::{Record, State, duration, parse_duration};
pub use references::{foresee, keep_if_respelled, known, respell};
pub use registered::{Registered, Stamped};
pub use report::report;
pub use settling::{Twins, settle_part};

use crate::{
    engine::{Change, Model},
    error::Result,
    openstack::{Api, Id, Kind},
};

#[async_trait]
pub trait Resource: Sized + Send + Sync + 'static {
    const NAME: &'static str;
    /// The format of saved state.
    const VERSION: i64 = 1;
    const CREATE_TIME: Duration = Duration::from_secs(10 * 60);
    /// Without a stamp, `candidates` goes by a natural key, and what it finds before the create is never adopted.
    const STAMPED: bool = true;

    type Model: Model;
    type Object: Kind;

    /// Rules that span attributes.
    fn validate(_config: &Self::Model) -> Result<()> {
        Ok(())
    }

    /// Runs after the engine's planning. Its first request ends it while the provider block is unknown.
    async fn plan(_api: &Api<'_>, _change: &mut Change<State<Self::Model>>) -> Result<()> {
        Ok(())
    }

    /// `state` starts as the plan. Sends its request through [`create`].
    async fn create(api: &Api<'_>, state: &mut State<Self::Model>) -> Result<()>;

    async fn wait_until_ready(api: &Api<'_>, id: &Id<Self::Object>) -> Result<Self::Object> {
        api.wait_until_found(id).await
    }

    /// Maps the object to the model. On an import, the model starts empty.
    async fn absorb(api: &Api<'_>, object: Self::Object, state: &mut State<Self::Model>) -> Result<()>;

    /// `state` starts as the prior state. After a failure it is read again.
    ///
    /// By default nothing is sent: in place, only a spelling or `timeouts` can change.
    async fn update(
        _api: &Api<'_>,
        _object: Self::Object,
        planned: &Self::Model,
        state: &mut State<Self::Model>,
    ) -> Result<()> {
        state.model = planned.clone();
        Ok(())
    }

    /// Deletes one object, which may be a twin, and waits until it is gone.
    async fn delete(api: &Api<'_>, id: &Id<Self::Object>, model: &Self::Model) -> Result<()>;

    /// Deletes the resource's own object.
    async fn destroy(api: &Api<'_>, id: &Id<Self::Object>, model: &mut Self::Model) -> Result<()> {
        Self::delete(api, id, model).await
    }

    /// `None` means that the object is gone.
    async fn find(api: &Api<'_>, id: &Id<Self::Object>, _model: &Self::Model) -> Result<Option<Self::Object>> {
        api.find(id).await
    }

    /// The object that the text of an import means.
    async fn find_for_import(api: &Api<'_>, text: &str) -> Result<Option<Self::Object>> {
        api.find(&Id::new(text)).await
    }

    /// The objects that this resource's create request may have made.
    async fn candidates(api: &Api<'_>, state: &State<Self::Model>) -> Result<Vec<Self::Object>> {
        api.stamped(&state.record.stamp(api)?).await
    }

    /// What a list of objects shows for this one.
    fn title(object: &Self::Object) -> String {
        object.name().unwrap_or_default().to_owned()
    }

    /// Names the billed objects that the resource holds beside its own. They keep it in the state.
    fn parts(_model: &Self::Model) -> Vec<String> {
        Vec::new()
    }

    /// Calls [`settle_part`] for each kind of part.
    async fn settle_parts(_api: &Api<'_>, _state: &mut State<Self::Model>, _twins: &mut Twins) -> Result<()> {
        Ok(())
    }

    /// Reads the parts of a resource whose own object does not exist.
    async fn refresh_parts(_api: &Api<'_>, _model: &mut Self::Model) -> Result<()> {
        Ok(())
    }

    async fn release_parts(_api: &Api<'_>, _model: &mut Self::Model) -> Result<()> {
        Ok(())
    }
}
