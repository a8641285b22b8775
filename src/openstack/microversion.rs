//! The versions of Nova's API.

use std::fmt;

use crate::{
    client::Reply,
    error::{Error, Result},
};

/// The minor number of a version 2.x.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Microversion(u16);

impl Microversion {
    /// The first that takes tags, and so the stamp, with the create request.
    pub(super) const OLDEST: Self = Self(52);
    pub const SERVER_GROUP_RULES: Self = Self(64);
    pub const DOWN_CELLS_SHOWN: Self = Self(69);
    pub const ATTACHMENT_TAGS_SHOWN: Self = Self(70);
    pub const DELETE_ON_TERMINATION_AT_ATTACH: Self = Self(79);
    pub const DELETE_ON_TERMINATION_CHANGES: Self = Self(85);
    pub const HOSTNAME: Self = Self(90);
    pub const KEY_NAMES_WITH_DOTS: Self = Self(92);
    /// From 2.93 a rebuild erases a boot volume.
    pub(super) const NEWEST: Self = Self(92);

    /// The newest that both sides know, from Nova's version document.
    pub(super) fn agreed(document: &Reply) -> Result<Self> {
        #[derive(serde::Deserialize)]
        struct Document {
            version: Offer,
        }
        #[derive(serde::Deserialize)]
        struct Offer {
            /// Empty on a Nova that has no microversions.
            #[serde(default)]
            version: String,
        }
        let offered = document.json::<Document>()?.version.version;
        let minor = offered.strip_prefix("2.").and_then(|minor| minor.parse().ok()).unwrap_or(0);
        Ok(Self(Self::NEWEST.0.min(minor)))
    }

    pub fn require(self, needed: Self, purpose: &str) -> Result<()> {
        if self >= needed {
            return Ok(());
        }
        Err(Error::invalid(format!("{purpose} needs Nova's microversion {needed}, and this cloud offers only {self}.")))
    }

    pub(super) fn header(self) -> String {
        format!("compute {self}")
    }
}

impl fmt::Display for Microversion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "2.{}", self.0)
    }
}
