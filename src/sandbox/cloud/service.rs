//! Where each service lives, and which versions it speaks.

use serde_json::{Value, json};

use super::Caller;
use super::refusal::{Result, refuse};
use super::region::{REGIONS, Site};
use crate::sandbox::http::{Reply, Request};
use crate::sandbox::json::Object;
use crate::sandbox::settings::{Catalog, Settings};

const NEWEST_CINDER: u32 = 71;

#[derive(Clone, Copy, PartialEq)]
pub enum Service {
    Identity,
    Compute,
    Network,
    Image,
    Volume,
    LoadBalancer,
    Dns,
}

pub struct Route<'a> {
    pub site: &'static Site,
    pub service: Service,
    pub rest: Vec<&'a str>,
}

impl<'a> Route<'a> {
    pub fn of(request: &'a Request) -> Option<Self> {
        let mut path = request.path.iter().map(String::as_str).peekable();
        let [home, other] = &REGIONS;
        let site = path.next_if(|first| other.prefix.strip_prefix('/') == Some(first)).map_or(home, |_| other);
        let name = path.next()?;
        let service = Service::ALL.into_iter().find(|service| service.name() == name)?;
        Some(Self { site, service, rest: path.collect() })
    }
}

impl Service {
    pub const ALL: [Self; 7] =
        [Self::Identity, Self::Compute, Self::Network, Self::Image, Self::Volume, Self::LoadBalancer, Self::Dns];

    /// Its path, its type and name in the catalog, and the path of its one version.
    fn names(self) -> [&'static str; 4] {
        match self {
            Self::Identity => ["identity", "identity", "keystone", "v3"],
            Self::Compute => ["compute", "compute", "nova", "v2.1"],
            Self::Network => ["network", "network", "neutron", "v2.0"],
            Self::Image => ["image", "image", "glance", "v2"],
            Self::Volume => ["volume", "volumev3", "cinderv3", "v3"],
            Self::LoadBalancer => ["load-balancer", "load-balancer", "octavia", "v2"],
            Self::Dns => ["dns", "dns", "designate", "v2"],
        }
    }

