//! Builds one call to a service, and tells the send loop how to look at its effect.

use std::{
    marker::PhantomData,
    sync::{Arc, atomic::Ordering},
};

use async_trait::async_trait;
use futures::{FutureExt, future::BoxFuture};
use reqwest::Method;
use secrecy::SecretString;
use uuid::Uuid;

use super::{catalog::with_segments, connection::Link, microversion::Microversion, service::Service};
use crate::{
    client::{Access, Caller, Doubt, Occupancy, Payload, Reply, Request, Token},
    error::{Error, Result},
};

/// A read that may be run again. Unlike a boxed closure, it lets a call be narrowed to borrow from a callee.
trait Probe<T>: Send + Sync {
    fn run(&self) -> BoxFuture<'_, Result<T>>;
}

struct Closure<C, F>(C, PhantomData<fn() -> F>);

impl<T, C: Fn() -> F + Send + Sync, F: Future<Output = Result<T>> + Send> Probe<T> for Closure<C, F> {
    fn run(&self) -> BoxFuture<'_, Result<T>> {
        self.0().boxed()
    }
}

#[must_use]
pub struct Call<'a> {
    link: &'a Link<'a>,
    service: Service,
    method: Method,
    /// `None` asks for the version document.
    path: Option<Vec<String>>,
    query: Vec<(String, String)>,
    body: Option<serde_json::Value>,
    payload: Option<Arc<dyn Payload>>,
    headers: Vec<(&'static str, String)>,
    /// The microversion header. Left out, Nova gets the agreed one.
    version: Option<String>,
    /// The revision that the object must still have.
    revision: Option<u64>,
    key: Option<Uuid>,
    /// The id of what a create makes, if that follows from the request.
    pub made_id: Option<String>,
    not_ready: &'static [&'static str],
    secrets: Vec<SecretString>,
    effect: Option<Box<dyn Probe<bool> + 'a>>,
    occupancy: Option<(u16, Box<dyn Probe<Occupancy> + 'a>)>,
}

impl Link<'_> {
    pub fn call(&self, service: Service, method: Method, path: &[&str]) -> Call<'_> {
        Call {
            link: self,
            service,
            method,
            path: Some(path.iter().map(ToString::to_string).collect()),
            query: Vec::new(),
            body: None,
            payload: None,
            headers: Vec::new(),
            version: None,
            revision: None,
            key: None,
            made_id: None,
            not_ready: &[],
            secrets: Vec::new(),
            effect: None,
            occupancy: None,
        }
    }

    /// The version of Nova's API that this run speaks.
    pub async fn microversion(&self) -> Result<Microversion> {
        let negotiate = || async {
            Microversion::agreed(&Call { path: None, ..self.call(Service::Compute, Method::GET, &[]) }.read().await?)
        };
        let version = *self.deadline.bound(self.connection()?.microversion.get_or_try_init(negotiate)).await??;
        version.require(Microversion::OLDEST, "Steady").map_err(Error::about_provider)?;
        Ok(version)
    }
}

impl<'a> Call<'a> {
    pub fn query(mut self, pairs: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        self.query.extend(pairs.into_iter().map(|(name, value)| (name.into(), value.into())));
        self
    }

    pub fn json(self, body: serde_json::Value) -> Self {
        Self { body: Some(body), ..self }
    }

    pub fn stream(self, payload: Arc<dyn Payload>) -> Self {
        Self { payload: Some(payload), ..self }
    }

    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// Adds a member to the body, beside the object.
    pub fn beside(mut self, key: &str, value: serde_json::Value) -> Self {
        if let Some(body) = self.body.as_mut().and_then(|body| body.as_object_mut()) {
            body.insert(key.to_owned(), value);
        }
        self
    }

    /// Cinder's microversion, such as `3.42`.
    pub fn volume_version(self, version: &'static str) -> Self {
        Self { version: Some(format!("volume {version}")), ..self }
    }

    /// Has Neutron refuse the write, with 412, if the object has changed since that revision.
    pub fn if_match(self, revision: Option<u64>) -> Self {
        Self { revision, ..self }
    }

    pub fn idempotency_key(self, key: Uuid) -> Self {
        Self { key: Some(key), ..self }
    }

    /// For a create whose reply has no id.
    pub fn making(self, id: &str) -> Self {
        Self { made_id: Some(id.to_owned()), ..self }
    }

