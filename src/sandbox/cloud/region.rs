//! The objects of one region, and the work that is under way in it.

use std::time::Duration;

use jiff::Timestamp;

use super::designate::Designate;
use super::glance;
use super::neutron::Neutron;
use super::nova::Servers;
use super::octavia::Octavia;
use super::refusal::Result;
use super::table::Table;
use crate::sandbox::clock::{Agenda, Moment};

pub static REGIONS: [Site; 2] = [Site { name: "RegionOne", prefix: "" }, Site { name: "RegionTwo", prefix: "/two" }];
pub const ZONE: &str = "nova";

#[derive(PartialEq)]
pub struct Site {
    pub name: &'static str,
    pub prefix: &'static str,
}

type Step = Box<dyn FnOnce(&mut Region) + Send>;

pub struct Region {
    pub site: &'static Site,
    pub now: Timestamp,
    pub neutron: Neutron,
    pub servers: Servers,
    pub key_pairs: Table,
    pub server_groups: Table,
    pub images: Table,
    /// Glance never takes their ids again.
    pub deleted_images: Table,
    pub volumes: Table,
    pub snapshots: Table,
    pub octavia: Octavia,
    pub designate: Designate,
    agenda: Agenda<Step>,
}

impl Region {
    pub fn new(site: &'static Site, now: Timestamp) -> Result<Self> {
        Ok(Self {
            site,
            now,
            neutron: Neutron::seeded(false, now)?,
            servers: Servers::default(),
            key_pairs: Table::default(),
            server_groups: Table::default(),
            images: glance::seeded(now),
            deleted_images: Table::default(),
            volumes: Table::default(),
            snapshots: Table::default(),
            octavia: Octavia::default(),
            designate: Designate::default(),
            agenda: Agenda::new(),
        })
    }

    pub fn after(&mut self, delay: Duration, step: impl FnOnce(&mut Self) + Send + 'static) {
        self.agenda.add(self.now.plus(delay), Box::new(step));
    }

    /// Each step runs at its own time, so the outcome does not depend on when someone looks.
    pub fn settle(&mut self, now: Timestamp) {
        while let Some((at, step)) = self.agenda.next_due(now) {
            (self.now, self.neutron.now) = (at, at);
            step(self);
        }
        (self.now, self.neutron.now) = (now, now);
    }
}
