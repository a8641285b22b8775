//! How a command reaches the cloud.

use crate::{
    engine::Signals,
    lifecycle::Context,
    openstack::{Cloud, Options},
    settings::{self, Arguments},
};

/// `cloud` is an entry of clouds.yaml. Makes no request.
pub fn connect(cloud: Option<String>) -> anyhow::Result<Context> {
    let settings = settings::resolve(&Arguments { cloud, ..Arguments::default() })?;
    let options = Options { requests_per_second: None, owner: None };
    Ok(Context::new(Cloud::new(Some(settings), options), Signals::default()))
}
