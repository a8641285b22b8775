//! Which servers to trust, and which certificate to show them.

use std::path::PathBuf;
use std::sync::Arc;

use reqwest::{Certificate, ClientBuilder, Identity};
use rustls::ClientConfig;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};

use super::SettingsError;
use super::environment::Environment;
use super::files::read_limited;
use super::source::{Place, Setting};
use super::sources::Sources;
use super::trust::Trusted;

#[derive(Clone, Debug)]
pub struct Tls {
    insecure: bool,
    authorities: Option<PemFile>,
    certificate: Option<PemFile>,
    /// Left out, the certificate's file holds the key too.
    key: Option<PemFile>,
}

#[derive(Clone, Debug)]
struct PemFile {
    path: PathBuf,
    place: Place,
}

impl Tls {
    pub(super) fn choose(sources: &Sources, environment: &Environment) -> Result<Self, SettingsError> {
        let file = |setting: Option<Setting<'_>>| setting.map(|setting| PemFile::new(setting, environment)).transpose();
        // `verify` is a switch, or the path of a CA bundle.
        let authorities = sources
            .iter()
            .find_map(|source| source.get("cacert").or(source.get("verify").filter(|path| switch(path).is_none())));
        let (certificate, key) = (sources.get("cert"), sources.get("key"));
        if let (None, Some(key)) = (certificate, key.filter(Setting::is_argument)) {
            return Err(key.error("needs `cert`, the certificate that the key belongs to."));
        }
        Ok(Self {
            insecure: is_insecure(sources, authorities)?,
            authorities: file(authorities)?,
            certificate: file(certificate)?,
            key: file(key)?,
        })
    }

    /// A client that trusts the private CA if there is one, and otherwise the system's store.
    pub fn client_builder(&self) -> Result<ClientBuilder, SettingsError> {
        let identity = self.certificate.as_ref().map(|file| identity(file, self.key.as_ref().unwrap_or(file)));
        let (identity, builder) = (identity.transpose()?, reqwest::Client::builder());
        Ok(match (self.authorities.as_ref().filter(|_| !self.insecure), identity) {
            (Some(file), identity) => builder.tls_backend_preconfigured(private(file, identity.map(|(key, _)| key))?),
            (None, Some((_, identity))) => builder.tls_danger_accept_invalid_certs(self.insecure).identity(identity),
            (None, None) => builder.tls_danger_accept_invalid_certs(self.insecure),
        })
    }

    /// A client that trusts the private CA beside the system's store. It shows no certificate, and is never insecure.
    pub fn builder_for_other_hosts(&self) -> Result<ClientBuilder, SettingsError> {
        let private = self.authorities.as_ref().map(|file| file.certificates(&file.read()?)).transpose()?;
        let private = private.into_iter().flatten().filter_map(|der| Certificate::from_der(&der).ok());
        Ok(reqwest::Client::builder().tls_certs_merge(private))
    }
}

fn is_insecure(sources: &Sources, authorities: Option<Setting<'_>>) -> Result<bool, SettingsError> {
    let Some(setting) = sources.first(&["insecure", "verify"]) else { return Ok(false) };
    // Whoever names a CA in the block wants it checked, whatever a file or a variable says.
    if authorities.is_some_and(|authorities| authorities.is_argument()) && !setting.is_argument() {
        return Ok(false);
    }
    let unverified = setting.source.get("verify").is_some_and(|verify| switch(&verify) == Some(false));
    match setting.source.get("insecure") {
        Some(insecure) => Ok(switch(&insecure).ok_or_else(|| insecure.error("must be true or false."))? || unverified),
        None => Ok(unverified),
    }
}

fn switch(setting: &Setting<'_>) -> Option<bool> {
    match setting.text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

/// reqwest takes a verifier only as part of a whole configuration.
fn private(authorities: &PemFile, identity: Option<CertifiedKey>) -> Result<ClientConfig, SettingsError> {
    let trusted = Trusted::new(authorities.certificates(&authorities.read()?)?);
    let trusted = trusted.ok_or_else(|| authorities.error("holds no valid certificate"))?;
    let builder = ClientConfig::builder_with_provider(default_provider().into()).with_safe_default_protocol_versions();
    let builder = builder.map_err(|cause| SettingsError::general(format!("Cannot set up HTTPS: {cause}.")))?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(trusted));
    let mut config = match identity {
        Some(identity) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity))),
        None => builder.with_no_client_auth(),
    };
    config.alpn_protocols = vec!["h2".into(), "http/1.1".into()];
    Ok(config)
}

/// The client's certificate and key, as rustls and as reqwest take them.
fn identity(certificate: &PemFile, key: &PemFile) -> Result<(CertifiedKey, Identity), SettingsError> {
    let (chain_pem, key_pem) = (certificate.read()?, key.read()?);
    let chain = certificate.certificates(&chain_pem)?;
    let unusable = || key.error("holds no private key in PEM form that is free of a passphrase");
    let private = PrivateKeyDer::from_pem_slice(&key_pem).map_err(|_| unusable())?;
    let certified = CertifiedKey::from_der(chain, private, &default_provider()).map_err(|cause| {
        key.error(&format!("holds a key that does not fit {}: {cause}", certificate.path.display()))
    })?;
    let both = if certificate.path == key.path { chain_pem } else { [chain_pem, key_pem].join(&b'\n') };
    Ok((certified, Identity::from_pem(&both).map_err(|_| unusable())?))
}

impl PemFile {
    fn new(setting: Setting<'_>, environment: &Environment) -> Result<Self, SettingsError> {
        // Errors quote the path, which must not turn out to be a private key.
        if setting.text.contains("-----BEGIN") {
            return Err(setting.error("must be the path of a PEM file, not its contents."));
        }
        Ok(Self { path: environment.path(setting.text), place: setting.place() })
    }

    fn read(&self) -> Result<Vec<u8>, SettingsError> {
        let bytes = read_limited(&self.path).map_err(|cause| self.error(&format!("cannot be read: {cause}")))?;
        Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).to_vec())
    }

    fn certificates(&self, pem: &[u8]) -> Result<Vec<CertificateDer<'static>>, SettingsError> {
        let certificates: Option<Vec<_>> = CertificateDer::pem_slice_iter(pem).map(Result::ok).collect();
        certificates.filter(|found| !found.is_empty()).ok_or_else(|| self.error("holds no certificate in PEM form"))
    }

    fn error(&self, complaint: &str) -> SettingsError {
        self.place.error(format_args!("names {}, which {complaint}.", self.path.display()))
    }
}
