//! What a test has made in the cloud, and its removal from a real one.

use std::thread::{panicking, sleep};
use std::time::{Duration, Instant};

use reqwest::Method;
use serde_json::{Value, json};

use super::{Cloud, Service, list, text};

/// In an order in which they can be deleted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Image,
    Snapshot,
    LoadBalancer,
    Address,
    Server,
    Volume,
    Router,
    Port,
    Subnet,
    Network,
    SecurityGroup,
    ServerGroup,
    KeyPair,
    Credential,
    Zone,
}

impl Kind {
    /// Those that Steady makes.
    const ALL: [Self; 15] = [
        Self::Image,
        Self::Snapshot,
        Self::LoadBalancer,
        Self::Address,
        Self::Server,
        Self::Volume,
        Self::Router,
        Self::Port,
        Self::Subnet,
        Self::Network,
        Self::SecurityGroup,
        Self::ServerGroup,
        Self::KeyPair,
        Self::Credential,
        Self::Zone,
    ];

    fn delete_path(self, id: &str) -> String {
        format!("{}/{id}{}", self.place().1, if self == Self::LoadBalancer { "?cascade=true" } else { "" })
    }

    /// Its service, its path, and the key of its list in a reply and in the inventory.
    fn place(self) -> (Service, &'static str, &'static str) {
        match self {
            Self::LoadBalancer => (Service::LoadBalancer, "/loadbalancers", "loadbalancers"),
            Self::Address => (Service::Network, "/floatingips", "floatingips"),
            Self::Server => (Service::Compute, "/servers", "servers"),
            Self::Volume => (Service::Volume, "/volumes", "volumes"),
            Self::Router => (Service::Network, "/routers", "routers"),
            Self::Port => (Service::Network, "/ports", "ports"),
            Self::Subnet => (Service::Network, "/subnets", "subnets"),
            Self::Network => (Service::Network, "/networks", "networks"),
            Self::SecurityGroup => (Service::Network, "/security-groups", "security_groups"),
            Self::ServerGroup => (Service::Compute, "/os-server-groups", "server_groups"),
            Self::KeyPair => (Service::Compute, "/os-keypairs", "keypairs"),
            Self::Credential => (Service::Identity, "/application_credentials", "application_credentials"),
            Self::Zone => (Service::Dns, "/zones", "zones"),
            Self::Image => (Service::Image, "/images", "images"),
            Self::Snapshot => (Service::Volume, "/snapshots", "snapshots"),
        }
    }
}

impl Cloud {
    /// The live objects that this test made. In a sandbox those are all that it did not start with. On a real cloud
    /// they hold the prefix in their name, description or tags, as Steady's `owner` label does.
    pub fn made(&self, kind: Kind) -> Vec<Value> {
        let (service, path, key) = kind.place();
        if !self.is_real() {
            return list(&self.inventory()[key]).into_iter().filter(|row| row["sandbox"]["seeded"] != true).collect();
        }
        let detail = if matches!(kind, Kind::Server | Kind::Volume) { "/detail" } else { "" };
        let listing = |tail: &str| list(&self.api.get(service, &format!("{path}{tail}"))[key]);
        let rows = match kind {
            Kind::Image => [listing("?limit=1000"), listing("?limit=1000&os_hidden=true")].concat(),
            Kind::Zone => listing("?limit=max"),
            _ => listing(detail),
        };
        let is_ours = |row: &Value| {
            ["name", "description", "tags", "metadata"].iter().any(|key| row[key].to_string().contains(&self.prefix))
        };
        // Nova lists a deleted server for a moment.
        let live = rows.into_iter().filter(|row| row["status"] != "DELETED");
        live.map(|row| row.get("keypair").cloned().unwrap_or(row)).filter(is_ours).collect()
    }

    #[track_caller]
    pub fn assert_nothing_is_left(&self) {
        for kind in Kind::ALL {
            assert_eq!(self.made(kind), Vec::<Value>::new(), "{kind:?} is left");
        }
    }

    /// The object as the API shows it, or `None` once it is gone. Nova shows a deleted server for a moment.
    #[track_caller]
    pub fn find(&self, kind: Kind, id: &str) -> Option<Value> {
        let (service, path, key) = kind.place();
        match self.api.call(Method::GET, service, &format!("{path}/{id}"), None) {
            (200, bare) if matches!(kind, Kind::Image | Kind::Zone) => Some(bare),
            (200, mut reply) => Some(reply[key.trim_end_matches('s')].take()).filter(|row| row["status"] != "DELETED"),
            (404, _) => None,
            (status, reply) => panic!("reading {kind:?} {id} gave {status}: {reply}"),
        }
    }

    /// Deletes an object behind Terraform's back, and waits until it is gone.
    #[track_caller]
    pub fn remove(&self, kind: Kind, id: &str) {
        self.api.delete(kind.place().0, &kind.delete_path(id));
        super::eventually("the object is gone", || self.find(kind, id).is_none());
    }

    /// Asks once to delete each object that the test made, and returns their names.
    fn sweep(&self) -> Vec<String> {
        let mut left = Vec::new();
        for kind in Kind::ALL {
            for row in self.made(kind) {
                let id = text(&row[if kind == Kind::KeyPair { "name" } else { "id" }]);
                if kind == Kind::Router {
                    self.unplug_router(&id);
                }
                self.api.call(Method::DELETE, kind.place().0, &kind.delete_path(&id), None);
                left.push(format!("{kind:?} {id}"));
            }
        }
        left
    }

    fn unplug_router(&self, id: &str) {
        let call = |path: String, body| self.api.call(Method::PUT, Service::Network, &path, Some(body));
        call(format!("/routers/{id}"), json!({ "router": { "routes": [] } }));
        for port in list(&self.api.get(Service::Network, &format!("/ports?device_id={id}"))["ports"]) {
            call(format!("/routers/{id}/remove_router_interface"), json!({ "port_id": port["id"] }));
        }
    }
}

impl Drop for Cloud {
    fn drop(&mut self) {
        if !self.is_real() {
            return;
        }
        let deadline = Instant::now() + Duration::from_secs(300);
        // On a thread of its own, since a second panic in a failing test would abort the other tests' clean-up.
        let swept = std::thread::scope(|scope| {
            let sweeping = scope.spawn(|| {
                while let left @ [_, ..] = &self.sweep()[..] {
                    assert!(Instant::now() < deadline, "could not delete {left:?}");
                    sleep(Duration::from_secs(2));
                }
            });
            sweeping.join()
        });
        assert!(swept.is_ok() || panicking(), "objects named {} may be left in the cloud", self.prefix);
    }
}
