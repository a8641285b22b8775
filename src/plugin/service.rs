//! The gRPC service: decodes each call, hands it to the engine and encodes the answer.

use std::sync::Arc;

use futures::{
    StreamExt,
    channel::mpsc,
    stream::{self, BoxStream},
};
use tonic::{Request, Response, Result};

use super::{
    applies::Applies,
    codec::{self, decode, decode_saved, encode, encode_identity},
    nested, schemas,
    wire::{
        ClientCapabilities, Diagnostic, DynamicValue, ResourceIdentityData, apply_resource_change,
        close_ephemeral_resource, configure_provider, get_provider_schema, get_resource_identity_schemas,
        import_resource_state, invoke_action, list_resource, move_resource_state, open_ephemeral_resource, plan_action,
        plan_resource_change, provider_server, read_data_source, read_resource, stop_provider,
        upgrade_resource_identity, upgrade_resource_state, validate_action_config, validate_data_resource_config,
        validate_ephemeral_resource_config, validate_list_resource_config, validate_provider_config,
        validate_resource_config,
    },
};
use crate::engine::{Diagnostics, Dynamic, Engine, Listed, Planned, Private, Provider, Schema};

pub struct Service<P: Provider> {
    engine: Arc<Engine<P>>,
    applies: Applies,
}

impl<P: Provider> Service<P> {
    pub fn new(engine: Arc<Engine<P>>, applies: Applies) -> Self {
        Self { engine, applies }
    }

    fn schema(&self, type_name: &str) -> Option<&Schema> {
        self.engine.registry.resources.get(type_name).map(|resource| &resource.schema)
    }

    fn identity(&self, type_name: &str, state: Option<&Dynamic>) -> Result<Option<ResourceIdentityData>> {
        encode_identity(state.and_then(|state| self.engine.identity(type_name, state)))
    }

    fn state(&self, type_name: &str, state: Option<Dynamic>) -> Result<Option<DynamicValue>> {
        let packed = self.schema(type_name).zip(state).map(|(schema, state)| nested::pack_state(schema, state));
        packed.as_ref().map(codec::write).transpose()
    }
}

fn has_write_only(capabilities: Option<ClientCapabilities>) -> bool {
    capabilities.is_some_and(|capabilities| capabilities.write_only_attributes_allowed)
}

fn diagnose<T>(check: impl FnOnce(&mut Diagnostics) -> T) -> Vec<Diagnostic> {
    let mut found = Diagnostics::default();
    check(&mut found);
    codec::diagnostics(found)
}

#[tonic::async_trait]
impl<P: Provider> provider_server::Provider for Service<P> {
    async fn get_provider_schema(
        &self,
        _: Request<get_provider_schema::Request>,
    ) -> Result<Response<get_provider_schema::Response>> {
        Ok(Response::new(schemas::describe(&self.engine.registry)))
    }

    async fn get_resource_identity_schemas(
        &self,
        _: Request<get_resource_identity_schemas::Request>,
    ) -> Result<Response<get_resource_identity_schemas::Response>> {
        Ok(Response::new(schemas::describe_identities(&self.engine.registry)))
    }

    async fn validate_provider_config(
        &self,
        request: Request<validate_provider_config::Request>,
    ) -> Result<Response<validate_provider_config::Response>> {
        let config = decode(request.into_inner().config)?;
        let diagnostics = diagnose(|found| self.engine.validate_provider(&config, found));
        Ok(Response::new(validate_provider_config::Response { diagnostics }))
    }

    async fn configure_provider(
        &self,
        request: Request<configure_provider::Request>,
    ) -> Result<Response<configure_provider::Response>> {
        let config = decode(request.into_inner().config)?;
        let diagnostics = diagnose(|found| self.engine.configure(&config, found));
        Ok(Response::new(configure_provider::Response { diagnostics }))
    }

    async fn stop_provider(&self, _: Request<stop_provider::Request>) -> Result<Response<stop_provider::Response>> {
        self.engine.signals.stop.cancel();
        Ok(Response::new(stop_provider::Response {}))
    }

