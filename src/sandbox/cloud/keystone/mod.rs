//! Keystone v3: tokens, the catalog, federation and application credentials.

mod credentials;
mod directory;
mod identity_provider;

use std::collections::HashMap;

use jiff::Timestamp;
use serde_json::{Value, json};
use uuid::Uuid;

use self::credentials::{Credentials, Holder, ROLES};
use self::directory::{ADMIN, CREDENTIAL, CREDENTIAL_SECRET, DEMO, Entity, IDENTITY_PROVIDER, MEMBER, PROTOCOL, USERS};
pub use self::directory::{CLOUDS_YAML_HEADER, MEMBER_NAME, OPERATOR, PASSWORD, PROJECTS, clouds_yaml};
use self::identity_provider::IdentityProvider;
use super::call::json_body;
use super::refusal::{Refusal, Result, refuse};
use super::service::Service;
use crate::sandbox::clock::Moment;
use crate::sandbox::http::{Reply, Request};
use crate::sandbox::json::Object;
use crate::sandbox::settings::Settings;

/// The ids behind a token.
#[derive(Clone, Copy)]
pub struct Caller {
    pub user: &'static str,
    pub project: &'static str,
    pub admin: bool,
}

impl Caller {
    pub fn admin_of(project: &'static str) -> Self {
        Self { user: ADMIN.id, project, admin: true }
    }

    pub fn may_touch(self, project: &str) -> bool {
        self.admin || self.project == project
    }
}

#[derive(Default)]
pub struct Keystone {
    tokens: HashMap<String, Token>,
    pub credentials: Credentials,
    pub identity_provider: IdentityProvider,
}

struct Token {
    method: String,
    user: Entity,
    project: Option<Entity>,
    /// Whether it comes from an application credential that may not manage others.
    is_restricted: bool,
    issued: Timestamp,
    expires: Timestamp,
}

impl Keystone {
    pub fn caller(&self, request: &Request, now: Timestamp) -> Option<Caller> {
        let token = self.valid(request.header("x-auth-token")?, now)?;
        Some(Caller { user: token.user.id, project: token.project?.id, admin: token.user == ADMIN })
    }

    pub fn handle(
        &mut self,
        request: &Request,
        path: &[&str],
        url: &str,
        settings: &Settings,
        now: Timestamp,
    ) -> Result<Reply> {
        let header = |name| request.header(name).unwrap_or_default();
        let describe = |status, id: &str, token: &Token| {
            Reply::wrapped(status, "token", token.view(url, settings)).with("x-subject-token", id)
        };
        let issued = match (request.method.as_str(), path) {
            ("POST", ["auth", "tokens"]) => Some(self.sign_in(&json_body(request)?["auth"], settings, now)?),
            ("GET" | "POST", ["OS-FEDERATION", "identity_providers", provider, "protocols", protocol, "auth"]) => {
                if (*provider, *protocol) != (IDENTITY_PROVIDER, PROTOCOL) {
                    refuse!(404, "Could not find federated protocol {protocol} for Identity Provider: {provider}.");
                }
                Some(self.sign_in_federated(header("authorization"), settings, now)?)
            }
            _ => None,
        };
        if let Some(token) = issued {
            let id = format!("gAAAAA{}", Uuid::new_v4().simple());
            let reply = describe(201, &id, &token);
            self.tokens.insert(id, token);
            return Ok(reply);
        }
        let own = self.valid(header("x-auth-token"), now).ok_or_else(Refusal::unauthorized)?;
        if let (["users", user, "application_credentials", id @ ..], Some(project)) = (path, own.project) {
            let holder = Holder { user: own.user, project, roles: own.roles(), is_restricted: own.is_restricted };
            return self.credentials.handle(request, &holder, user, id, now);
        }
        let subject_id = header("x-subject-token");
        match (request.method.as_str(), path, self.valid(subject_id, now)) {
            ("GET", ["auth", "catalog"], _) => {
                Ok(Reply::wrapped(200, "catalog", own.view(url, settings)["catalog"].clone()))
            }
            (_, ["auth", "tokens"], None) => refuse!(404, "Could not recognize Fernet token"),
            ("GET" | "HEAD", ["auth", "tokens"], Some(subject)) => Ok(describe(200, subject_id, subject)),
            ("DELETE", ["auth", "tokens"], Some(_)) => {
                self.tokens.remove(subject_id);
                Ok(Reply::empty(204))
            }
            _ => Err(Refusal::no_such_path()),
        }
    }

