//! The availability zones of Nova and of Cinder, which need not match.

use reqwest::Method;
use serde::Deserialize;
use tokio::sync::OnceCell;

use super::{Api, Service};
use crate::error::{Error, Result};

#[derive(Default)]
struct Known {
    compute: OnceCell<Vec<String>>,
    volume: OnceCell<Vec<String>>,
}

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

impl Api<'_> {
    pub async fn zones(&self, service: Service) -> Result<Vec<String>> {
        let known = self.memory::<Known>();
        let zones = if service == Service::Volume { &known.volume } else { &known.compute };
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
