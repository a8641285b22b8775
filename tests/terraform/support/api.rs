//! Raw OpenStack calls, for changes and checks behind Terraform's back.
//!
//! The sandbox treats them like any other request: they meet its faults and show in its log.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use reqwest::Method;
use reqwest::blocking::{Client, ClientBuilder};
use serde_json::{Value, json};
use steady::settings::{Arguments, resolve};

use super::{list, text};

/// A busy cloud can take minutes, and a clean-up that gives up leaves objects behind.
const SLOWEST_REPLY: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, Debug)]
pub enum Service {
    Compute,
    Network,
    Image,
    Volume,
    Dns,
    /// Its paths start after `/v2/lbaas`, as in `/loadbalancers`.
    LoadBalancer,
    /// Its paths start after the user, as in `/application_credentials`.
    Identity,
}

pub struct Api {
    client: Client,
    identity_url: String,
    token_request: Value,
    region: Option<String>,
    interface: String,
    overrides: BTreeMap<String, url::Url>,
    session: Mutex<Option<Session>>,
}

#[derive(Clone)]
struct Session {
    token: String,
    body: Value,
}

impl Api {
    /// Signs in to a sandbox with a password.
    pub fn sandbox(url: &str, user: &str, project: &str, region: &str) -> Self {
        let domain = json!({ "name": "Default" });
        let user = json!({ "name": user, "domain": domain, "password": "sandbox" });
        Self {
            client: local_client(),
            identity_url: format!("{url}/identity/v3"),
            token_request: json!({ "auth": {
                "identity": { "methods": ["password"], "password": { "user": user } },
                "scope": { "project": { "name": project, "domain": domain } },
            } }),
            region: Some(region.to_owned()),
            interface: "public".to_owned(),
            overrides: BTreeMap::new(),
            session: Mutex::default(),
        }
    }

    /// Signs in with an entry of the user's `clouds.yaml`.
    pub fn entry(name: &str) -> Self {
        let settings = resolve(&Arguments { cloud: Some(name.to_owned()), ..Default::default() }).unwrap();
        Self {
            client: ClientBuilder::from(settings.tls.client_builder().unwrap()).timeout(SLOWEST_REPLY).build().unwrap(),
            identity_url: settings.identity_url.into(),
            token_request: settings.credentials.token_request().expect("the tests' own client has no single sign-on"),
            region: settings.region,
            interface: settings.interface,
            overrides: settings.endpoint_overrides,
            session: Mutex::default(),
        }
    }

    pub fn in_region(self, region: &str) -> Self {
        Self { region: Some(region.to_owned()), overrides: BTreeMap::new(), ..self }
    }

    /// `path` starts after the version, as in `/servers/detail` or `/floatingips`.
    #[track_caller]
    pub fn get(&self, service: Service, path: &str) -> Value {
        self.succeed(Method::GET, service, path, None)
    }

    #[track_caller]
    pub fn post(&self, service: Service, path: &str, body: Value) -> Value {
        self.succeed(Method::POST, service, path, Some(body))
    }

    #[track_caller]
    pub fn put(&self, service: Service, path: &str, body: Value) -> Value {
        self.succeed(Method::PUT, service, path, Some(body))
    }

    #[track_caller]
    pub fn delete(&self, service: Service, path: &str) {
        self.succeed(Method::DELETE, service, path, None);
    }

    /// Any call, with its status and body. Nova is asked at microversion 2.52, and Cinder at 3.42.
    pub fn call(&self, method: Method, service: Service, path: &str, body: Option<Value>) -> (u16, Value) {
        let send = || {
            let session = self.session();
            let mut request = self.client.request(method.clone(), self.endpoint(&session, service) + path);
            request = request.header("X-Auth-Token", session.token).header("X-OpenStack-Nova-API-Version", "2.52");
            if matches!(service, Service::Volume) {
                request = request.header("OpenStack-API-Version", "volume 3.42");
            }
            if let Some(body) = &body {
                request = request.json(body);
            }
            request.send().unwrap()
        };
        let mut response = send();
        if response.status() == 401 {
            *self.session.lock().unwrap() = None;
            response = send();
        }
        (response.status().as_u16(), response.json().unwrap_or_default())
    }

    /// Gives an image its data.
    #[track_caller]
    pub fn upload(&self, image: &str, data: Vec<u8>) {
        let (client, url) = self.route(Service::Image);
        let request = client.put(format!("{url}/images/{image}/file")).header("X-Auth-Token", self.token());
        request
            .header("Content-Type", "application/octet-stream")
            .body(data)
            .send()
            .unwrap()
            .error_for_status()
            .unwrap();
    }

    /// A client that can reach the service, and the service's URL.
    pub(super) fn route(&self, service: Service) -> (Client, String) {
        (self.client.clone(), self.endpoint(&self.session(), service))
    }

    pub fn token(&self) -> String {
        self.session().token
    }

    pub fn project_id(&self) -> String {
        text(&self.session().body["project"]["id"])
    }

    pub fn user_id(&self) -> String {
        text(&self.session().body["user"]["id"])
    }

    #[track_caller]
    fn succeed(&self, method: Method, service: Service, path: &str, body: Option<Value>) -> Value {
        let (status, reply) = self.call(method.clone(), service, path, body);
        assert!(status < 300, "{method} {path} gave {status}: {reply}");
        reply
    }

    fn session(&self) -> Session {
        let cached = self.session.lock().unwrap().clone();
        cached.unwrap_or_else(|| {
            let request = self.client.post(format!("{}/auth/tokens", self.identity_url)).json(&self.token_request);
            let response = request.send().unwrap().error_for_status().unwrap();
            let token = response.headers()["X-Subject-Token"].to_str().unwrap().to_owned();
            let session = Session { token, body: response.json::<Value>().unwrap()["token"].take() };
            self.session.lock().unwrap().insert(session).clone()
        })
    }

    fn endpoint(&self, session: &Session, service: Service) -> String {
        let (types, version): (&[&str], _) = match service {
            Service::Compute => (&["compute"], "/v2.1".to_owned()),
            Service::Network => (&["network"], "/v2.0".to_owned()),
            Service::Image => (&["image"], "/v2".to_owned()),
            Service::Volume => (&["block-storage", "volumev3"], format!("/v3/{}", self.project_id())),
            Service::LoadBalancer => (&["load-balancer"], "/v2".to_owned()),
            Service::Dns => (&["dns"], "/v2".to_owned()),
            Service::Identity => return format!("{}/users/{}", self.identity_url, self.user_id()),
        };
        let url = self.overrides.get(types[0]).map(ToString::to_string).unwrap_or_else(|| {
            let services = list(&session.body["catalog"]).into_iter();
            let endpoint = services
                .filter(|service| types.iter().any(|name| service["type"] == *name))
                .flat_map(|service| list(&service["endpoints"]))
                .filter(|endpoint| endpoint["interface"] == self.interface)
                .find(|endpoint| self.region.as_ref().is_none_or(|region| endpoint["region_id"] == *region));
            text(&endpoint.unwrap_or_else(|| panic!("the catalog has no {service:?}"))["url"])
        });
        let url = url.trim_end_matches('/');
        let has_version = url.split('/').skip(3).any(|part| part.starts_with("v2") || part.starts_with("v3"));
        let url = if has_version { url.to_owned() } else { format!("{url}{version}") };
        if matches!(service, Service::LoadBalancer) { url + "/lbaas" } else { url }
    }
}

/// A client for plain HTTP on loopback, which need not load the system's certificates.
pub(super) fn local_client() -> Client {
    Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}