    async fn validate_resource_config(
        &self,
        request: Request<validate_resource_config::Request>,
    ) -> Result<Response<validate_resource_config::Response>> {
        let request = request.into_inner();
        let (config, has_write_only) = (decode(request.config)?, has_write_only(request.client_capabilities));
        let diagnostics =
            diagnose(|found| self.engine.validate_resource(&request.type_name, config, has_write_only, found));
        Ok(Response::new(validate_resource_config::Response { diagnostics }))
    }

    async fn upgrade_resource_state(
        &self,
        request: Request<upgrade_resource_state::Request>,
    ) -> Result<Response<upgrade_resource_state::Response>> {
        let (request, mut found) = (request.into_inner(), Diagnostics::default());
        let saved = nested::without_types(decode_saved(request.raw_state)?);
        let state = self.engine.upgrade(&request.type_name, request.version, saved, &mut found);
        Ok(Response::new(upgrade_resource_state::Response {
            upgraded_state: self.state(&request.type_name, state)?,
            diagnostics: codec::diagnostics(found),
        }))
    }

    async fn upgrade_resource_identity(
        &self,
        request: Request<upgrade_resource_identity::Request>,
    ) -> Result<Response<upgrade_resource_identity::Response>> {
        let (request, mut found) = (request.into_inner(), Diagnostics::default());
        let saved = decode_saved(request.raw_identity)?;
        let identity = self.engine.upgrade_identity(&request.type_name, request.version, &saved, &mut found);
        Ok(Response::new(upgrade_resource_identity::Response {
            upgraded_identity: encode_identity(identity)?,
            diagnostics: codec::diagnostics(found),
        }))
    }

    async fn move_resource_state(
        &self,
        request: Request<move_resource_state::Request>,
    ) -> Result<Response<move_resource_state::Response>> {
        let (request, mut found) = (request.into_inner(), Diagnostics::default());
        let saved = decode_saved(request.source_state)?;
        let state = self.engine.take_over(&request.target_type_name, &request.source_type_name, &saved, &mut found);
        Ok(Response::new(move_resource_state::Response {
            target_state: self.state(&request.target_type_name, state)?,
            diagnostics: codec::diagnostics(found),
        }))
    }

    async fn read_resource(
        &self,
        request: Request<read_resource::Request>,
    ) -> Result<Response<read_resource::Response>> {
        let (request, mut found) = (request.into_inner(), Diagnostics::default());
        let (state, private) = (decode(request.current_state)?, Private::from_bytes(&request.private));
        let state = self.engine.read(&request.type_name, state, &private, &mut found).await;
        Ok(Response::new(read_resource::Response {
            new_identity: self.identity(&request.type_name, state.as_ref())?,
            new_state: self.state(&request.type_name, state)?,
            diagnostics: codec::diagnostics(found),
        }))
    }

    async fn plan_resource_change(
        &self,
        request: Request<plan_resource_change::Request>,
    ) -> Result<Response<plan_resource_change::Response>> {
        let (request, mut found) = (request.into_inner(), Diagnostics::default());
        let (name, has_write_only) = (&request.type_name, has_write_only(request.client_capabilities));
        let (prior, private) = (decode(request.prior_state)?, Private::from_bytes(&request.prior_private));
        let written = codec::read(request.config.as_ref().map(|config| config.msgpack.as_slice()).unwrap_or_default())?;
        let plan = self.engine.plan(name, &prior, private, decode(request.config)?, has_write_only, &mut found);
        let Planned { state, replacing, private, keeps_prior } = plan.await.unwrap_or_default();
        let is_retyped = self.schema(name).is_some_and(|schema| nested::is_retyped(schema, &prior, &written, &state));
        Ok(Response::new(plan_resource_change::Response {
            legacy_type_system: is_retyped || keeps_prior,
            planned_identity: self.identity(name, Some(&state))?,
            planned_state: self.state(name, Some(state))?,
            planned_private: private.to_bytes(),
            requires_replace: replacing.into_iter().map(codec::path).collect(),
            diagnostics: codec::diagnostics(found),
        }))
    }