    fn name(self) -> &'static str {
        self.names()[0]
    }

    pub fn version(self) -> &'static str {
        self.names()[3]
    }

    pub fn speaks(self, version: &str) -> bool {
        version == self.version() || (self, version) == (Self::LoadBalancer, "v2.0")
    }

    pub fn root(self, url: &str, site: &Site) -> String {
        let prefix = if self == Self::Identity { "" } else { site.prefix };
        format!("{url}{prefix}/{}", self.name())
    }

    pub fn catalog(url: &str, project: &str, settings: &Settings) -> Value {
        let is_off = |service: &Self| settings.services_off.iter().any(|kind| kind == service.names()[1]);
        let listed = Self::ALL.into_iter().filter(|service| !is_off(service));
        listed.map(|service| service.catalog_entry(url, project, settings.catalog)).collect()
    }

    fn catalog_entry(self, url: &str, project: &str, style: Catalog) -> Value {
        let [_, kind, name, version] = self.names();
        let tail = match (self, style) {
            (Self::Identity, _) => format!("/{version}"),
            (_, Catalog::Unversioned)
            | (Self::Network | Self::Image | Self::LoadBalancer | Self::Dns, Catalog::Versioned) => String::new(),
            (Self::Volume, _) | (Self::Compute, Catalog::Full) => format!("/{version}/{project}"),
            _ => format!("/{version}"),
        };
        let endpoint = |site: &Site, interface| {
            json!({
                "id": format!("{name}-{}-{interface}", site.name), "interface": interface,
                "region": site.name, "region_id": site.name, "url": self.root(url, site) + &tail,
            })
        };
        let endpoints: Value =
            REGIONS.iter().flat_map(|site| [endpoint(site, "public"), endpoint(site, "internal")]).collect();
        json!({"id": name, "type": kind, "name": name, "endpoints": endpoints})
    }

    /// The document at the service's root.
    pub fn versions(self, root: &str, settings: &Settings) -> Reply {
        let versions = json!([self.describe(root, settings)]);
        match self {
            Self::Identity => Reply::wrapped(300, "versions", json!({"values": versions})),
            Self::Compute | Self::Network | Self::LoadBalancer | Self::Dns => Reply::wrapped(200, "versions", versions),
            Self::Image | Self::Volume => Reply::wrapped(300, "versions", versions),
        }
    }

    pub fn describe(self, root: &str, settings: &Settings) -> Value {
        let (id, status) = match self {
            Self::Identity => ("v3.14", "stable"),
            Self::Compute | Self::Network => (self.version(), "CURRENT"),
            Self::Image => ("v2.7", "CURRENT"),
            Self::Volume => ("v3.0", "CURRENT"),
            Self::LoadBalancer => ("v2.30", "CURRENT"),
            Self::Dns => ("v2.4", "CURRENT"),
        };
        let links = json!([{"rel": "self", "href": format!("{root}/{}/", self.version())}]);
        let mut version = json!({"id": id, "status": status, "links": links});
        if let Some((major, oldest, newest)) = self.microversions(settings) {
            version.merge(json!({"min_version": format!("{major}.{oldest}"), "version": format!("{major}.{newest}")}));
        }
        version
    }

    /// Nova and Cinder take their paths with or without the project's id in front.
    pub fn without_project<'a>(self, path: &'a [&'a str], caller: Caller) -> Result<&'a [&'a str]> {
        let is_project = |id: &str| id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        match (self, path) {
            (Self::Compute | Self::Volume, [project, rest @ ..]) if *project == caller.project => Ok(rest),
            (Self::Compute | Self::Volume, [project, ..]) if is_project(project) => {
                refuse!(400, "Malformed request URL: project '{project}' is not the token's")
            }
            _ => Ok(path),
        }
    }

    /// The major version, and the oldest and newest minor.
    fn microversions(self, settings: &Settings) -> Option<(u32, u32, u32)> {
        match self {
            Self::Compute => Some((2, 1, settings.nova_max_version.0)),
            Self::Volume => Some((3, 0, NEWEST_CINDER)),
            _ => None,
        }
    }

    pub fn microversion(self, request: &Request, settings: &Settings) -> Result<u32> {
        let Some((major, oldest, newest)) = self.microversions(settings) else { return Ok(0) };
        let named = request.header("openstack-api-version").unwrap_or_default().split(',');
        let asked = named.filter_map(|entry| entry.trim().strip_prefix(self.name())).map(str::trim).next();
        let legacy = request.header("x-openstack-nova-api-version").filter(|_| self == Self::Compute);
        let asked = match asked.or(legacy) {
            None => return Ok(oldest),
            Some("latest") => return Ok(newest),
            Some(asked) => asked,
        };
        match asked.split_once('.').map(|(major, minor)| (major.parse::<u32>(), minor.parse())) {
            Some((Ok(asked), Ok(minor))) if asked == major && (oldest..=newest).contains(&minor) => Ok(minor),
            Some((Ok(_), Ok(_))) => refuse!(
                406,
                "Version {asked} is not supported by the API. Minimum is {major}.{oldest} and maximum is \
                 {major}.{newest}."
            ),
            _ => refuse!(400, "API Version String {asked} is of invalid format. Must be of format MajorNum.MinorNum."),
        }
    }

    pub fn name_microversion(self, reply: Reply, minor: u32) -> Reply {
        match self {
            Self::Compute => reply
                .with("openstack-api-version", &format!("compute 2.{minor}"))
                .with("x-openstack-nova-api-version", &format!("2.{minor}")),
            Self::Volume => reply.with("openstack-api-version", &format!("volume 3.{minor}")),
            _ => reply,
        }
    }
}
