//! The application credentials that users make.

use jiff::Timestamp;
use serde_json::{Value, json};
use uuid::Uuid;

use super::directory::{Entity, PROJECTS, USERS};
use crate::sandbox::clock::Moment;
use crate::sandbox::cloud::call::json_body;
use crate::sandbox::cloud::refusal::{Refusal, Result, refuse};
use crate::sandbox::cloud::table::Table;
use crate::sandbox::http::{Reply, Request};
use crate::sandbox::json::Object;

/// Each implies those before it.
pub const ROLES: [&str; 3] = ["reader", "member", "admin"];

#[derive(Default)]
pub struct Credentials(Table);

/// What the request's token allows.
pub struct Holder<'a> {
    pub user: Entity,
    pub project: Entity,
    pub roles: &'a [&'a str],
    pub is_restricted: bool,
}

impl Credentials {
    pub fn all(&self) -> Vec<Value> {
        self.0.all().map(view).collect()
    }

    /// The user, the project and whether it is restricted, if there is a credential of this id.
    pub fn sign_in(&self, proof: &Value, now: Timestamp) -> Option<Result<(Entity, Entity, bool)>> {
        let credential = self.0.get(proof.text("id"))?;
        let user = USERS.into_iter().find(|user| credential["user_id"] == user.id)?;
        let project = PROJECTS.into_iter().find(|project| credential["project_id"] == project.id)?;
        let has_expired = credential.given("expires_at").is_some_and(|time| time <= now.naive().as_str());
        let is_valid = credential["secret"] == proof["secret"] && !has_expired;
        Some(is_valid.then(|| (user, project, !credential.flag("unrestricted"))).ok_or_else(Refusal::unauthorized))
    }

    pub fn handle(
        &mut self,
        request: &Request,
        holder: &Holder,
        user: &str,
        id: &[&str],
        now: Timestamp,
    ) -> Result<Reply> {
        let method = request.method.as_str();
        let found = id.first().and_then(|id| self.0.get(id));
        if user != holder.user.id || found.is_some_and(|found| found["user_id"] != user) {
            refuse!(403, "You are not authorized to perform the requested action.");
        }
        if method != "GET" && holder.is_restricted {
            refuse!(
                403,
                "Using method 'application_credential' is not allowed for managing additional application credentials."
            );
        }
        match (method, id, found) {
            ("GET", [], _) => {
                let is_named = |each: &Value| request.query.get("name").is_none_or(|name| each["name"] == name);
                let rows = self.0.all().filter(|each| each["user_id"] == user && is_named(each)).map(view);
                Ok(Reply::json(
                    200,
                    json!({"application_credentials": rows.collect::<Value>(), "links": {"next": null}}),
                ))
            }
            ("POST", [], _) => self.create(&json_body(request)?["application_credential"], holder, now),
            (_, [id], None) => refuse!(404, "Could not find Application Credential: {id}."),
            ("GET", [_], Some(found)) => Ok(Reply::wrapped(200, "application_credential", view(found))),
            ("DELETE", [id], Some(_)) => {
                self.0.remove(id);
                Ok(Reply::empty(204))
            }
            _ => Err(Refusal::no_such_path()),
        }
    }

    fn create(&mut self, given: &Value, holder: &Holder, now: Timestamp) -> Result<Reply> {
        let Some(name) = given.given("name") else { refuse!(400, "Invalid input for field name.") };
        if self.0.all().any(|other| other["user_id"] == holder.user.id && other.text("name").eq_ignore_ascii_case(name))
        {
            refuse!(
                409,
                "Conflict occurred attempting to store application_credential - Duplicate entry found with name {name}."
            );
        }
        let mut count = if given.list("roles").is_empty() { holder.roles.len() } else { 0 };
        for role in given.list("roles") {
            let Some(rank) = holder.roles.iter().position(|own| own.eq_ignore_ascii_case(role.text("name"))) else {
                refuse!(
                    400,
                    "Invalid application credential: Cannot create an application credential with unassigned role"
                );
            };
            count = count.max(rank + 1);
        }
        let expiry =
            given.given("expires_at").map(|time| format!("{}Z", time.trim_end_matches('Z')).parse::<Timestamp>());
        let Ok(expiry) = expiry.transpose() else { refuse!(400, "Timestamp not in expected format.") };
        if expiry.is_some_and(|expiry| expiry < now) {
            refuse!(400, "The 'expires_at' must not be before now.");
        }
        let random = || Uuid::new_v4().simple().to_string();
        let credential = json!({
            "id": random(), "name": name, "description": given["description"], "user_id": holder.user.id,
            "project_id": holder.project.id, "unrestricted": given.flag("unrestricted"),
            "expires_at": expiry.map(Moment::naive), "access_rules": given.list("access_rules"),
            "roles": holder.roles[..count].iter().map(|role| json!({"id": role, "name": role})).collect::<Value>(),
            "secret": given.given("secret").map_or_else(random, Into::into),
        });
        self.0.put(credential.clone());
        Ok(Reply::wrapped(201, "application_credential", credential))
    }
}

fn view(credential: &Value) -> Value {
    let mut view = credential.clone();
    view.unset("secret");
    view
}