    async fn apply_resource_change(
        &self,
        request: Request<apply_resource_change::Request>,
    ) -> Result<Response<apply_resource_change::Response>> {
        let (request, engine) = (request.into_inner(), self.engine.clone());
        let (prior, planned) = (decode(request.prior_state)?, decode(request.planned_state)?);
        let (config, private) = (decode(request.config)?, Private::from_bytes(&request.planned_private));
        let name = request.type_name.clone();
        let apply = self.applies.run(async move {
            let mut found = Diagnostics::default();
            (engine.apply(&name, prior, &private, planned, &config, &mut found).await, found)
        });
        // Given an error and no state, Terraform keeps the prior one.
        let (applied, found) = apply.await?;
        let (state, private) = applied.unwrap_or_default();
        Ok(Response::new(apply_resource_change::Response {
            new_identity: self.identity(&request.type_name, Some(&state))?,
            new_state: self.state(&request.type_name, Some(state))?,
            private: private.to_bytes(),
            diagnostics: codec::diagnostics(found),
        }))
    }

    async fn import_resource_state(
        &self,
        request: Request<import_resource_state::Request>,
    ) -> Result<Response<import_resource_state::Response>> {
        let (import_resource_state::Request { type_name, id, identity }, mut found) =
            (request.into_inner(), Diagnostics::default());
        let identity = match decode(identity.unwrap_or_default().identity_data)? {
            Dynamic::Null => Dynamic::Map([("id".to_owned(), Dynamic::Text(id))].into()),
            given => given,
        };
        let mut imported_resources = Vec::new();
        if let Some(state) = self.engine.import(&type_name, &identity, &mut found).await {
            let (identity, state) = (self.identity(&type_name, Some(&state))?, self.state(&type_name, Some(state))?);
            imported_resources.push(import_resource_state::ImportedResource { type_name, identity, state });
        }
        Ok(Response::new(import_resource_state::Response {
            imported_resources,
            diagnostics: codec::diagnostics(found),
        }))
    }

    async fn validate_data_resource_config(
        &self,
        request: Request<validate_data_resource_config::Request>,
    ) -> Result<Response<validate_data_resource_config::Response>> {
        let request = request.into_inner();
        let config = decode(request.config)?;
        let diagnostics = diagnose(|found| self.engine.validate_data_source(&request.type_name, &config, found));
        Ok(Response::new(validate_data_resource_config::Response { diagnostics }))
    }

    async fn read_data_source(
        &self,
        request: Request<read_data_source::Request>,
    ) -> Result<Response<read_data_source::Response>> {
        let (request, mut found) = (request.into_inner(), Diagnostics::default());
        let state = self.engine.read_data_source(&request.type_name, &decode(request.config)?, &mut found).await;
        let state = state.map(encode).transpose()?;
        Ok(Response::new(read_data_source::Response { state, diagnostics: codec::diagnostics(found) }))
    }

    async fn validate_ephemeral_resource_config(
        &self,
        request: Request<validate_ephemeral_resource_config::Request>,
    ) -> Result<Response<validate_ephemeral_resource_config::Response>> {
        let request = request.into_inner();
        let config = decode(request.config)?;
        let diagnostics = diagnose(|found| self.engine.validate_ephemeral(&request.type_name, &config, found));
        Ok(Response::new(validate_ephemeral_resource_config::Response { diagnostics }))
    }

    async fn open_ephemeral_resource(
        &self,
        request: Request<open_ephemeral_resource::Request>,
    ) -> Result<Response<open_ephemeral_resource::Response>> {
        let (request, mut found) = (request.into_inner(), Diagnostics::default());
        let (result, private) =
            self.engine.open(&request.type_name, &decode(request.config)?, &mut found).await.unzip();
        Ok(Response::new(open_ephemeral_resource::Response {
            result: result.map(encode).transpose()?,
            private: private.unwrap_or_default(),
            diagnostics: codec::diagnostics(found),
        }))
    }

