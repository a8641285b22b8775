//! What a configured provider holds, and one operation's view of that.

use std::{
    collections::HashMap,
    ops::Deref,
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio_util::sync::CancellationToken;

use super::{membership::Membership, run::Run};
use crate::{
    Locked,
    deadline::Deadline,
    engine::{Diagnostics, Dynamic, Removal, Signals},
    error::{Error, ErrorKind, Result},
    ledger::{Ledger, Member, Unfinished},
    openstack::{Cloud, Service, Services},
};

pub const READ_TIME: Duration = Duration::from_secs(5 * 60);

pub struct Context {
    home: Region,
    /// They last as long as the process, as the context does.
    other_regions: Mutex<HashMap<String, &'static Region>>,
    signals: Signals,
}

/// Names, and a key pair's id, mean other objects in each region, so each has a run of its own.
struct Region {
    cloud: Cloud,
    run: Run,
    unfinished: Unfinished,
}

#[derive(Clone)]
pub struct Operation<'a> {
    services: Services<'a>,
    pub run: &'a Run,
    /// Set on a delete that the same apply may follow with updates of what used the resource.
    pub removal: Option<Removal>,
    pub membership: Option<Membership>,
    pub unfinished: &'a Unfinished,
    pub(super) signals: &'a Signals,
    other_regions: &'a Mutex<HashMap<String, &'static Region>>,
    warnings: Arc<Mutex<Vec<(String, String)>>>,
}

impl Region {
    fn new(cloud: Cloud) -> Self {
        Self { cloud, run: Run::default(), unfinished: Unfinished::default() }
    }
}

impl Context {
    pub fn new(cloud: Cloud, signals: Signals) -> Self {
        Self { home: Region::new(cloud), other_regions: Mutex::default(), signals }
    }

    /// In the provider's region. `setting` is the entry of `timeouts` that gave the limit.
    pub fn operation(&self, limit: Duration, setting: Option<&'static str>) -> Operation<'_> {
        Operation {
            services: self.home.cloud.services(Deadline::new(limit, setting, self.signals.stop.clone())),
            run: &self.home.run,
            removal: None,
            membership: None,
            unfinished: &self.home.unfinished,
            signals: &self.signals,
            other_regions: &self.other_regions,
            warnings: Arc::default(),
        }
    }

    /// Moves an operation on `service` to the region that a block names. If it cannot go there, its requests fail.
    pub async fn in_region<'a>(&'a self, op: Operation<'a>, service: Service, region: &Dynamic) -> Operation<'a> {
        let name = match region {
            Dynamic::Text(name) => name,
            Dynamic::Unknown => return op.failing(Error::new(ErrorKind::Unconfigured, "`region` is not known yet.")),
            _ => return op,
        };
        let is_other = async {
            let is_other = op.region_of(service).await? != *name;
            if is_other {
                op.session().await?.require_region(name).map_err(|error| error.at("region"))?;
            }
            Ok(is_other)
        };
        match is_other.await {
            Ok(false) => op,
            Ok(true) => {
                let new = || &*Box::leak(Box::new(Region::new(self.home.cloud.in_region(name))));
                let Region { cloud, run, unfinished } =
                    *self.other_regions.locked().entry(name.clone()).or_insert_with(new);
                Operation { services: cloud.services(op.deadline.clone()), run, unfinished, ..op }
            }
            Err(error) => op.failing(error),
        }
    }

    /// A read's operation, in the region that `config` names.
    pub async fn reading(&self, service: Service, config: &Dynamic) -> Operation<'_> {
        self.in_region(self.operation(READ_TIME, None), service, config.get("region")).await
    }
}

impl<'a> Deref for Operation<'a> {
    type Target = Services<'a>;

    fn deref(&self) -> &Services<'a> {
        &self.services
    }
}

impl Operation<'_> {
    fn failing(self, error: Error) -> Self {
        Self { services: self.services.failing(error), ..self }
    }

    pub fn reading_in_bulk(self) -> Self {
        Self { services: self.services.reading_in_bulk(), ..self }
    }

    pub fn outlasting_outages(self) -> Self {
        Self { services: self.services.outlasting_outages(), ..self }
    }

    /// For what must be done even after the time limit, until `end` is cancelled.
    pub(super) fn afterwards(&self, limit: Duration, end: &CancellationToken) -> Self {
        Self { services: self.services.under(Deadline::new(limit, None, end.clone())), ..self.clone() }
    }

    /// With a time limit of its own, for one of many pieces of work.
    pub fn renewed(&self, limit: Duration, setting: &'static str) -> Self {
        let deadline = Deadline::new(limit, Some(setting), self.signals.stop.clone());
        Self { services: self.services.under(deadline), ..self.clone() }
    }

    /// See [`Ledger::begin`].
    pub async fn begin_slow_create(
        &self,
        ledger: &mut Ledger,
        request: &serde_json::Value,
        members: &mut [Member<'_>],
    ) -> Result<()> {
        if let Some(stem) = self.membership.as_ref().and_then(|membership| membership.key_stem) {
            ledger.key = Membership::key(stem);
            return Ok(());
        }
        for left in ledger.begin(self, self.unfinished, request, members).await? {
            self.warn(
                "A killed run may have left a duplicate",
                format!("{left}\n\n`terraform-provider-steady orphans` lists what no state holds."),
            );
        }
        Ok(())
    }

    /// Adds that what was not found may be in the region of the blocks around.
    pub(super) fn suspect_region(&self, error: Error) -> Error {
        let is_missing = error.kind == ErrorKind::NoSuchName || error.status() == Some(404);
        if !is_missing || self.other_regions.locked().is_empty() {
            return error;
        }
        error.note("This configuration spans regions. Check `region` here and on what this refers to: left out, it is the provider's.")
    }

    pub fn warn(&self, summary: impl Into<String>, detail: impl Into<String>) {
        let (mut warnings, warning) = (self.warnings.locked(), (summary.into(), detail.into()));
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub fn report_warnings(&self, diagnostics: &mut Diagnostics) {
        self.warnings.locked().drain(..).for_each(|(summary, detail)| diagnostics.root_warning(summary, detail));
    }
}
