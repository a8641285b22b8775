//! Seeded random faults, of the kinds that real clouds have.

use axum::http::{Method, StatusCode};
use fastrand::Rng;
use serde::Deserialize;

use super::effect::{LateCommit, Span, Status, True};
use super::{Effect, ScriptedReply, When};
use crate::sandbox::cloud::Mishap;
use crate::sandbox::http::Request;
use crate::sandbox::platform::{project_busy, rate_limited};

const LONGEST_MS: u64 = 3000;
/// Long enough to land after the run that sent it has ended.
const LATEST_COMMIT_MS: u64 = 50_000;
const SERVER_ERRORS: [StatusCode; 4] = [
    StatusCode::INTERNAL_SERVER_ERROR,
    StatusCode::BAD_GATEWAY,
    StatusCode::SERVICE_UNAVAILABLE,
    StatusCode::GATEWAY_TIMEOUT,
];

#[derive(Deserialize)]
#[serde(try_from = "Spelling")]
pub struct Chaos {
    random: Rng,
    rate: f64,
    budget: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Spelling {
    seed: u64,
    rate: Option<f64>,
    budget: Option<u64>,
}

impl TryFrom<Spelling> for Chaos {
    type Error = String;

    fn try_from(chaos: Spelling) -> Result<Self, String> {
        let rate = chaos.rate.unwrap_or(0.15);
        if !(0.0..=1.0).contains(&rate) {
            return Err(format!("rate: {rate} is not a probability from 0 to 1"));
        }
        Ok(Self { random: Rng::with_seed(chaos.seed), rate, budget: chaos.budget.unwrap_or(6) })
    }
}

impl Chaos {
    pub fn pick(&mut self, request: &Request) -> Option<Effect> {
        let rate = if request.is_write() { self.rate } else { self.rate / 3.0 };
        if self.budget == 0 || self.random.f64() >= rate {
            return None;
        }
        self.budget -= 1;
        let candidates = self.candidates(request);
        self.random.choice(candidates)
    }

    fn candidates(&mut self, request: &Request) -> Vec<Effect> {
        let mut effects = vec![Effect::Reply(ScriptedReply::canned(rate_limited())), Effect::ExpireTokens(True)];
        for when in [When::Before, When::After] {
            let status = self.random.choice(SERVER_ERRORS);
            effects.extend(status.map(|status| Effect::Reply(ScriptedReply::new(Status(status), when))));
            effects.push(Effect::Drop(when));
        }
        if request.is_write() {
            let ms = self.random.u64(..=LONGEST_MS);
            effects.extend([Effect::Reply(ScriptedReply::canned(project_busy())), Effect::Lag(Span { ms })]);
            let ms = if self.random.bool() { ms } else { self.random.u64(..=LATEST_COMMIT_MS) };
            let statuses = [None, Some(Status(StatusCode::GATEWAY_TIMEOUT))];
            effects.extend(statuses.map(|status| Effect::LateCommit(LateCommit { ms, status })));
        }
        if request.method == Method::POST
            && ["/servers", "/loadbalancers"].iter().any(|path| request.target.ends_with(path))
        {
            effects.push(Effect::Server(Mishap::FailBuild));
        }
        effects
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn faults_met(seed: u64) -> Vec<(usize, &'static str)> {
        let mut chaos = Chaos::deserialize(json!({"seed": seed, "budget": 5})).unwrap();
        let request = Request::example(Method::POST, "/compute/v2.1/servers", "");
        (0..1000).filter_map(|turn| Some((turn, chaos.pick(&request)?.name()))).collect()
    }

    #[test]
    fn a_seed_gives_the_same_faults_until_the_budget_is_spent() {
        assert_eq!(faults_met(1).len(), 5);
        assert_eq!(faults_met(1), faults_met(1));
        assert_ne!(faults_met(1), faults_met(2));
    }
}
