//! Actions: one-off work on a server, which leaves the state alone.

mod power;
mod rebuild;
mod snapshot;

use std::{marker::PhantomData, time::Duration};

use async_trait::async_trait;

pub use power::{Reboot, Start, Stop};
pub use rebuild::Rebuild;
pub use snapshot::Snapshot;

use crate::{
    engine::{Action, Described, Diagnostics, Dynamic, Model, Progress, model, optional, required, rules},
    error::{ErrorKind, Result},
    lifecycle::{Context, Operation, duration, known, parse_duration, report},
    openstack::{Id, Service, nova::Server},
    wait::Status,
};

/// Implemented by the action's own arguments.
#[async_trait]
pub trait ServerAction: Model {
    const NAME: &'static str;
    /// Such as `rebooting`.
    const DOING: &'static str;
    const TIME: Duration = Duration::from_secs(10 * 60);

    /// Gives the server once the work is done.
    async fn run(&self, op: &Operation<'_>, server: Server, progress: Progress<'_>) -> Result<Server>;
}

model! {
    struct Target {
        /// The id of the server.
        server_id: Id<Server> = required().rule(rules::not_empty()),
        /// The server's region. Defaults to the provider's region.
        region: String = optional().rule(rules::not_empty()),
        /// How long the action may take, such as `"20m"`. Defaults to 10 minutes, or an hour for a snapshot.
        timeout: String = optional().rule(duration()),
    }
}

/// A line of the registry.
pub fn action<A: ServerAction>() -> (&'static str, Described<dyn Action<Context>>) {
    let mut schema = A::schema(0);
    schema.attributes.splice(..0, Target::attributes());
    (A::NAME, Described { schema, handler: Box::new(Invoker::<A>(PhantomData)) })
}

struct Invoker<A>(PhantomData<A>);

#[async_trait]
impl<A: ServerAction> Action<Context> for Invoker<A> {
    async fn invoke(&self, context: &Context, config: &Dynamic, progress: Progress<'_>, diagnostics: &mut Diagnostics) {
        let target = Target::from_object(config);
        let op = context.operation(target.timeout.as_deref_option().and_then(parse_duration).unwrap_or(A::TIME), None);
        let op = context.in_region(op, Service::Compute, config.get("region")).await.outlasting_outages();
        if let Err(mut error) = perform(&op, &A::from_object(config), &target, progress).await {
            if error.kind == ErrorKind::TimedOut {
                error = error.note("The action's `timeout` raises it.");
            }
            let id = target.server_id.as_deref_option().unwrap_or_default();
            report(error, &format!("{} server {id:?}", A::DOING), diagnostics);
        }
    }
}

async fn perform<A: ServerAction>(
    op: &Operation<'_>,
    action: &A,
    target: &Target,
    progress: Progress<'_>,
) -> Result<()> {
    let id = known(&target.server_id)?;
    let _turn = op.deadline.bound(op.run.turn(id)).await?;
    let server = op.servers().existing(id).await.map_err(|error| error.at("server_id"))?;
    progress(format!("Server {:?} is {}; {} it", server.name, server.status, A::DOING));
    match action.run(op, op.servers().when_idle(server).await?, progress).await {
        Ok(server) => progress(format!("Server {:?} is {}", server.name, server.status)),
        Err(refusal) => return Err(op.servers().explain_refusal(id, refusal).await),
    }
    Ok(())
}

/// For a write whose effect cannot be told from the server afterwards, so a lost reply ends it.
async fn run_once(
    op: &Operation<'_>,
    server: &Server,
    action: (&str, serde_json::Value),
    target: &Status,
    progress: Progress<'_>,
) -> Result<Server> {
    let on_accepted = || progress("The cloud has accepted the request; waiting for the server".into());
    op.servers().carry_out_once(&server.id, action, target, on_accepted).await
}
