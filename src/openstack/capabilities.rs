//! What a cloud offers: Neutron's extensions, and the availability zones of Nova and of Cinder, which need not match.

use reqwest::Method;
use serde::Deserialize;

use super::{connection::Link, service::Service};
use crate::error::{Error, Result};

impl Link<'_> {
    pub async fn has_extension(&self, alias: &str) -> Result<bool> {
        Ok(self.lists_extension(alias).await? == Some(true))
    }

    /// `None` if the cloud does not list its extensions.
    pub async fn lists_extension(&self, alias: &str) -> Result<Option<bool>> {
        #[derive(Deserialize)]
        struct Listing {
            extensions: Vec<Extension>,
        }
        #[derive(Deserialize)]
        struct Extension {
            alias: String,
        }
        let ask = || async {
            let listing: Listing = match self.call(Service::Network, Method::GET, &["extensions"]).reply().await {
                Err(error) if error.is_hidden() => return Ok(None),
                reply => reply?.json()?,
            };
            Result::<_>::Ok(Some(listing.extensions.into_iter().map(|extension| extension.alias).collect()))
        };
        let aliases = self.deadline.bound(self.connection()?.extensions.get_or_try_init(ask)).await??;
        Ok(aliases.as_ref().map(|aliases| aliases.iter().any(|offered| offered == alias)))
    }

    /// Passes where the cloud does not say.
    pub async fn require_extension(&self, alias: &str, purpose: &str) -> Result<()> {
        if self.lists_extension(alias).await? != Some(false) {
            return Ok(());
        }
        Err(Error::invalid(format!("{purpose} needs Neutron's `{alias}` extension, which this cloud lacks.")))
    }

    pub async fn zones(&self, service: Service) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Listing {
            availability_zone_info: Vec<Zone>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Zone {
            zone_name: String,
        }
        let connection = self.connection()?;
        let zones = if service == Service::Volume { &connection.volume_zones } else { &connection.compute_zones };
        let ask = || async {
            let listing: Listing = self.call(service, Method::GET, &["os-availability-zone"]).reply().await?.json()?;
            Ok(listing.availability_zone_info.into_iter().map(|zone| zone.zone_name).collect())
        };
        self.deadline.bound(zones.get_or_try_init(ask)).await?.cloned()
    }

    /// Passes where a policy hides the zones.
    pub async fn check_zone(&self, service: Service, name: &str) -> Result<()> {
        match self.zones(service).await {
            Ok(zones) if !zones.iter().any(|zone| zone == name) => {
                let message = format!("There is no availability zone {name:?}. Candidates: {}.", zones.join(", "));
                Err(Error::invalid(message).at("availability_zone"))
            }
            Err(error) if error.status() != Some(403) => Err(error),
            _ => Ok(()),
        }
    }
}
