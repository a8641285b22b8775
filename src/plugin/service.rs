//! The gRPC service: decodes each call, hands it to the engine and encodes the answer.

use std::sync::Arc;

use futures::{
    StreamExt,
    channel::mpsc,
    stream::{self, BoxStream},
};
use tonic::{Request, Response, Result};

use super::{
    codec::{self, decode, decode_json, encode, encode_identity},
    schemas,
    wire::{
        self,
        action_event::{self, Event},
    },
};
use crate::engine::{Diagnostics, Dynamic, Engine, Listed, Planned, Provider};

pub struct Service<P: Provider>(Arc<Engine<P>>);

impl<P: Provider> Default for Service<P> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<P: Provider> Service<P> {
    fn identity(&self, type_name: &str, state: &Dynamic) -> Result<Option<wire::Identity>> {
        encode_identity(self.0.identity(type_name, state))
    }
}

fn has_write_only(abilities: Option<wire::Abilities>) -> bool {
    abilities.is_some_and(|abilities| abilities.write_only)
}

fn verdict<T>(check: impl FnOnce(&mut Diagnostics) -> T) -> Result<Response<wire::Verdict>> {
    let mut found = Diagnostics::default();
    check(&mut found);
    Ok(Response::new(wire::Verdict { diagnostics: codec::diagnostics(found) }))
}

fn state_reply(state: Option<Dynamic>, found: Diagnostics) -> Result<Response<wire::StateReply>> {
    let state = state.map(encode).transpose()?;
    Ok(Response::new(wire::StateReply { state, diagnostics: codec::diagnostics(found) }))
}

#[tonic::async_trait]
impl<P: Provider> wire::provider_server::Provider for Service<P> {
    async fn get_provider_schema(&self, _: Request<wire::Nothing>) -> Result<Response<wire::Schemas>> {
        Ok(Response::new(schemas::describe(&self.0.registry)))
    }

    async fn get_resource_identity_schemas(
        &self,
        _: Request<wire::Nothing>,
    ) -> Result<Response<wire::IdentitySchemas>> {
        Ok(Response::new(schemas::describe_identities(&self.0.registry)))
    }

    async fn validate_provider_config(
        &self,
        request: Request<wire::ProviderConfig>,
    ) -> Result<Response<wire::Verdict>> {
        let config = decode(request.into_inner().config)?;
        verdict(|found| self.0.validate_provider(&config, found))
    }

    async fn configure_provider(&self, request: Request<wire::ConfigureRequest>) -> Result<Response<wire::Verdict>> {
        let config = decode(request.into_inner().config)?;
        verdict(|found| self.0.configure(&config, found))
    }

    async fn stop_provider(&self, _: Request<wire::Nothing>) -> Result<Response<wire::Nothing>> {
        self.0.stop();
        Ok(Response::new(wire::Nothing {}))
    }

    async fn validate_resource_config(
        &self,
        request: Request<wire::ValidateRequest>,
    ) -> Result<Response<wire::Verdict>> {
        let request = request.into_inner();
        let config = decode(request.config)?;
        verdict(|found| self.0.validate_resource(&request.type_name, &config, has_write_only(request.abilities), found))
    }

    async fn upgrade_resource_state(
        &self,
        request: Request<wire::UpgradeRequest>,
    ) -> Result<Response<wire::StateReply>> {
        let (request, mut found) = (request.into_inner(), Diagnostics::default());
        let saved = decode_json(&request.saved.unwrap_or_default().json)?;
        state_reply(self.0.upgrade(&request.type_name, request.version, saved, &mut found), found)
    }

    async fn upgrade_resource_identity(
        &self,
        request: Request<wire::UpgradeRequest>,
    ) -> Result<Response<wire::IdentityReply>> {
        let request = request.into_inner();
        let identity = self.identity(&request.type_name, &decode_json(&request.saved.unwrap_or_default().json)?)?;
        Ok(Response::new(wire::IdentityReply { identity }))
    }

    async fn move_resource_state(&self, request: Request<wire::MoveRequest>) -> Result<Response<wire::StateReply>> {
        let (request, mut found) = (request.into_inner(), Diagnostics::default());
        let saved = decode_json(&request.saved.unwrap_or_default().json)?;
        state_reply(self.0.take_over(&request.type_name, &request.source_type_name, &saved, &mut found), found)
    }

    async fn read_resource(&self, request: Request<wire::TypedValue>) -> Result<Response<wire::ReadReply>> {
        let (request, mut found) = (request.into_inner(), Diagnostics::default());
        let state = self.0.read(&request.type_name, decode(request.value)?, &mut found).await;
        let identity = self.identity(&request.type_name, state.as_ref().unwrap_or(&Dynamic::Null))?;
        let state = state.map(encode).transpose()?;
        Ok(Response::new(wire::ReadReply { state, identity, diagnostics: codec::diagnostics(found) }))
    }

    async fn plan_resource_change(&self, request: Request<wire::PlanRequest>) -> Result<Response<wire::PlanReply>> {
        let (request, mut found) = (request.into_inner(), Diagnostics::default());
        let (prior, config) = (decode(request.prior)?, decode(request.config)?);
        // Terraform plans a replacement's create with no prior state, but with the note of the plan before.
        if prior.is_null() && !request.note.is_empty() {
            found.root_error("This replacement would lose data", String::from_utf8_lossy(&request.note));
        }
        let plan = self.0.plan(&request.type_name, prior, config, has_write_only(request.abilities), &mut found);
        let Planned { state: planned, replacing, replacement_veto } = plan.await.unwrap_or_default();
        Ok(Response::new(wire::PlanReply {
            identity: self.identity(&request.type_name, &planned)?,
            planned: Some(encode(planned)?),
            note: replacement_veto.unwrap_or_default().into(),
            requires_replace: replacing.into_iter().map(codec::path).collect(),
            diagnostics: codec::diagnostics(found),
        }))
    }

