//! What a member may read of the operator's choices: providers, flavors, zones and quotas.

use serde_json::{Value, json};

use super::{KINDS, authorize};
use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::listing::passes;
use crate::sandbox::cloud::refusal::{Refusal, Result, refuse};
use crate::sandbox::cloud::region::ZONE;
use crate::sandbox::http::Reply;
use crate::sandbox::json::Object;

pub const PROVIDER: &str = "balancer";
pub const FLAVORS: [(&str, &str); 2] =
    [("f1a70000-0000-4000-8000-000000000001", "single"), ("f1a70000-0000-4000-8000-000000000002", "redundant")];
const PROFILE: &str = "f1a70000-0000-4000-8000-000000000000";

pub fn handle(call: &Call, path: &[&str]) -> Result<Reply> {
    let flavors = FLAVORS.map(
        |(id, name)| json!({"id": id, "name": name, "description": "", "enabled": true, "flavor_profile_id": PROFILE}),
    );
    let listing = |key: &str, rows: &[Value]| {
        let rows: Vec<_> = rows.iter().filter(|row| passes(call.query(), row, &["id", "name"])).collect();
        Reply::json(200, json!({key: rows, format!("{key}_links"): []}))
    };
    match (call.method(), path) {
        ("GET", ["providers"]) => {
            Ok(Reply::wrapped(200, "providers", [json!({"name": PROVIDER, "description": "It carries no traffic"})]))
        }
        ("GET", ["flavors"]) => Ok(listing("flavors", &flavors)),
        ("GET", ["flavors", id]) => match flavors.into_iter().find(|flavor| flavor.text("id").eq_ignore_ascii_case(id))
        {
            Some(flavor) => Ok(Reply::wrapped(200, "flavor", flavor)),
            None => refuse!(404, "Flavor {id} not found."),
        },
        ("GET", ["availabilityzones"]) => {
            let zone =
                json!({"name": ZONE, "description": "", "enabled": true, "availability_zone_profile_id": PROFILE});
            Ok(listing("availability_zones", &[zone]))
        }
        ("GET", ["quotas", project]) => {
            authorize(call.caller(), project)?;
            let limit = |name| call.settings().load_balancer_quotas.get(name).map_or(json!(-1), |limit| json!(limit));
            let mut quota: Value = KINDS.iter().map(|kind| (kind.quota, limit(kind.quota))).collect();
            quota.merge(json!({
                "load_balancer": limit("loadbalancer"), "health_monitor": limit("healthmonitor"),
                "project_id": project, "tenant_id": project,
            }));
            Ok(Reply::wrapped(200, "quota", quota))
        }
        _ => Err(Refusal::no_such_path()),
    }
}