    /// The typed codes that mean "a dependency is not ready yet" for this call.
    pub fn repeat_on(self, not_ready: &'static [&'static str]) -> Self {
        Self { not_ready, ..self }
    }

    /// Keeps a part of the body out of error messages.
    pub fn hiding(mut self, secret: impl Into<SecretString>) -> Self {
        self.secrets.push(secret.into());
        self
    }

    /// How to tell, after a lost reply, whether the write took effect. Without this it is not repeated.
    pub fn done_if<F>(self, probe: impl Fn() -> F + Send + Sync + 'a) -> Self
    where
        F: Future<Output = Result<bool>> + Send + 'a,
    {
        Self { effect: Some(Box::new(Closure(probe, PhantomData))), ..self }
    }

    /// How to tell whether a refusal with this status, and no typed code, will pass.
    pub fn busy_if<F>(self, status: u16, probe: impl Fn() -> F + Send + Sync + 'a) -> Self
    where
        F: Future<Output = Result<Occupancy>> + Send + 'a,
    {
        Self { occupancy: Some((status, Box::new(Closure(probe, PhantomData)))), ..self }
    }

    /// Sends a read.
    pub fn reply(mut self) -> BoxFuture<'a, Result<Reply>> {
        Box::pin(async move {
            if self.service == Service::Compute && !self.link.connection()?.microversion.initialized() {
                // Most clouds offer the newest version, so the first reads need not wait to be told.
                self.version = Some(Microversion::NEWEST.header());
                let (agreed, hopeful) = tokio::join!(self.link.microversion(), self.read());
                if agreed? == Microversion::NEWEST {
                    return hopeful;
                }
                self.version = None;
            }
            self.read().await
        })
    }

    async fn read(&self) -> Result<Reply> {
        self.exchange(&mut Doubt::default()).await?.ok_or_else(|| Error::malformed("The cloud gave no reply."))
    }

    /// Sends a write that creates nothing billed.
    pub fn send(self) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let mut doubt = Doubt::default();
            match self.exchange(&mut doubt).await {
                // A 5xx, or the refusal of a repeat, may follow work that was done.
                Err(error) if doubt.unanswered > 0 && error.status().is_some() => {
                    if let Ok(Some(true)) = self.took_effect().await { Ok(()) } else { Err(error) }
                }
                outcome => outcome?.as_ref().map_or(Ok(()), Reply::refuse_page),
            }
        })
    }

    /// Gives no reply if that was lost and `done_if` held.
    pub fn exchange<'b>(&'b self, doubt: &'b mut Doubt) -> BoxFuture<'b, Result<Option<Reply>>> {
        Box::pin(async move {
            let (request, connection) = (self.request().await?, self.link.connection()?);
            let count_write = || connection.writes.fetch_add(u64::from(self.method != Method::GET), Ordering::Relaxed);
            count_write();
            let outcome = connection.client()?.send(request, self, &self.link.deadline, doubt).await;
            count_write();
            outcome
        })
    }

    async fn request(&self) -> Result<Request> {
        let endpoint = self.link.endpoint(self.service).await?;
        let mut url = match &self.path {
            None => with_segments(endpoint.versioned, [""]),
            Some(path) => match path.iter().find(|segment| matches!(segment.as_str(), "" | "." | "..")) {
                // These cannot be escaped, and would address another object.
                Some(segment) => return Err(Error::invalid(format!("{segment:?} is not an id or a name."))),
                None => with_segments(endpoint.base, path),
            },
        };
        if !self.query.is_empty() {
            url.query_pairs_mut().extend_pairs(&self.query);
        }
        let version = match (&self.version, self.service) {
            (None, Service::Compute) if self.path.is_some() => Some(self.link.microversion().await?.header()),
            (chosen, _) => chosen.clone(),
        };
        let version = version.map(|version| ("openstack-api-version", version));
        let revision = self.revision.map(|number| ("if-match", format!("revision_number={number}")));
        Ok(Request {
            access: if self.method == Method::GET { self.link.reads } else { Access::Write },
            read_error: self.service.dialect().read_error,
            headers: version.into_iter().chain(revision).chain(self.headers.clone()).collect(),
            payload: self.payload.clone(),
            body: self.body.clone(),
            signed: true,
            key: self.key,
            not_ready: self.not_ready,
            busy_status: self.occupancy.as_ref().map(|(status, _)| *status),
            secrets: self.secrets.clone(),
            ..Request::new(self.service.name(), self.method.clone(), url)
        })
    }
}

#[async_trait]
impl Caller for Call<'_> {
    async fn token(&self, rejected: Option<&Token>) -> Result<Option<Token>> {
        Ok(Some(self.link.session_after(rejected).await?.token.clone()))
    }

    async fn took_effect(&self) -> Result<Option<bool>> {
        let Some(probe) = &self.effect else { return Ok(None) };
        probe.run().await.map(Some)
    }

    async fn occupancy(&self) -> Result<Occupancy> {
        let Some((_, probe)) = &self.occupancy else { return Ok(Occupancy::Blocked) };
        probe.run().await
    }
}