    async fn apply_resource_change(&self, request: Request<wire::ApplyRequest>) -> Result<Response<wire::ApplyReply>> {
        let (request, mut found) = (request.into_inner(), Diagnostics::default());
        let (prior, planned, config) = (decode(request.prior)?, decode(request.planned)?, decode(request.config)?);
        let state =
            self.0.apply(&request.type_name, prior.clone(), planned, &config, &mut found).await.unwrap_or(prior);
        let (identity, state) = (self.identity(&request.type_name, &state)?, Some(encode(state)?));
        Ok(Response::new(wire::ApplyReply { state, identity, diagnostics: codec::diagnostics(found) }))
    }

    async fn import_resource_state(
        &self,
        request: Request<wire::ImportRequest>,
    ) -> Result<Response<wire::ImportReply>> {
        let (wire::ImportRequest { type_name, id, identity }, mut found) =
            (request.into_inner(), Diagnostics::default());
        let identity = match decode(identity.unwrap_or_default().value)? {
            Dynamic::Null => Dynamic::Map([("id".to_owned(), Dynamic::Text(id))].into()),
            given => given,
        };
        let mut imported = Vec::new();
        if let Some(state) = self.0.import(&type_name, &identity, &mut found).await {
            let identity = self.identity(&type_name, &state)?;
            imported.push(wire::import_reply::Imported { type_name, identity, state: Some(encode(state)?) });
        }
        Ok(Response::new(wire::ImportReply { imported, diagnostics: codec::diagnostics(found) }))
    }

    async fn validate_data_resource_config(
        &self,
        request: Request<wire::TypedValue>,
    ) -> Result<Response<wire::Verdict>> {
        let request = request.into_inner();
        let config = decode(request.value)?;
        verdict(|found| self.0.validate_data_source(&request.type_name, &config, found))
    }

    async fn read_data_source(&self, request: Request<wire::TypedValue>) -> Result<Response<wire::StateReply>> {
        let (request, mut found) = (request.into_inner(), Diagnostics::default());
        let state = self.0.read_data_source(&request.type_name, &decode(request.value)?, &mut found).await;
        state_reply(state, found)
    }

    async fn validate_list_resource_config(
        &self,
        request: Request<wire::TypedValue>,
    ) -> Result<Response<wire::Verdict>> {
        let request = request.into_inner();
        let config = decode(request.value)?;
        verdict(|found| self.0.validate_list(&request.type_name, &config, found))
    }

    type ListResourceStream = BoxStream<'static, Result<wire::ListEvent>>;

    async fn list_resource(&self, request: Request<wire::ListRequest>) -> Result<Response<Self::ListResourceStream>> {
        let (wire::ListRequest { type_name, config, with_state, limit }, mut found) =
            (request.into_inner(), Diagnostics::default());
        let limit = limit.try_into().unwrap_or_default();
        let listed = self.0.list(&type_name, &decode(config)?, limit, with_state, &mut found).await;
        let event = |Listed { title, state }| {
            let identity = self.identity(&type_name, &state)?;
            Ok(wire::ListEvent {
                title,
                identity,
                state: with_state.then(|| encode(state)).transpose()?,
                diagnostics: Vec::new(),
            })
        };
        let mut events: Vec<_> = listed.into_iter().flatten().map(event).collect::<Result<_>>()?;
        // Terraform stops reading at its limit, so diagnostics travel with the first event.
        match (events.first_mut(), codec::diagnostics(found)) {
            (Some(first), diagnostics) => first.diagnostics = diagnostics,
            (None, diagnostics) if diagnostics.is_empty() => {}
            (None, diagnostics) => events.push(wire::ListEvent { diagnostics, ..Default::default() }),
        }
        Ok(Response::new(stream::iter(events).map(Ok).boxed()))
    }

    async fn validate_action_config(&self, request: Request<wire::TypedValue>) -> Result<Response<wire::Verdict>> {
        let request = request.into_inner();
        let config = decode(request.value)?;
        verdict(|found| self.0.validate_action(&request.type_name, &config, found))
    }

    async fn plan_action(&self, request: Request<wire::TypedValue>) -> Result<Response<wire::Verdict>> {
        self.validate_action_config(request).await
    }

    type InvokeActionStream = BoxStream<'static, Result<wire::ActionEvent>>;

    async fn invoke_action(&self, request: Request<wire::TypedValue>) -> Result<Response<Self::InvokeActionStream>> {
        let (request, engine) = (request.into_inner(), self.0.clone());
        let config = decode(request.value)?;
        let (sender, events) = mpsc::unbounded();
        tokio::spawn(async move {
            // Sending fails only once Terraform has stopped listening.
            let send = |event| drop(sender.unbounded_send(Ok(wire::ActionEvent { event: Some(event) })));
            let progress = |text| send(Event::Progress(action_event::Progress { text }));
            let mut found = Diagnostics::default();
            engine.invoke(&request.type_name, &config, &progress, &mut found).await;
            send(Event::Ended(wire::Verdict { diagnostics: codec::diagnostics(found) }));
        });
        Ok(Response::new(events.boxed()))
    }
}
