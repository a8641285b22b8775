//! Signing in to Keystone.

use std::sync::Arc;

use reqwest::Method;
use serde::Deserialize;

use super::{
    anonymous::Anonymous,
    catalog::{Catalog, Endpoint, with_segments},
    federation,
    service::Service,
};
use crate::{
    client::{Access, Client, Reply, Request, Token},
    deadline::Deadline,
    error::{Error, ErrorKind, Result},
    settings::{Federation, Settings},
};

pub struct Session {
    pub(super) token: Token,
    pub catalog: Catalog,
    pub project_id: String,
    pub project_name: String,
    pub project_domain: Domain,
    pub user_domain: Domain,
    pub user_id: String,
    pub user_name: String,
    pub roles: Vec<String>,
    pub region: String,
}

impl Session {
    /// What the settings say about single services holds only for the provider's own region.
    pub(super) fn endpoint(
        &self,
        service: Service,
        settings: &Settings,
        other_region: Option<&str>,
    ) -> Result<Endpoint> {
        match other_region {
            // All that Steady keeps in Keystone belongs to the user.
            _ if service == Service::Identity => {
                let versioned = settings.identity_url.clone();
                Ok(Endpoint { base: with_segments(versioned.clone(), ["users", &self.user_id]), versioned })
            }
            Some(region) => self.catalog.listed_endpoint(service, settings, (region, "region"), &self.project_id),
            None => self.catalog.endpoint(service, settings, &self.region, &self.project_id),
        }
    }

    pub fn has_several_regions(&self) -> bool {
        self.catalog.regions().into_iter().filter(|region| !region.is_empty()).count() > 1
    }

    pub fn require_region(&self, name: &str) -> Result<()> {
        self.catalog.require_region(name)
    }

    pub(super) async fn open(
        client: &Client,
        settings: &Settings,
        access: Access,
        deadline: &Deadline,
    ) -> Result<Self> {
        let (sender, credentials) = (Anonymous { client, access, deadline }, &settings.credentials);
        let reply = match credentials.federation() {
            Some(federation) => through_identity_provider(&sender, settings, federation).await,
            None => with_own_secret(&sender, settings).await,
        };
        let who = format!("Steady was signing in with {}.", credentials.describe());
        let reply = reply.map_err(|error| error.note(&who))?;
        let Issued { token: issued } = reply.json().map_err(|error| error.note("Check `auth_url`.").note(&who))?;
        let token = subject_token(&reply).map_err(|error| error.note(&who))?;
        let project = issued.project.ok_or_else(|| {
            Error::invalid("The sign-in is not scoped to a project. Set `project_id` or `project_name`.")
        })?;
        Ok(Session {
            token: Arc::new(token.into()),
            region: issued.catalog.region(settings)?,
            catalog: issued.catalog,
            project_id: project.id,
            project_name: project.name,
            project_domain: project.domain,
            user_domain: issued.user.domain,
            user_id: issued.user.id,
            user_name: issued.user.name,
            roles: issued.roles.into_iter().map(|role| role.name).collect(),
        })
    }
}

/// Signs in with a secret that Keystone itself knows.
async fn with_own_secret(sender: &Anonymous<'_>, settings: &Settings) -> Result<Reply> {
    let credentials = &settings.credentials;
    let blame = |error| suggest(error, &format!("`{}`, the user and the project", credentials.attribute()));
    if let Some(shown) = token_as_it_is(sender, settings).await.map_err(blame)? {
        return Ok(shown);
    }
    let (body, secrets) = (credentials.token_request(), credentials.secrets());
    sender.send(Request { body, secrets, ..to_tokens(Method::POST, settings) }).await.map_err(blame)
}

/// What Keystone shows of a given token, if that needs no trading for another scope.
async fn token_as_it_is(sender: &Anonymous<'_>, settings: &Settings) -> Result<Option<Reply>> {
    let credentials = &settings.credentials;
    let Some(token) = credentials.token() else { return Ok(None) };
    let request = Request {
        headers: ["x-auth-token", "x-subject-token"].map(|name| (name, token.to_owned())).into(),
        secrets: vec![token.into()],
        ..to_tokens(Method::GET, settings)
    };
    match sender.send(request).await {
        // A cloud's policy may forbid the look and allow the trade.
        Err(refusal) if matches!(refusal.status(), Some(401..=405)) => Ok(None),
        reply => Ok(Some(reply?).filter(|reply| reply.json().is_ok_and(|shown| credentials.is_in_scope(&shown)))),
    }
}

async fn through_identity_provider(
    sender: &Anonymous<'_>,
    settings: &Settings,
    federation: &Federation,
) -> Result<Reply> {
    let unscoped = federation::sign_in(sender, &settings.identity_url, federation).await?;
    let token = subject_token(&unscoped)?;
    let Some(body) = settings.credentials.rescope_request(token) else { return Ok(unscoped) };
    let request = Request {
        headers: vec![("x-auth-token", token.to_owned())],
        body: Some(body),
        secrets: vec![token.into()],
        ..to_tokens(Method::POST, settings)
    };
    sender.send(request).await.map_err(|error| suggest(error, "the project, and that this user has a role in it"))
}

fn to_tokens(method: Method, settings: &Settings) -> Request {
    Request::new("identity", method, with_segments(settings.identity_url.clone(), ["auth", "tokens"]))
}

fn subject_token(reply: &Reply) -> Result<&str> {
    reply.header("x-subject-token").ok_or_else(|| reply.malformed("it has no token").note("Check `auth_url`."))
}

/// Adds what to check: the `suspects` if Keystone refused, or the URL if it seems not to be Keystone's.
fn suggest(error: Error, suspects: &str) -> Error {
    match (&error.kind, error.status()) {
        (_, Some(400 | 401 | 403)) => error.note(format!("Check {suspects}.")),
        (ErrorKind::Unreachable | ErrorKind::Malformed, _) | (_, Some(300..=405)) => error.note("Check `auth_url`."),
        _ => error,
    }
}

#[derive(Deserialize)]
struct Issued {
    token: TokenBody,
}

#[derive(Deserialize)]
struct TokenBody {
    user: Identified,
    project: Option<Identified>,
    #[serde(default)]
    catalog: Catalog,
    #[serde(default)]
    roles: Vec<Identified>,
}

#[derive(Deserialize)]
struct Identified {
    id: String,
    #[serde(default)]
    name: String,
    #[serde(default)]
    domain: Domain,
}

#[derive(Default, Deserialize)]
pub struct Domain {
    pub id: Option<String>,
    pub name: Option<String>,
}
