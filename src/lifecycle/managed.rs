//! Presents a resource to the engine: gives each operation its deadline, and turns errors into diagnostics.

use std::{marker::PhantomData, time::Duration};

use async_trait::async_trait;

use super::{
    Counterpart, Record, Resource, State, moving,
    operations::{self, holds_anything},
    record::parse_duration,
    report,
};
use crate::{
    engine::{self, Diagnostics, Dynamic, Model, Plan},
    error::{Error, ErrorKind},
    openstack::{Api, Cloud, Kind},
};

pub const READ_TIME: Duration = Duration::from_secs(5 * 60);
const UPDATE_TIME: Duration = Duration::from_secs(5 * 60);
const DELETE_TIME: Duration = Duration::from_secs(10 * 60);
/// For reading what a failed update has left, even if the update used up its time.
const AFTERMATH_TIME: Duration = Duration::from_secs(20);

pub struct Managed<R>(PhantomData<R>);

fn operation<'a>(cloud: &'a Cloud, object: &Dynamic, setting: &'static str, default: Duration) -> Api<'a> {
    let chosen = object.get("timeouts").get(setting).as_text().and_then(parse_duration);
    cloud.operation(chosen.unwrap_or(default), Some(setting))
}

impl<R: Resource> Managed<R> {
    pub fn new() -> Self {
        Self(PhantomData)
    }

    /// Such as `creating server "web"`.
    fn doing(verb: &str, object: &Dynamic) -> String {
        let name = ["name", "id"].into_iter().find_map(|key| object.get(key).as_text().filter(|text| !text.is_empty()));
        let name = name.map(|name| format!(" {name:?}")).unwrap_or_default();
        format!("{verb} {}{name}", R::Object::COLLECTION.noun)
    }

    fn saved(state: &State<R::Model>) -> Dynamic {
        if holds_anything::<R>(state) { state.to_object() } else { Dynamic::Null }
    }

    /// Adds what exists after a failed create, and what to do next.
    fn with_aftermath(error: Error, state: &State<R::Model>) -> Error {
        let noun = R::Object::COLLECTION.noun;
        let mut lines: Vec<_> = R::parts(&state.model).iter().map(|part| format!("{part} is in the state.")).collect();
        match state.record.id::<R::Object>() {
            Some(id) => lines.push(format!(
                "The {noun} ({id}) is in the state as tainted, so the next apply replaces it. \
                 If it turns out to be healthy, `terraform untaint` keeps it."
            )),
            None if state.record.pending_until.is_value() => lines.push(
                "What the cloud made is not known yet, so the state holds a pending record. \
                 Run `terraform refresh` to see what exists, then apply again."
                    .into(),
            ),
            None if lines.is_empty() => return error,
            None => lines.push(format!("No {noun} was made. The next apply or destroy releases the rest.")),
        }
        error.note(lines.join("\n"))
    }
}

#[async_trait]
impl<R: Counterpart> engine::Resource<Cloud> for Managed<R> {
    fn validate(&self, config: &Dynamic, diagnostics: &mut Diagnostics) {
        if let Err(error) = R::validate(&Model::from_object(config)) {
            report(error, &Self::doing("checking", config), diagnostics);
        }
    }

    async fn plan(&self, cloud: &Cloud, plan: &mut Plan, diagnostics: &mut Diagnostics) {
        let (api, mut change) = (operation(cloud, plan.config(), "read", READ_TIME), plan.view());
        match moving::plan::<R>(&api, &mut change).await {
            Ok(()) => plan.amend(change),
            Err(error) => report(error, &Self::doing("planning", plan.config()), diagnostics),
        }
    }

    async fn read(&self, cloud: &Cloud, prior: Dynamic, diagnostics: &mut Diagnostics) -> Dynamic {
        let (api, mut state) = (operation(cloud, &prior, "read", READ_TIME).refreshing(), State::from_object(&prior));
        match operations::read::<R>(&api, &mut state).await {
            Ok(()) => {
                if let Some(twins) = state.record.twin_ids.as_ref_option() {
                    let twins = Vec::from_iter(twins.iter().cloned()).join(", ");
                    diagnostics.root_warning(
                        format!("A twin turned up while {}", Self::doing("reading", &prior)),
                        format!("A create request whose reply was lost has landed late: {twins}. The next apply or destroy deletes it."),
                    );
                }
                return Self::saved(&state);
            }
            Err(error) if error.kind == ErrorKind::Unconfigured => {}
            Err(error) if error.kind == ErrorKind::Undecided => diagnostics.root_warning(
                format!("The cloud could not answer while {}", Self::doing("reading", &prior)),
                error.note("The state keeps what it had.").message,
            ),
            Err(error) => report(error, &Self::doing("reading", &prior), diagnostics),
        }
        prior
    }

    async fn create(&self, cloud: &Cloud, planned: Dynamic, diagnostics: &mut Diagnostics) -> Dynamic {
        let (api, mut state) = (operation(cloud, &planned, "create", R::CREATE_TIME), State::from_object(&planned));
        if let Err(error) = operations::create::<R>(&api, &mut state).await {
            report(Self::with_aftermath(error, &state), &Self::doing("creating", &planned), diagnostics);
        }
        Self::saved(&state)
    }

    async fn update(&self, cloud: &Cloud, prior: Dynamic, planned: Dynamic, diagnostics: &mut Diagnostics) -> Dynamic {
        let (api, mut state) = (operation(cloud, &planned, "update", UPDATE_TIME), State::from_object(&prior));
        if let Err(error) = operations::update::<R>(&api, &Model::from_object(&planned), &mut state).await {
            report(error, &Self::doing("updating", &prior), diagnostics);
            let mut reread = state.clone();
            if operations::read::<R>(&cloud.operation(AFTERMATH_TIME, None), &mut reread).await.is_ok() {
                state = reread;
            }
        }
        state.to_object()
    }

    async fn delete(&self, cloud: &Cloud, prior: Dynamic, diagnostics: &mut Diagnostics) -> Dynamic {
        let (api, mut state) = (operation(cloud, &prior, "delete", DELETE_TIME), State::from_object(&prior));
        let Err(error) = operations::delete::<R>(&api, &mut state).await else { return Dynamic::Null };
        report(error, &Self::doing("deleting", &prior), diagnostics);
        state.to_object()
    }

    async fn import(&self, cloud: &Cloud, identity: &Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic> {
        let (api, id) =
            (cloud.operation(READ_TIME, None).refreshing(), identity.get("id").as_text().unwrap_or_default());
        let imported = match Record::from_object(identity).check_place(&api).await {
            Ok(()) => operations::import::<R>(&api, id).await,
            Err(elsewhere) => Err(elsewhere),
        };
        let doing = format!("importing {} {id:?}", R::Object::COLLECTION.noun);
        imported.map(|state| state.to_object()).map_err(|error| report(error, &doing, diagnostics)).ok()
    }

    fn take_over(&self, source_type: &str, saved: &Dynamic, diagnostics: &mut Diagnostics) -> Option<Dynamic> {
        let doing = format!("{} from {source_type}", Self::doing("moving", saved));
        let moved = moving::take_over::<R>(source_type, saved);
        moved.map(|state| state.to_object()).map_err(|error| report(error, &doing, diagnostics)).ok()
    }
}
