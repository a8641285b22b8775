//! Keystone's application credentials. They belong to a user, and act in one project.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    kind::{Id, Kind, Location, Origin, utc},
    service::Service,
    stamp,
};

/// Without the secret, which only the reply to its create has.
#[derive(Clone, Deserialize)]
pub struct ApplicationCredential {
    pub id: Id<Self>,
    pub name: String,
    description: Option<String>,
    project_id: Option<String>,
    #[serde(default)]
    pub roles: Vec<Role>,
    #[serde(default)]
    pub access_rules: Vec<AccessRule>,
    pub unrestricted: Option<bool>,
    #[serde(default, deserialize_with = "utc")]
    pub expires_at: Option<Timestamp>,
}

#[derive(Clone, Deserialize)]
pub struct Role {
    pub name: String,
}

#[derive(Clone, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub struct AccessRule {
    pub service: String,
    pub method: String,
    pub path: String,
}

impl Kind for ApplicationCredential {
    const LOCATION: Location = Location {
        not_found: "Not Found",
        ..Location::new(
            Service::Identity,
            "application credential",
            "application_credentials",
            ["application_credential", "application_credentials"],
        )
    };

    fn id(&self) -> &Id<Self> {
        &self.id
    }

    fn name(&self) -> Option<&str> {
        Some(&self.name)
    }

    fn origin(&self) -> Origin<'_> {
        Origin { project_id: self.project_id.as_deref(), ..Origin::default() }
    }

    fn steady_labels(&self) -> Vec<String> {
        stamp::split(self.description.as_deref().unwrap_or_default()).1
    }
}

impl ApplicationCredential {
    /// Without the stamp.
    pub fn description(&self) -> String {
        stamp::split(self.description.as_deref().unwrap_or_default()).0
    }
}
