//! The same servers and addresses by bare API calls, to find a real cloud's own time.

// The tests' client has more than the benchmark needs.
#[allow(dead_code)]
#[path = "../../tests/terraform/support/api.rs"]
mod api;

use std::{sync::Mutex, thread, time::Duration};

use api::Service::{Compute, Image, Network};
pub use api::{Api, Service};
use reqwest::Method;
use serde_json::{Value, json};

use crate::fleet::{FLAVOR, IMAGE, NETWORK, PUBLIC_NETWORK};

const POLL_GAP: Duration = Duration::from_millis(500);

fn text(value: &Value) -> String {
    value.as_str().expect("expected text").to_owned()
}

fn list(value: &Value) -> Vec<Value> {
    value.as_array().expect("expected a list").clone()
}

pub struct Bare {
    api: Api,
    server: Value,
    public_network: String,
}

/// The ids of a server and its address.
pub struct Pair(String, String);

impl Bare {
    pub fn new(api: Api) -> Self {
        let id_of = |service, kind, name| id_of(&api, service, kind, name);
        let server = json!({ "server": {
            "name": "bench-bare",
            "flavorRef": id_of(Compute, "flavors", FLAVOR),
            "imageRef": id_of(Image, "images", IMAGE),
            "networks": [{ "uuid": id_of(Network, "networks", NETWORK) }],
        } });
        Self { public_network: id_of(Network, "networks", PUBLIC_NETWORK), server, api }
    }

    pub fn create(&self, count: usize, at_once: usize) -> Vec<Pair> {
        side_by_side(vec![(); count], at_once, |()| {
            let server = text(&self.api.post(Compute, "/servers", self.server.clone())["server"]["id"]);
            while self.api.get(Compute, &format!("/servers/{server}"))["server"]["status"] == "BUILD" {
                thread::sleep(POLL_GAP);
            }
            let port = self.api.get(Network, &format!("/ports?device_id={server}"))["ports"][0]["id"].take();
            let address =
                json!({ "floatingip": { "floating_network_id": self.public_network, "port_id": text(&port) } });
            Pair(server, text(&self.api.post(Network, "/floatingips", address)["floatingip"]["id"]))
        })
    }

    pub fn delete(&self, pairs: Vec<Pair>, at_once: usize) {
        side_by_side(pairs, at_once, |Pair(server, address)| {
            self.api.delete(Compute, &format!("/servers/{server}"));
            self.api.delete(Network, &format!("/floatingips/{address}"));
            while self.api.call(Method::GET, Compute, &format!("/servers/{server}"), None).0 == 200 {
                thread::sleep(POLL_GAP);
            }
        });
    }
}

/// Ports, and as many addresses that lead nowhere. Terraform would take longer to make them than the timed work does.
pub struct LooseAddresses {
    api: Api,
    at_once: usize,
    /// Each has a `port_id`, an `address_id` and an `ip`.
    pub all: Vec<Value>,
}

impl LooseAddresses {
    pub fn create(api: Api, count: usize, at_once: usize) -> Self {
        let [private, public] = [NETWORK, PUBLIC_NETWORK].map(|name| id_of(&api, Network, "networks", name));
        let all = side_by_side(vec![(); count], at_once, |()| {
            let port = api.post(Network, "/ports", json!({ "port": { "network_id": private, "name": "bench-bare" } }));
            let fields = json!({ "floating_network_id": public, "description": "bench-bare" });
            let address = api.post(Network, "/floatingips", json!({ "floatingip": fields }))["floatingip"].take();
            json!({ "port_id": port["port"]["id"], "address_id": address["id"], "ip": address["floating_ip_address"] })
        });
        Self { api, at_once, all }
    }
}

impl Drop for LooseAddresses {
    fn drop(&mut self) {
        side_by_side(std::mem::take(&mut self.all), self.at_once, |each| {
            self.api.delete(Network, &format!("/floatingips/{}", text(&each["address_id"])));
            self.api.delete(Network, &format!("/ports/{}", text(&each["port_id"])));
        });
    }
}

fn id_of(api: &Api, service: Service, kind: &str, name: &str) -> String {
    let rows = list(&api.get(service, &format!("/{kind}"))[kind]);
    text(&rows.iter().find(|row| row["name"] == name).unwrap_or_else(|| panic!("no {name}"))["id"])
}

fn side_by_side<T: Send, R: Send>(jobs: Vec<T>, at_once: usize, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let jobs = Mutex::new(jobs);
    let worker = || std::iter::from_fn(|| jobs.lock().unwrap().pop()).map(&work).collect::<Vec<_>>();
    thread::scope(|scope| {
        let workers: Vec<_> = (0..at_once).map(|_| scope.spawn(worker)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    })
}
