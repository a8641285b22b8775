//! Nova's key pairs. They belong to a user, not to a project, and a name is their only id.

use jiff::Timestamp;
use serde::Deserialize;

use crate::openstack::{
    kind::{Id, Kind, Location, Origin, Query, utc},
    service::Service,
    stamp,
};

#[derive(Clone, Deserialize)]
#[serde(from = "Row")]
pub struct KeyPair {
    name: Id<Self>,
    /// The comment of its first key ends in the stamp.
    public_key: String,
    pub fingerprint: String,
    created_at: Option<Timestamp>,
}

/// A listing wraps each row once more.
#[derive(Deserialize)]
#[serde(untagged)]
enum Row {
    Listed {
        keypair: KeyPair,
    },
    Shown {
        name: Id<KeyPair>,
        public_key: String,
        fingerprint: String,
        #[serde(default, deserialize_with = "utc")]
        created_at: Option<Timestamp>,
    },
}

impl From<Row> for KeyPair {
    fn from(row: Row) -> Self {
        match row {
            Row::Listed { keypair } => keypair,
            Row::Shown { name, public_key, fingerprint, created_at } => {
                Self { name, public_key, fingerprint, created_at }
            }
        }
    }
}

impl Kind for KeyPair {
    const LOCATION: Location = Location::new(Service::Compute, "key pair", "os-keypairs", ["keypair", "keypairs"]);

    fn id_in_reply(body: &serde_json::Value) -> Option<&str> {
        body["keypair"]["name"].as_str()
    }

    fn id(&self) -> &Id<Self> {
        &self.name
    }

    fn name(&self) -> Option<&str> {
        Some(&self.name)
    }

    fn origin(&self) -> Origin<'_> {
        Origin { created_at: self.created_at, ..Origin::default() }
    }

    fn steady_labels(&self) -> Vec<String> {
        stamp::split(self.public_key.trim().lines().next().unwrap_or_default()).1
    }

    fn name_filter(_: &str) -> Query {
        Query::new()
    }
}

impl KeyPair {
    /// Without the stamp.
    pub fn public_key(&self) -> String {
        Vec::from_iter(self.public_key.split('\n').map(|line| stamp::split(line).0)).join("\n")
    }
}
