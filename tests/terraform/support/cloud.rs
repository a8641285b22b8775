//! The cloud under test: a sandbox of the test's own, or a real one that others use too.

use std::env;

use steady::sandbox::{Options, Platform, Sandbox};
use tokio::runtime::{Builder, Runtime};
use uuid::Uuid;

use super::{Api, Cli, Workspace};

pub struct Cloud {
    pub api: Api,
    /// Starts the name of all that the test makes, and is `local.prefix` in a workspace. On a real cloud, whatever
    /// holds it is deleted when the test ends, and nothing else.
    pub prefix: String,
    /// The name of its entry in `clouds.yaml`.
    pub entry: String,
    /// These are locals of a workspace too. `STEADY_TEST_FLAVOR` and the like name a real cloud's own.
    pub flavor: String,
    pub bigger_flavor: String,
    pub image: String,
    pub network: String,
    pub public_network: String,
    embedded: Option<(Sandbox, Runtime)>,
}

impl Cloud {
    /// A sandbox that honours idempotency keys, and builds a server in a fifth of a second.
    pub fn sandbox() -> Self {
        Self::sandbox_with(|_| {})
    }

    /// A sandbox that ignores idempotency keys, as OpenStack does.
    pub fn stock() -> Self {
        Self::sandbox_with(|options| options.platform = Platform::Stock)
    }

    pub fn sandbox_with(change: impl FnOnce(&mut Options)) -> Self {
        let mut options = Options { build_seconds: 0.2, ..Options::default() };
        change(&mut options);
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let sandbox = runtime.block_on(Sandbox::start(options)).unwrap();
        let api = Api::sandbox(sandbox.url(), "demo", "demo", "RegionOne");
        Self::new(api, "sandbox".to_owned(), Some((sandbox, runtime)))
    }

    /// The real cloud that `STEADY_TEST_CLOUD` names, or else a stock sandbox. For tests in `any_cloud` modules.
    pub fn any() -> Self {
        match env::var("STEADY_TEST_CLOUD") {
            Ok(entry) if !entry.is_empty() => Self::new(Api::entry(&entry), entry, None),
            _ => Self::stock(),
        }
    }

    /// Another region of a real cloud, with the same prefix, so that it is cleaned up too.
    pub fn real_region(&self, region: &str) -> Self {
        let mut other = Self::new(Api::entry(&self.entry).in_region(region), self.entry.clone(), None);
        other.prefix.clone_from(&self.prefix);
        other
    }

    fn new(api: Api, entry: String, embedded: Option<(Sandbox, Runtime)>) -> Self {
        let is_real = embedded.is_none();
        let named = |what: &str, default: &str| {
            env::var(format!("STEADY_TEST_{what}")).ok().filter(|_| is_real).unwrap_or(default.to_owned())
        };
        Self {
            api,
            prefix: format!("steady-test-{:08x}", Uuid::new_v4().as_fields().0),
            entry,
            flavor: named("FLAVOR", "m1.tiny"),
            bigger_flavor: named("BIGGER_FLAVOR", "m1.small"),
            image: named("IMAGE", "cirros"),
            network: named("NETWORK", "private"),
            public_network: named("PUBLIC_NETWORK", "public"),
            embedded,
        }
    }

    pub fn terraform(&self) -> Workspace<'_> {
        Workspace::new(self, Cli::Terraform)
    }

    pub fn tofu(&self) -> Workspace<'_> {
        Workspace::new(self, Cli::Tofu)
    }

    /// What `"${local.prefix}-web"` is in a workspace.
    pub fn name(&self, suffix: &str) -> String {
        format!("{}-{suffix}", self.prefix)
    }

    pub fn is_real(&self) -> bool {
        self.embedded.is_none()
    }

    /// The sandbox's address, such as `http://127.0.0.1:4000`.
    pub fn url(&self) -> &str {
        self.running_sandbox().url()
    }

    pub fn clouds_yaml(&self) -> String {
        self.running_sandbox().clouds_yaml()
    }

    fn running_sandbox(&self) -> &Sandbox {
        &self.embedded.as_ref().expect("this needs a sandbox, not a real cloud").0
    }
}
