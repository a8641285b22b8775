//! Which cloud to use and how to sign in.
//!
//! The provider block, the `OS_*` variables and an entry of `clouds.yaml` each become a source with the same keys.
//! The sources are ranked, and each question is answered by the first that speaks to it. Nothing here uses the network.

mod credentials;
mod endpoints;
mod entry;
mod environment;
mod federation;
mod files;
mod method;
mod profiles;
mod source;
mod sources;
#[cfg(test)]
mod tests;
mod tls;
mod trust;

use std::collections::BTreeMap;

use url::Url;

pub use credentials::Credentials;
use environment::Environment;
pub use federation::{AccessToken, Federation, Grant, is_bearer_token};
use sources::Sources;
pub use tls::Tls;

/// The provider block. An empty string counts as left out.
#[derive(Clone, Default)]
pub struct Arguments {
    pub cloud: Option<String>,
    pub region: Option<String>,
    pub interface: Option<String>,
    pub auth_url: Option<String>,
    pub username: Option<String>,
    pub user_id: Option<String>,
    pub password: Option<String>,
    pub user_domain_name: Option<String>,
    pub project_name: Option<String>,
    pub project_id: Option<String>,
    pub project_domain_name: Option<String>,
    pub application_credential_id: Option<String>,
    pub application_credential_secret: Option<String>,
    pub user_domain_id: Option<String>,
    pub project_domain_id: Option<String>,
    pub application_credential_name: Option<String>,
    pub token: Option<String>,
    pub auth_type: Option<String>,
    pub identity_provider: Option<String>,
    pub protocol: Option<String>,
    pub access_token: Option<String>,
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    pub discovery_endpoint: Option<String>,
    pub access_token_endpoint: Option<String>,
    pub openid_scope: Option<String>,
    pub access_token_type: Option<String>,
    pub cacert_file: Option<String>,
    pub cert: Option<String>,
    pub key: Option<String>,
    pub insecure: Option<bool>,
    pub endpoint_overrides: BTreeMap<String, String>,
}

/// All that is needed to reach one region of one cloud.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Ends in `/v3`.
    pub identity_url: Url,
    pub region: Option<String>,
    /// The services that have a region of their own, keyed as `endpoint_overrides` is.
    service_regions: BTreeMap<String, String>,
    /// `public`, `internal` or `admin`.
    pub interface: String,
    /// The services that have an interface of their own, keyed as `endpoint_overrides` is.
    service_interfaces: BTreeMap<String, String>,
    /// Keyed by service, such as `compute` or `block-storage`.
    pub endpoint_overrides: BTreeMap<String, Url>,
    pub credentials: Credentials,
    pub tls: Tls,
}

impl Settings {
    /// The region that one service has in place of `region`.
    pub fn own_region_of(&self, service: &str) -> Option<&str> {
        self.service_regions.get(service).map(String::as_str)
    }

    /// Which of a service's endpoints in the catalog to use.
    pub fn interface_for(&self, service: &str) -> &str {
        self.service_interfaces.get(service).unwrap_or(&self.interface)
    }
}

/// Names the attribute, variable or file and the cause. It never quotes a secret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct SettingsError {
    /// The provider argument to point at.
    pub attribute: Option<&'static str>,
    pub message: String,
}

impl SettingsError {
    fn at(attribute: &'static str, message: String) -> Self {
        Self { attribute: Some(attribute), message }
    }

    fn general(message: String) -> Self {
        Self { attribute: None, message }
    }
}

/// Completes the provider block from this process's variables and the user's files.
pub fn resolve(arguments: &Arguments) -> Result<Settings, SettingsError> {
    resolve_in(arguments, &Environment::of_process())
}

fn resolve_in(arguments: &Arguments, environment: &Environment) -> Result<Settings, SettingsError> {
    let sources = Sources::gather(arguments, environment)?;
    Ok(Settings {
        credentials: Credentials::choose(&sources)?,
        identity_url: endpoints::identity_url(&sources)?,
        region: sources.get("region_name").map(|region| region.text.to_owned()),
        service_regions: endpoints::service_regions(&sources),
        interface: endpoints::interface(&sources)?,
        service_interfaces: endpoints::service_interfaces(&sources)?,
        endpoint_overrides: endpoints::overrides(&sources)?,
        tls: Tls::choose(&sources, environment)?,
    })
}