    /// The identity provider's own tokens stay valid.
    pub fn expire_tokens(&mut self) {
        self.tokens.clear();
    }

    fn sign_in_federated(&self, authorization: &str, settings: &Settings, now: Timestamp) -> Result<Token> {
        let user = authorization.strip_prefix("Bearer ").and_then(|token| self.identity_provider.user_of(token, now));
        Ok(Token {
            method: PROTOCOL.into(),
            user: user.ok_or_else(Refusal::unauthorized)?,
            project: None,
            is_restricted: false,
            issued: now,
            expires: now.plus(settings.token_seconds.0),
        })
    }

    fn valid(&self, id: &str, now: Timestamp) -> Option<&Token> {
        self.tokens.get(id).filter(|token| now < token.expires)
    }

    fn sign_in(&self, auth: &Value, settings: &Settings, now: Timestamp) -> Result<Token> {
        let Some(method) = auth["identity"].strings("methods").next() else {
            refuse!(400, "Invalid input for field identity: 'methods' is a required property");
        };
        let proof = &auth["identity"][method];
        let mut expires = now.plus(settings.token_seconds.0);
        let mut project = scope(&auth["scope"])?;
        let mut is_restricted = method == "application_credential";
        let user = match method {
            "password" => {
                let named = &proof["user"];
                check_domain(named, "user")?;
                if !named["password"].is_string() {
                    refuse!(400, "Invalid input for field identity/password/user/password: it is not of type 'string'");
                }
                USERS.into_iter().find(|user| {
                    let (name, password) = user.sign_in(settings);
                    user.is(name, named) && named["password"] == password
                })
            }
            "application_credential"
                if project.is_none()
                    && let Some(made) = self.credentials.sign_in(proof, now) =>
            {
                let (user, own_project, restricted) = made?;
                (project, is_restricted) = (Some(own_project), restricted);
                Some(user)
            }
            "application_credential" => {
                if project.replace(DEMO).is_some() {
                    refuse!(
                        401,
                        "Error authenticating with application credential: Application credentials cannot request a \
                         scope."
                    );
                }
                let by_name = proof["name"] == CREDENTIAL.name && MEMBER.is(&settings.username, &proof["user"]);
                if !proof.given("id").map_or(by_name, |id| id == CREDENTIAL.id) {
                    refuse!(404, "Could not find Application Credential: {}.", proof.text("id"));
                }
                Some(MEMBER).filter(|_| proof["secret"] == CREDENTIAL_SECRET)
            }
            "token" => {
                let Some(parent) = self.valid(proof.text("id"), now) else {
                    refuse!(404, "Could not recognize Fernet token")
                };
                if parent.method == "application_credential" {
                    refuse!(403, "You are not authorized to perform the requested action.");
                }
                // Trading a token in never gains time.
                expires = parent.expires;
                Some(parent.user)
            }
            _ => refuse!(401, "Attempted to authenticate with an unsupported method."),
        };
        Ok(Token {
            method: method.into(),
            user: user.ok_or_else(Refusal::unauthorized)?,
            project,
            is_restricted,
            issued: now,
            expires,
        })
    }
}

fn scope(scope: &Value) -> Result<Option<Entity>> {
    if !scope.is_object() {
        return Ok(None);
    }
    let named = &scope["project"];
    check_domain(named, "project")?;
    PROJECTS.into_iter().find(|project| project.is(project.name, named)).map(Some).ok_or_else(Refusal::unauthorized)
}

fn check_domain(named: &Value, what: &str) -> Result<()> {
    if named.given("id").is_none() && named.given("name").is_some() && !named["domain"].is_object() {
        refuse!(400, "Expecting to find domain in {what}.");
    }
    Ok(())
}

impl Token {
    fn roles(&self) -> &'static [&'static str] {
        &ROLES[..if self.user == ADMIN { 3 } else { 2 }]
    }

    fn view(&self, url: &str, settings: &Settings) -> Value {
        let mut token = json!({
            "methods": [self.method], "user": self.user.view(self.user.sign_in(settings).0), "audit_ids": ["sandbox"],
            "issued_at": self.issued.naive() + "Z", "expires_at": self.expires.naive() + "Z",
        });
        if let Some(project) = self.project {
            token.merge(json!({
                "project": project.view(project.name), "is_domain": false,
                "roles": self.roles().iter().map(|role| json!({"id": role, "name": role})).collect::<Value>(),
                "catalog": Service::catalog(url, project.id, settings),
            }));
        }
        token
    }
}
