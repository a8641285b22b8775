//! One provider block's connection to its cloud, and one operation's use of it.

use std::{
    sync::{Arc, OnceLock, atomic::AtomicU64},
    time::Duration,
};

use futures::future::BoxFuture;
use jiff::Timestamp;
use tokio::sync::{Mutex, OnceCell};

use super::{
    catalog::Endpoint, gathering::Gathering, microversion::Microversion, quota::Usages, service::Service,
    session::Session,
};
use crate::{
    client::{Access, Client, Http, Token},
    deadline::Deadline,
    error::{Error, ErrorKind, Result},
    settings::{Settings, SettingsError},
};

/// What all regions share.
struct SignIn {
    settings: Settings,
    requests_per_second: Option<f64>,
    /// Loading the trust store takes time, so it waits for the first request.
    client: OnceLock<Result<Client>>,
    /// Keeps a refusal too: trying a bad password once per resource would lock the account.
    session: Mutex<Option<Result<Arc<Session>>>>,
}

pub struct Connection {
    sign_in: Arc<SignIn>,
    /// Set if it leads to another region than the provider block's.
    other_region: Option<String>,
    pub(super) microversion: OnceCell<Microversion>,
    /// `None` inside if the cloud does not list them.
    pub(super) extensions: OnceCell<Option<Vec<String>>>,
    pub(super) compute_zones: OnceCell<Vec<String>>,
    pub(super) volume_zones: OnceCell<Vec<String>>,
    pub(super) quota_reads: Gathering<Usages>,
    /// Counts the starts and ends of writes, each of which outdates the shared listings.
    pub(super) writes: AtomicU64,
}

impl Connection {
    /// Makes no request.
    pub(super) fn new(settings: Settings, requests_per_second: Option<f64>) -> Self {
        let sign_in = SignIn { settings, requests_per_second, client: OnceLock::new(), session: Mutex::default() };
        Self::through(Arc::new(sign_in), None)
    }

    pub(super) fn to_region(&self, region: &str) -> Self {
        Self::through(self.sign_in.clone(), Some(region.to_owned()))
    }

    fn through(sign_in: Arc<SignIn>, other_region: Option<String>) -> Self {
        Self {
            sign_in,
            other_region,
            microversion: OnceCell::new(),
            extensions: OnceCell::new(),
            compute_zones: OnceCell::new(),
            volume_zones: OnceCell::new(),
            quota_reads: Gathering::default(),
            writes: AtomicU64::new(0),
        }
    }

    pub(super) fn client(&self) -> Result<&Client> {
        let SignIn { settings, requests_per_second, client, .. } = &*self.sign_in;
        let build = || Ok(Client::new(Http::new(settings.tls.client_builder()?)?, *requests_per_second));
        client.get_or_init(build).as_ref().map_err(|error| error.clone().about_provider())
    }
}

/// The connection as one operation uses it: under one deadline.
#[derive(Clone)]
pub struct Link<'a> {
    /// Or the reason why there is none, with which every request fails.
    pub(super) connection: Result<&'a Connection>,
    pub deadline: Deadline,
    /// How hard its reads are tried.
    pub(super) reads: Access,
    /// Whether a read may be answered from a listing that this run has taken.
    pub(super) reads_in_bulk: bool,
}

impl Link<'_> {
    /// For a listing that only saves direct reads. It is tried once, and for a short time.
    pub(super) fn shortcut(&self, limit: Duration) -> Self {
        Self { deadline: self.deadline.shortened(limit), reads: Access::Shortcut, ..self.clone() }
    }

    /// The time by the cloud's clock.
    pub fn now(&self) -> Timestamp {
        self.connection().and_then(Connection::client).map_or_else(|_| Timestamp::now(), Client::now)
    }

    /// For a server that is not the cloud's.
    pub fn client_for_other_hosts(&self) -> Result<reqwest::ClientBuilder> {
        Ok(self.connection()?.sign_in.settings.tls.builder_for_other_hosts()?)
    }

    pub async fn session(&self) -> Result<Arc<Session>> {
        self.session_after(None).await
    }

    /// The region that holds this service's objects.
    pub async fn region_of(&self, service: Service) -> Result<String> {
        match &self.connection()?.other_region {
            Some(region) => Ok(region.clone()),
            None => self.providers_region_of(service).await,
        }
    }

    /// The same for a block that names no region.
    pub async fn providers_region_of(&self, service: Service) -> Result<String> {
        let (session, settings) = (self.session().await?, &self.connection()?.sign_in.settings);
        Ok(settings.own_region_of(service.name()).unwrap_or(&session.region).to_owned())
    }

    pub fn is_in_other_region(&self) -> bool {
        self.connection().is_ok_and(|connection| connection.other_region.is_some())
    }

    pub(super) async fn endpoint(&self, service: Service) -> Result<Endpoint> {
        let connection = self.connection()?;
        self.session().await?.endpoint(service, &connection.sign_in.settings, connection.other_region.as_deref())
    }

    pub async fn has_service(&self, service: Service) -> Result<bool> {
        Ok(self.url_of(service).await?.is_some())
    }

    /// `None` if the cloud lacks the service. A password in the URL is left out.
    pub async fn url_of(&self, service: Service) -> Result<Option<String>> {
        self.session().await?;
        let url = self.endpoint(service).await.ok().map(|endpoint| endpoint.base);
        Ok(url.map(|url| format!("{}{}", url.origin().ascii_serialization(), url.path())))
    }

    /// Signs in once for all concurrent callers.
    pub(super) fn session_after<'b>(&'b self, rejected: Option<&'b Token>) -> BoxFuture<'b, Result<Arc<Session>>> {
        Box::pin(async move {
            let connection = self.connection()?;
            let mut current = self.deadline.bound(connection.sign_in.session.lock()).await?;
            let access = match &*current {
                None => Access::FirstContact,
                Some(Ok(session)) if rejected.is_some_and(|token| Arc::ptr_eq(token, &session.token)) => self.reads,
                Some(outcome) => return outcome.clone(),
            };
            let outcome =
                Session::open(connection.client()?, &connection.sign_in.settings, access, &self.deadline).await;
            let outcome = outcome.map(Arc::new).map_err(Error::about_provider);
            let lasts = outcome.as_ref().err().is_none_or(|error| match error.kind {
                ErrorKind::Answered { status, .. } => status < 500 && status != 429,
                ErrorKind::Unreachable | ErrorKind::Invalid => access == Access::FirstContact,
                _ => false,
            });
            if lasts {
                *current = Some(outcome.clone());
            }
            outcome
        })
    }

    pub(super) fn connection(&self) -> Result<&Connection> {
        self.connection.clone()
    }
}

impl From<SettingsError> for Error {
    fn from(error: SettingsError) -> Self {
        Self { attribute: error.attribute.map(tf_provider::AttributePath::new), ..Self::invalid(error.message) }
    }
}
