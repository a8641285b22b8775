//! What is chosen when a sandbox starts.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

const ANY_LOOPBACK_PORT: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 0);
const BUILD_SECONDS: f64 = 2.0;

#[derive(Clone, Debug, clap::Args)]
pub struct Options {
    /// The loopback address to listen on; port 0 takes a free port
    #[arg(long, value_name = "ADDRESS", default_value_t = ANY_LOOPBACK_PORT)]
    pub listen: SocketAddr,

    /// How long a server builds; deletes and other actions take a quarter of it
    #[arg(long, value_name = "N", default_value_t = BUILD_SECONDS)]
    pub build_seconds: f64,

    /// Milliseconds to add to every request
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub latency_ms: u64,

    /// Milliseconds to add to a listing for each of its rows
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub row_ms: u32,

    /// Requests a second to publish and enforce
    #[arg(long, value_name = "N")]
    pub rate_limit: Option<u32>,

    /// How writes are treated
    #[arg(long, value_enum, default_value_t)]
    pub platform: Platform,

    /// A JSON list of fault rules to start with
    #[arg(long, value_name = "FILE")]
    pub faults: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Platform {
    /// Ignores idempotency keys, as OpenStack does
    Stock,
    /// Remembers answers under their idempotency keys, and queues each project's writes
    #[default]
    Keyed,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            listen: ANY_LOOPBACK_PORT,
            build_seconds: BUILD_SECONDS,
            latency_ms: 0,
            row_ms: 0,
            rate_limit: None,
            platform: Platform::default(),
            faults: None,
        }
    }
}
