//! Agrees on a version of Nova's API.

use std::{fmt, str::FromStr};

use reqwest::Method;
use serde::Deserialize;
use tokio::sync::OnceCell;

use super::{Api, Service};
use crate::error::{Error, Result};

/// The minor number of a version 2.x.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Microversion(u16);

impl Microversion {
    /// The first that takes tags, and so the stamp, with the create request.
    const OLDEST: Self = Self(52);
    pub const SERVER_GROUP_RULES: Self = Self(64);
    pub const DOWN_CELLS_SHOWN: Self = Self(69);
    pub const DELETE_ON_TERMINATION_CHANGES: Self = Self(85);
    pub(super) const NEWEST: Self = Self(85);

    pub(super) fn header(self) -> String {
        format!("compute {self}")
    }
}

impl fmt::Display for Microversion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "2.{}", self.0)
    }
}

#[derive(Default)]
struct Agreed(OnceCell<Microversion>);

#[derive(Deserialize)]
struct Document {
    version: Offer,
}

#[derive(Deserialize)]
struct Offer {
    /// Empty on a Nova that has no microversions.
    #[serde(default)]
    version: String,
}

impl Api<'_> {
    pub async fn microversion(&self) -> Result<Microversion> {
        let agreed = self.memory::<Agreed>();
        let version = *self.deadline.bound(agreed.0.get_or_try_init(|| self.negotiate())).await??;
        require(version, Microversion::OLDEST, "Steady")?;
        Ok(version)
    }

    pub(super) fn knows_microversion(&self) -> bool {
        self.memory::<Agreed>().0.initialized()
    }

    pub async fn require_microversion(&self, needed: Microversion, purpose: &str) -> Result<()> {
        require(self.microversion().await?, needed, purpose)
    }

    async fn negotiate(&self) -> Result<Microversion> {
        let reply = self.call(Service::Compute, Method::GET, &[]).version_document().read().await?;
        let offered = reply.json::<Document>()?.version.version;
        let minor = offered.strip_prefix("2.").and_then(|minor| u16::from_str(minor).ok()).unwrap_or(0);
        Ok(Microversion(minor.min(Microversion::NEWEST.0)))
    }
}

fn require(offered: Microversion, needed: Microversion, purpose: &str) -> Result<()> {
    if offered >= needed {
        return Ok(());
    }
    Err(Error::invalid(format!("{purpose} needs Nova's microversion {needed}, and this cloud offers only {offered}.")))
}