    async fn close_ephemeral_resource(
        &self,
        request: Request<close_ephemeral_resource::Request>,
    ) -> Result<Response<close_ephemeral_resource::Response>> {
        let (request, mut found) = (request.into_inner(), Diagnostics::default());
        self.engine.close(&request.type_name, &request.private, &mut found).await;
        Ok(Response::new(close_ephemeral_resource::Response { diagnostics: codec::diagnostics(found) }))
    }

    async fn validate_list_resource_config(
        &self,
        request: Request<validate_list_resource_config::Request>,
    ) -> Result<Response<validate_list_resource_config::Response>> {
        let request = request.into_inner();
        let config = decode(request.config)?;
        let diagnostics = diagnose(|found| self.engine.validate_list(&request.type_name, &config, found));
        Ok(Response::new(validate_list_resource_config::Response { diagnostics }))
    }

    type ListResourceStream = BoxStream<'static, Result<list_resource::Event>>;

    async fn list_resource(
        &self,
        request: Request<list_resource::Request>,
    ) -> Result<Response<Self::ListResourceStream>> {
        let (list_resource::Request { type_name, config, include_resource_object, limit }, mut found) =
            (request.into_inner(), Diagnostics::default());
        let limit = limit.try_into().unwrap_or_default();
        let listed = self.engine.list(&type_name, &decode(config)?, limit, include_resource_object, &mut found).await;
        let event = |Listed { title, state }| {
            Ok(list_resource::Event {
                display_name: title,
                identity: self.identity(&type_name, Some(&state))?,
                resource_object: self.state(&type_name, include_resource_object.then_some(state))?,
                diagnostic: Vec::new(),
            })
        };
        let mut events: Vec<_> = listed.into_iter().flatten().map(event).collect::<Result<_>>()?;
        // Terraform stops reading at its limit, so diagnostics travel with the first event.
        match (events.first_mut(), codec::diagnostics(found)) {
            (Some(first), diagnostic) => first.diagnostic = diagnostic,
            (None, diagnostic) if diagnostic.is_empty() => {}
            (None, diagnostic) => events.push(list_resource::Event { diagnostic, ..Default::default() }),
        }
        Ok(Response::new(stream::iter(events).map(Ok).boxed()))
    }

    async fn validate_action_config(
        &self,
        request: Request<validate_action_config::Request>,
    ) -> Result<Response<validate_action_config::Response>> {
        let request = request.into_inner();
        let config = decode(request.config)?;
        let diagnostics = diagnose(|found| self.engine.validate_action(&request.type_name, &config, found));
        Ok(Response::new(validate_action_config::Response { diagnostics }))
    }

    async fn plan_action(&self, request: Request<plan_action::Request>) -> Result<Response<plan_action::Response>> {
        let request = request.into_inner();
        let config = decode(request.config)?;
        let diagnostics = diagnose(|found| self.engine.validate_action(&request.action_type, &config, found));
        Ok(Response::new(plan_action::Response { diagnostics }))
    }

    type InvokeActionStream = BoxStream<'static, Result<invoke_action::Event>>;

    async fn invoke_action(
        &self,
        request: Request<invoke_action::Request>,
    ) -> Result<Response<Self::InvokeActionStream>> {
        use invoke_action::event::{Completed, Progress, Type};

        let (request, engine) = (request.into_inner(), self.engine.clone());
        let config = decode(request.config)?;
        let (sender, events) = mpsc::unbounded();
        tokio::spawn(async move {
            // Sending fails only once Terraform has stopped listening.
            let send = |event| drop(sender.unbounded_send(Ok(invoke_action::Event { r#type: Some(event) })));
            let progress = |message| send(Type::Progress(Progress { message }));
            let mut found = Diagnostics::default();
            engine.invoke(&request.action_type, &config, &progress, &mut found).await;
            send(Type::Completed(Completed { diagnostics: codec::diagnostics(found) }));
        });
        Ok(Response::new(events.boxed()))
    }
}
