//! The faults that one phase of a trial meets.

use std::fmt;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::Cloud;

pub const MOST_FAULTS: usize = 3;
const CHAOS_RATE: f64 = 0.3;
/// Less than the 15 seconds that a pending record allows a listing.
const LONGEST_LISTING_LAG_MS: u64 = 10_000;

const CREATES: &str = "/(servers|volumes|floatingips|networks|subnets|routers|ports|security-groups|\
    security-group-rules|os-server-groups|os-keypairs|images|snapshots|application_credentials|zones|recordsets|\
    loadbalancers|listeners|pools|members|healthmonitors|l7policies|rules)$";
const LISTINGS: &str = r"/(detail|[a-z_-]+s)(\?|$)";
const MOSTLY_POLLS: &str = "/(servers|volumes|lbaas)/";
const SHARED_POLL: &str = r"/servers/detail\?changes-since=";

#[derive(Default)]
pub struct Weather {
    rules: Vec<Value>,
    chaos: Option<Value>,
    /// How long the reads may be out.
    pub outage: Duration,
}

impl Weather {
    pub fn calm() -> Self {
        Self::default()
    }

    /// `creates` is whether the phase makes anything.
    pub fn pick(random: &mut Rng, creates: bool) -> Self {
        let mut weather = Self::calm();
        match random.u8(if creates { 0..12 } else { 0..8 }) {
            0..4 => weather.add_chaos(random, MOST_FAULTS),
            4..6 => weather.add_outage(random),
            6 => {
                weather.add_outage(random);
                weather.add_chaos(random, 1);
            }
            // It comes alone, since nothing can replace a listing in the look for a lost create.
            7 => weather.rules.push(failing_reads(random, json!({"path": SHARED_POLL, "times": 0}))),
            8..11 => weather.add_troubled_create(random),
            _ => {
                weather.add_troubled_create(random);
                weather.add_chaos(random, 2);
            }
        }
        weather
    }

    /// For a command with so few requests that the usual faults would mostly miss it.
    pub fn for_few_reads(random: &mut Rng) -> Self {
        Self { chaos: Some(json!({"seed": random.u64(..), "rate": 1.0, "budget": MOST_FAULTS})), ..Self::calm() }
    }

    pub fn start(&self, cloud: &Cloud) {
        cloud.fault(json!(self.rules));
        if let Some(chaos) = &self.chaos {
            cloud.chaos(chaos.clone());
        }
    }

    fn add_chaos(&mut self, random: &mut Rng, budget: usize) {
        self.chaos = Some(json!({"seed": random.u64(..), "rate": CHAOS_RATE, "budget": budget}));
    }

    fn add_outage(&mut self, random: &mut Rng) {
        let (path, most_skipped) = random.choice([("", 20), (LISTINGS, 12), (MOSTLY_POLLS, 3)]).unwrap();
        let (skip, ms) = (random.u64(..=most_skipped), random.u64(1000..=3000));
        self.rules.push(failing_reads(random, json!({"path": path, "skip": skip, "for_ms": ms})));
        self.outage = Duration::from_millis(ms);
    }

    fn add_troubled_create(&mut self, random: &mut Rng) {
        let ms = random.u64(2000..=LONGEST_LISTING_LAG_MS);
        let effects = [
            ("listing_lag", json!({"ms": ms})),
            ("listing_lag", json!({"ms": ms, "status": 503})),
            ("listing_lag", json!({"ms": ms, "status": random.choice([500, 502, 504])})),
            ("listing_lag", json!({"ms": ms, "drop": true})),
            ("drop", json!(random.choice(["before", "after"]))),
        ];
        let (name, effect) = random.choice(effects).unwrap();
        self.rules.push(json!({"method": "POST", "path": CREATES, "skip": random.choice([0, 0, 1, 2]), name: effect}));
    }
}

fn failing_reads(random: &mut Rng, mut rule: Value) -> Value {
    rule["method"] = "GET".into();
    match random.choice([Some(502), Some(503), None]).unwrap() {
        Some(status) => rule["reply"] = json!({ "status": status }),
        None => rule["drop"] = "before".into(),
    }
    rule
}

impl fmt::Display for Weather {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "faults {}", Value::from_iter(self.rules.iter().chain(&self.chaos).cloned()))
    }
}
