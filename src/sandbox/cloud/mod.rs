//! OpenStack's services, as one synchronous state machine.

mod call;
mod cinder;
mod designate;
mod glance;
mod inventory;
mod keystone;
mod listing;
mod neutron;
mod nova;
mod octavia;
mod refusal;
mod region;
mod service;
mod table;

use std::collections::HashSet;
use std::sync::Arc;

use jiff::Timestamp;

use self::call::{Actor, Call};
use self::keystone::Keystone;
pub use self::keystone::{CLOUDS_YAML_HEADER, Caller, MEMBER_NAME, PASSWORD, clouds_yaml};
use self::neutron::Neutron;
pub use self::nova::Mishap;
pub use self::refusal::Refusal;
use self::refusal::{Result, refuse};
use self::region::{REGIONS, Region};
use self::service::{Route, Service};
use super::http::{Reply, Request};
use super::settings::Settings;

pub struct Cloud {
    pub settings: Arc<Settings>,
    url: String,
    now: Timestamp,
    keystone: Keystone,
    regions: Vec<Region>,
    /// The ids of what the sandbox started with.
    seeded: HashSet<String>,
}

impl Cloud {
    pub fn new(url: &str, settings: Arc<Settings>, now: Timestamp) -> Result<Self> {
        let regions = REGIONS.iter().map(|site| Region::new(site, now)).collect::<Result<_>>()?;
        let mut cloud =
            Self { settings, url: url.into(), now, keystone: Keystone::default(), regions, seeded: HashSet::new() };
        cloud.seeded = cloud.ids();
        Ok(cloud)
    }

    /// Another public network means other networks altogether, so Neutron starts anew.
    pub fn change_settings(&mut self, settings: Arc<Settings>) -> Result<()> {
        if settings.shared_public_network != self.settings.shared_public_network {
            if !self.ids().is_subset(&self.seeded) {
                refuse!(400, "shared_public_network: it can change only while nothing has been made");
            }
            for region in &mut self.regions {
                region.neutron = Neutron::seeded(settings.shared_public_network, self.now)?;
            }
            self.seeded = self.ids();
        }
        self.settings = settings;
        Ok(())
    }

    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// Moves on to `now`, finishing every build and action that is due.
    pub fn settle(&mut self, now: Timestamp) {
        self.now = now;
        self.regions.iter_mut().for_each(|region| region.settle(now));
    }

    /// Whom the request's token speaks for, if it is valid and has a project.
    pub fn caller(&self, request: &Request) -> Option<Caller> {
        self.keystone.caller(request, self.now)
    }

    pub fn expire_tokens(&mut self) {
        self.keystone.expire_tokens();
    }

    pub fn handle(&mut self, request: &Request, caller: Option<Caller>, mishap: Option<Mishap>) -> Reply {
        self.dispatch(request, caller, mishap).unwrap_or_else(|refusal| refusal.reply_to(request))
    }

    fn dispatch(&mut self, request: &Request, caller: Option<Caller>, mishap: Option<Mishap>) -> Result<Reply> {
        if let Some(reply) = self.keystone.identity_provider.handle(request, &self.url, &self.settings, self.now) {
            return Ok(reply);
        }
        let route = Route::of(request).ok_or_else(Refusal::no_such_path)?;
        let Route { service, site, .. } = route;
        let root = service.root(&self.url, site);
        let path = match route.rest.as_slice() {
            [] => return Ok(service.versions(&root, &self.settings)),
            [version, ..] if !service.speaks(version) => return Err(Refusal::no_such_path()),
            [_] if matches!(service, Service::Identity | Service::Compute) => {
                return Ok(Reply::wrapped(200, "version", service.describe(&root, &self.settings)));
            }
            [_, path @ ..] => path,
        };
        if service == Service::Identity {
            return self.keystone.handle(request, path, &self.url, &self.settings, self.now);
        }

        let caller = caller.ok_or_else(Refusal::unauthorized)?;
        if service == Service::Volume && path.is_empty() {
            return Ok(Reply::wrapped(200, "versions", [service.describe(&root, &self.settings)]));
        }
        let path = service.without_project(path, caller)?;
        if !caller.admin && self.settings.forbidden_to_members.iter().any(|privilege| privilege.covers(path)) {
            refuse!(403, PolicyNotAuthorized, "Policy doesn't allow this to be performed.");
        }
        let version = service.microversion(request, &self.settings)?;
        let actor = Actor { caller, settings: self.settings.clone() };
        let call = Call { request, actor, url: &self.url, root, version, mishap };
        let region = self.regions.iter_mut().find(|region| region.site == site).ok_or_else(Refusal::no_such_path)?;
        let answer = match service {
            Service::Compute => nova::handle(region, &call, path),
            Service::Network => region.neutron.handle(&call, path),
            Service::Image => glance::handle(region, &call, path),
            Service::Volume => cinder::handle(region, &call, path),
            Service::LoadBalancer => octavia::handle(region, &call, path),
            Service::Dns => designate::handle(region, &call, path),
            Service::Identity => Err(Refusal::no_such_path()),
        };
        Ok(service.name_microversion(answer.unwrap_or_else(|refusal| refusal.reply_to(request)), version))
    }
}

fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}
