//! The gRPC service: decodes each call, hands it to the engine and encodes the answer.

use tf_provider::Diagnostics;
use tonic::{Request, Response, Result};

use super::{
    codec::{self, decode, decode_json, encode},
    schemas, wire,
};
use crate::engine::{Dynamic, Engine, Provider};

pub struct Service<P: Provider>(Engine<P>);

impl<P: Provider> Default for Service<P> {
    fn default() -> Self {
        Self(Engine::default())
    }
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

    async fn validate_resource_config(&self, request: Request<wire::TypedValue>) -> Result<Response<wire::Verdict>> {
        let request = request.into_inner();
        let config = decode(request.value)?;
        verdict(|found| self.0.validate_resource(&request.type_name, &config, found))
    }

    async fn upgrade_resource_state(
        &self,
        request: Request<wire::UpgradeRequest>,
    ) -> Result<Response<wire::StateReply>> {
        let (request, mut found) = (request.into_inner(), Diagnostics::default());
        let saved = decode_json(&request.saved.unwrap_or_default().json)?;
        state_reply(self.0.upgrade(&request.type_name, request.version, saved, &mut found), found)
    }

    async fn read_resource(&self, request: Request<wire::TypedValue>) -> Result<Response<wire::ReadReply>> {
        let (request, mut found) = (request.into_inner(), Diagnostics::default());
        let state = self.0.read(&request.type_name, decode(request.value)?, &mut found).await;
        let state = state.map(encode).transpose()?;
        Ok(Response::new(wire::ReadReply { state, diagnostics: codec::diagnostics(found) }))
    }

    async fn plan_resource_change(&self, request: Request<wire::PlanRequest>) -> Result<Response<wire::PlanReply>> {
        let (request, mut found) = (request.into_inner(), Diagnostics::default());
        let (prior, config) = (decode(request.prior)?, decode(request.config)?);
        let (planned, replacing) = self.0.plan(&request.type_name, prior, config, &mut found).await.unwrap_or_default();
        Ok(Response::new(wire::PlanReply {
            planned: Some(encode(planned)?),
            requires_replace: replacing.into_iter().map(codec::path).collect(),
            diagnostics: codec::diagnostics(found),
        }))
    }

    async fn apply_resource_change(&self, request: Request<wire::ApplyRequest>) -> Result<Response<wire::ApplyReply>> {
        let (request, mut found) = (request.into_inner(), Diagnostics::default());
        let (prior, planned, config) = (decode(request.prior)?, decode(request.planned)?, decode(request.config)?);
        let state = self.0.apply(&request.type_name, prior.clone(), planned, &config, &mut found).await;
        let state = Some(encode(state.unwrap_or(prior))?);
        Ok(Response::new(wire::ApplyReply { state, diagnostics: codec::diagnostics(found) }))
    }

    async fn import_resource_state(
        &self,
        request: Request<wire::ImportRequest>,
    ) -> Result<Response<wire::ImportReply>> {
        let (wire::ImportRequest { type_name, id }, mut found) = (request.into_inner(), Diagnostics::default());
        let state = self.0.import(&type_name, &id, &mut found).await.map(encode).transpose()?;
        let imported = state.map(|state| wire::import_reply::Imported { type_name, state: Some(state) });
        let imported = imported.into_iter().collect();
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
}
