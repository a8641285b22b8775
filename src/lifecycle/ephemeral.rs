//! A resource's ephemeral twin, whose object is created when Terraform opens it and deleted when Terraform is done.

use std::{marker::PhantomData, time::Duration};

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use super::{
    applying, creating,
    operation::{Context, Operation},
    report::report,
    resource::Resource,
    settling::holds_anything,
    state::State,
};
use crate::{
    engine::{self, Attribute, Change, Described, Diagnostics, Dynamic, Model, Schema},
    error::Result,
    openstack::Kind,
};

/// Long enough to wait out a lost request. The delete follows Ctrl-C too, so nothing else ends it.
const CLOSING_TIME: Duration = Duration::from_secs(180);

pub trait Ephemeral: Resource {
    const DESCRIPTION: &'static str;

    /// One of the resource's attributes, as the ephemeral resource has it.
    fn adapt(attribute: Attribute) -> Attribute;

    /// Fills in what only the ephemeral resource lets one leave out.
    fn complete(op: &Operation<'_>, model: &mut Self::Model);
}

/// A line of the registry.
pub fn ephemeral<R: Ephemeral>() -> (&'static str, Described<dyn engine::Ephemeral<Context>>) {
    let own = State::<R::Model>::attributes().into_iter().filter(|each| !each.bookkeeping && each.name != "timeouts");
    let attributes =
        own.map(|each| R::adapt(Attribute { forces_replacement: false, identity: None, ..each })).collect();
    let schema = Schema { version: 0, description: R::DESCRIPTION, attributes };
    (R::NAME, Described { schema, handler: Box::new(Opener::<R>(PhantomData)) })
}

struct Opener<R>(PhantomData<R>);

#[async_trait]
impl<R: Ephemeral> engine::Ephemeral<Context> for Opener<R> {
    async fn open(&self, context: &Context, config: &Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic> {
        let op = &context.reading(R::Object::LOCATION.service, config).await.outlasting_outages();
        let mut state = State::from_object(config);
        let created = create::<R>(op, &mut state).await;
        op.report_warnings(diagnostics);
        let Err(error) = created else { return Some(state.to_object()) };
        report(error, &format!("opening an ephemeral {}", R::Object::LOCATION.noun), diagnostics);
        // Terraform closes only what has opened.
        if holds_anything::<R>(&mut state) {
            self.close(context, &state.to_object(), diagnostics).await;
        }
        None
    }

    async fn close(&self, context: &Context, opened: &Dynamic, diagnostics: &mut Diagnostics) {
        let op = context.operation(CLOSING_TIME, None).afterwards(CLOSING_TIME, &CancellationToken::new());
        let op = context.in_region(op, R::Object::LOCATION.service, opened.get("region")).await.outlasting_outages();
        if let Err(error) = applying::delete::<R>(&op, &mut State::from_object(opened)).await {
            let error = error.note("`terraform-provider-steady orphans` lists what is left.");
            report(error, &format!("deleting an ephemeral {}", R::Object::LOCATION.noun), diagnostics);
        }
    }
}

async fn create<R: Ephemeral>(op: &Operation<'_>, state: &mut State<R::Model>) -> Result<()> {
    op.session().await?;
    R::complete(op, &mut state.model);
    R::check(op, &Change::creating(state.clone())).await?;
    creating::attempt::<R>(op, state).await
}
