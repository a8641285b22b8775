//! One provider configuration's connection, and what it remembers for the length of a run.

use std::{
    any::{Any, TypeId},
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::session::SignIn;
use crate::{
    Locked,
    client::{Client, Http},
    deadline::Deadline,
    error::{Error, ErrorKind, Result},
    settings::{Settings, SettingsError},
};

pub struct Options {
    pub requests_per_second: f64,
    /// The label that goes beside each stamp.
    pub owner: Option<String>,
}

impl Options {
    pub const DEFAULT_PACE: f64 = 50.0;
}

pub struct Cloud {
    /// `None` while the provider block has unknown values.
    connection: Option<Connection>,
    owner: Option<String>,
    stop: CancellationToken,
    /// Counts the starts and ends of writes, each of which outdates the shared listings.
    pub(super) writes: AtomicU64,
    memories: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

pub(super) struct Connection {
    pub settings: Settings,
    pub sign_in: SignIn,
    requests_per_second: f64,
    /// Loading the trust store takes time, so it waits for the first request.
    client: std::sync::OnceLock<Result<Client>>,
}

/// The cloud as one operation sees it: under one deadline.
#[derive(Clone)]
pub struct Api<'a> {
    pub(super) cloud: &'a Cloud,
    pub deadline: Deadline,
    pub(super) refreshing: bool,
}

impl Cloud {
    /// Makes no request.
    pub fn new(settings: Option<Settings>, options: Options, stop: CancellationToken) -> Self {
        let connection = settings.map(|settings| Connection {
            settings,
            sign_in: SignIn::default(),
            requests_per_second: options.requests_per_second,
            client: Default::default(),
        });
        Self { connection, owner: options.owner, stop, writes: AtomicU64::new(0), memories: Mutex::default() }
    }

    /// `setting` is the entry of `timeouts` that gave the limit.
    pub fn operation(&self, limit: Duration, setting: Option<&'static str>) -> Api<'_> {
        Api { cloud: self, deadline: Deadline::new(limit, setting, self.stop.clone()), refreshing: false }
    }
}

impl Connection {
    pub fn client(&self) -> Result<&Client> {
        let build = || Ok(Client::new(Http::new(self.settings.tls.client_builder()?)?, self.requests_per_second));
        self.client.get_or_init(build).as_ref().map_err(Clone::clone)
    }
}

impl Api<'_> {
    /// Lets reads be answered from a listing that this run has taken.
    pub fn refreshing(self) -> Self {
        Self { refreshing: true, ..self }
    }

    /// The same, from no listing older than this call, for work that may follow another provider's writes.
    pub fn listing_anew(&self) -> Self {
        self.cloud.writes.fetch_add(1, Ordering::Relaxed);
        self.clone().refreshing()
    }

    pub fn owner(&self) -> Option<&str> {
        self.cloud.owner.as_deref()
    }

    /// The time by the cloud's clock.
    pub fn now(&self) -> Timestamp {
        self.connection().and_then(Connection::client).map_or_else(|_| Timestamp::now(), Client::now)
    }

    pub(super) fn connection(&self) -> Result<&Connection> {
        self.cloud.connection.as_ref().ok_or_else(|| {
            Error::new(
                ErrorKind::Unconfigured,
                "The provider block depends on values that are not known until apply. \
                 Add `depends_on` on their source, or apply that first with `-target`.",
            )
        })
    }

    /// The run's one value of this type.
    pub(super) fn memory<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut memories = self.cloud.memories.locked();
        let memory = memories.entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(T::default()));
        memory.clone().downcast().unwrap_or_default()
    }
}

impl From<SettingsError> for Error {
    fn from(error: SettingsError) -> Self {
        Self { attribute: error.attribute.map(tf_provider::AttributePath::new), ..Self::invalid(error.message) }
    }
}
