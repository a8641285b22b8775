//! Server groups. There is always a host that satisfies the policy.

use serde_json::{Value, json};

use super::schema;
use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::new_id;
use crate::sandbox::cloud::refusal::{Refusal, Result, refuse};
use crate::sandbox::cloud::region::Region;
use crate::sandbox::http::Reply;
use crate::sandbox::json::Object;

const POLICIES: [(&str, u32); 4] =
    [("affinity", 1), ("anti-affinity", 1), ("soft-affinity", 15), ("soft-anti-affinity", 15)];

pub fn handle(region: &mut Region, call: &Call, path: &[&str]) -> Result<Reply> {
    let id = match (call.method(), path) {
        ("GET", []) => {
            let own = region.server_groups.with("project_id", call.caller().project);
            return Ok(Reply::wrapped(
                200,
                "server_groups",
                own.map(|group| view(region, group, call.version)).collect::<Value>(),
            ));
        }
        ("POST", []) => create(region, call)?,
        ("GET" | "DELETE", [id]) => id.to_string(),
        _ => return Err(Refusal::no_such_path()),
    };
    let Some(group) = region.server_groups.get(&id).filter(|group| call.caller().may_touch(group.text("project_id")))
    else {
        refuse!(404, "Instance group {id} could not be found.");
    };
    if call.method() != "DELETE" {
        return Ok(Reply::wrapped(200, "server_group", view(region, group, call.version)));
    }
    region.server_groups.remove(&id);
    Ok(Reply::empty(204))
}

fn create(region: &mut Region, call: &Call) -> Result<String> {
    let request = call.body("server_group")?;
    let (fields, policy): (&[_], _) = match call.version {
        64.. => (&[("name", 1), ("policy", 1), ("rules", 1)], &request["policy"]),
        _ => (&[("name", 1), ("policies", 1)], &request["policies"][0]),
    };
    schema::check_fields(call, "server_group", &request, fields)?;
    if !POLICIES.iter().any(|(name, since)| policy == name && call.version >= *since) {
        return Err(schema::invalid("policy", &format!("{policy} is not one of the policies of this microversion")));
    }
    let per_host = request["rules"].number("max_server_per_host");
    if per_host.is_some() && policy != "anti-affinity" {
        refuse!(400, "Only anti-affinity policy supports rules.");
    }
    let id = new_id();
    region.server_groups.put(json!({
        "id": id, "name": schema::name(&request)?, "policy": policy, "policies": [policy], "metadata": {},
        "rules": Value::from_iter(per_host.map(|most| ("max_server_per_host", most))),
        "project_id": call.caller().project, "user_id": call.caller().user,
    }));
    Ok(id)
}

pub fn view(region: &Region, group: &Value, version: u32) -> Value {
    let members = region
        .servers
        .newest_first()
        .filter(|server| server.group.as_deref() == group.given("id") && !server.is_deleted());
    let mut view = group.clone();
    view.set("members", members.map(|server| server.id.as_str()).collect::<Value>());
    view.keep(|field| match field {
        "policy" | "rules" => version >= 64,
        "policies" | "metadata" => version < 64,
        "project_id" | "user_id" => version >= 13,
        _ => true,
    });
    view
}
