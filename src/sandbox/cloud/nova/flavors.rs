//! Flavors.

use serde_json::{Value, json};

use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::listing::{Page, Row, links};
use crate::sandbox::cloud::refusal::{Refusal, Result};
use crate::sandbox::http::Reply;
use crate::sandbox::json::Object;

pub struct Flavor {
    pub id: &'static str,
    name: &'static str,
    pub vcpus: u32,
    pub ram: u32,
    pub disk: u32,
    pub ephemeral: u32,
    pub swap: u32,
}

const fn flavor(id: &'static str, name: &'static str, [vcpus, ram, disk]: [u32; 3]) -> Flavor {
    Flavor { id, name, vcpus, ram, disk, ephemeral: 0, swap: 0 }
}

/// `disks` is 1, or 0 for a cloud whose servers all boot from volumes.
const fn flavors(disks: u32) -> [Flavor; 5] {
    [
        flavor("f1a70000-0000-4000-8000-000000000001", "m1.tiny", [1, 512, disks]),
        flavor("f1a70000-0000-4000-8000-000000000002", "m1.small", [1, 2048, 20 * disks]),
        flavor("f1a70000-0000-4000-8000-000000000003", "m1.medium", [2, 4096, 40 * disks]),
        flavor("f1a70000-0000-4000-8000-000000000004", "m1.diskless", [1, 2048, 0]),
        Flavor {
            ephemeral: 20,
            swap: 1024,
            ..flavor("f1a70000-0000-4000-8000-000000000005", "m1.scratch", [2, 8192, 40 * disks])
        },
    ]
}

fn all(call: &Call) -> &'static [Flavor] {
    static FLAVORS: [[Flavor; 5]; 2] = [flavors(1), flavors(0)];
    &FLAVORS[usize::from(call.settings().diskless_flavors)]
}

fn find(call: &Call, id: &str) -> Result<&'static Flavor> {
    let found = all(call).iter().find(|flavor| flavor.id.eq_ignore_ascii_case(id));
    found.ok_or_else(|| Refusal::new(404, format!("Flavor {id} could not be found.")))
}

pub fn named_in(call: &Call, request: &Value) -> Result<&'static Flavor> {
    find(call, request.text("flavorRef")).map_err(Refusal::into_bad_request)
}

pub fn handle(call: &Call, path: &[&str]) -> Result<Reply> {
    let least = |filter| call.query().get(filter).and_then(|least| least.parse().ok()).unwrap_or(0);
    let wanted = |flavor: &Flavor| flavor.ram >= least("minRam") && flavor.disk >= least("minDisk");
    match path {
        [] => Ok(Page::of(call, all(call), wanted, |flavor| flavor.brief(call))?.reply(call, "flavors")),
        ["detail"] => Ok(Page::of(call, all(call), wanted, |flavor| flavor.detail(call))?.reply(call, "flavors")),
        [id] => Ok(Reply::wrapped(200, "flavor", find(call, id)?.detail(call))),
        [id, "os-extra_specs"] => Ok(Reply::wrapped(200, "extra_specs", find(call, id)?.extra_specs())),
        _ => Err(Refusal::no_such_path()),
    }
}

impl Row for Flavor {
    fn marker(&self) -> &str {
        self.id
    }
}

impl Flavor {
    /// As a server shows it from 2.47: with no id.
    pub fn embedded(&self) -> Value {
        json!({
            "original_name": self.name, "vcpus": self.vcpus, "ram": self.ram, "disk": self.disk,
            "ephemeral": self.ephemeral, "swap": self.swap, "extra_specs": self.extra_specs(),
        })
    }

    fn extra_specs(&self) -> Value {
        if self.name == "m1.medium" { json!({"hw_rng:allowed": "True"}) } else { json!({}) }
    }

    fn brief(&self, call: &Call) -> Value {
        let links = links(&call.root, "v2.1", &format!("flavors/{}", self.id));
        let mut view = json!({"id": self.id, "name": self.name, "links": links});
        if call.version >= 55 {
            view.set("description", Value::Null);
        }
        view
    }

    fn detail(&self, call: &Call) -> Value {
        let mut view = self.brief(call);
        view.merge(json!({
            "vcpus": self.vcpus, "ram": self.ram, "disk": self.disk, "rxtx_factor": 1.0,
            "swap": if call.version >= 75 || self.swap > 0 { json!(self.swap) } else { json!("") },
            "OS-FLV-EXT-DATA:ephemeral": self.ephemeral, "OS-FLV-DISABLED:disabled": false, "os-flavor-access:is_public": true,
        }));
        if call.version >= 61 {
            view.set("extra_specs", self.extra_specs());
        }
        view
    }
}
