//! What is deployed, in each provider's own words.

use std::{fmt, str::FromStr};

use serde_json::{Value, json};

use crate::workspace::Side;

pub const FLAVOR: &str = "m1.tiny";
pub const IMAGE: &str = "cirros";
pub const NETWORK: &str = "private";
pub const PUBLIC_NETWORK: &str = "public";

#[derive(Clone, Copy, PartialEq)]
pub enum Fleet {
    /// So many servers, each with a public address.
    Servers(usize),
    Cluster,
}

impl Fleet {
    pub fn servers(self) -> usize {
        if let Self::Servers(count) = self { count } else { 3 }
    }

    pub fn configuration(self, side: Side) -> &'static str {
        match (self, side) {
            (Self::Servers(_), Side::Steady) => include_str!("configurations/servers.steady.tf"),
            (Self::Servers(_), Side::Peer) => include_str!("configurations/servers.peer.tf"),
            (Self::Cluster, Side::Steady) => include_str!("configurations/cluster.steady.tf"),
            (Self::Cluster, Side::Peer) => include_str!("configurations/cluster.peer.tf"),
            (_, Side::Null) => include_str!("configurations/servers.null.tf"),
        }
    }

    /// From 2 to 30 s, the same for each provider.
    pub fn draw_build_times(self, seed: u64) -> Vec<f64> {
        let mut random = fastrand::Rng::with_seed(seed);
        (0..self.servers()).map(|_| f64::from(random.u32(200..=3000)) / 100.0).collect()
    }

    /// Without build times, the cloud takes its own. `revision` is what an update changes.
    pub fn locals(self, side: Side, build_times: Option<&[f64]>, revision: usize) -> Value {
        let metadata = (0..self.servers()).map(|index| match build_times {
            Some(times) => json!({ "revision": revision.to_string(), "build_seconds": times[index].to_string() }),
            None => json!({ "revision": revision.to_string() }),
        });
        json!({ "prefix": side.prefix(), "servers": self.servers(), "metadata": metadata.collect::<Vec<_>>() })
    }
}

impl FromStr for Fleet {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        Ok(if text == "cluster" { Self::Cluster } else { Self::Servers(text.parse::<std::num::NonZeroUsize>()?.get()) })
    }
}

impl fmt::Display for Fleet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Servers(count) => write!(formatter, "{count}"),
            Self::Cluster => write!(formatter, "cluster"),
        }
    }
}
