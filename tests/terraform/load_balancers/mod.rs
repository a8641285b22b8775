//! Load balancers and what is in them, judged by what Octavia holds.

mod api;
mod bad_input;
mod changes;
pub mod in_place;
mod killed;
mod lock;
mod lost_replies;
mod members;
mod neighbours;

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Cloud, Kind, Output, Proxy, Service, Workspace, eventually, list, text};

const BALANCER: &str = "steady_load_balancer.it";
const LISTENER: &str = "steady_lb_listener.it";
const POOL: &str = "steady_lb_pool.it";
const MEMBER: &str = "steady_lb_member.it";
const MONITOR: &str = "steady_lb_monitor.it";
const POLICY: &str = "steady_lb_policy.it";
const RULE: &str = "steady_lb_rule.it";

/// Each resource after those that it needs, with the least that it takes.
const PARTS: [(&str, &str); 7] = [
    (BALANCER, r#"name = "${local.prefix}-it"; network_id = data.steady_network.it.id"#),
    (LISTENER, r#"load_balancer_id = steady_load_balancer.it.id; protocol = "HTTP"; port = 80"#),
    (POOL, r#"listener_id = steady_lb_listener.it.id; protocol = "HTTP""#),
    (MEMBER, r#"pool_id = steady_lb_pool.it.id; address = "192.0.2.10"; port = 80"#),
    (MONITOR, r#"pool_id = steady_lb_pool.it.id; type = "HTTP""#),
    (POLICY, r#"listener_id = steady_lb_listener.it.id; action = "REJECT""#),
    (RULE, r#"policy_id = steady_lb_policy.it.id; type = "PATH"; compare_type = "STARTS_WITH"; value = "/admin""#),
];

/// A resource whose arguments are parted by `; `.
fn block(address: &str, arguments: &str) -> String {
    let (kind, label) = address.split_once('.').unwrap();
    format!("resource {kind:?} {label:?} {{\n{}\n}}\n", arguments.replace("; ", "\n"))
}

/// The parts up to and including `last`, and more arguments for some of them.
fn up_to(last: &str, more: &[(&str, &str)]) -> String {
    let count = PARTS.iter().position(|(address, _)| *address == last).unwrap() + 1;
    let blocks = PARTS[..count].iter().map(|(address, arguments)| {
        let added = more.iter().filter(|(owner, _)| owner == address).map(|(_, added)| format!("; {added}"));
        block(address, &format!("{arguments}{}", String::from_iter(added)))
    });
    String::from_iter(blocks) + "data \"steady_network\" \"it\" { name = local.network }\n"
}

fn everything() -> String {
    up_to(RULE, &[])
}

/// The object's own id, without the parent's that a nested one has in front.
fn own_id(terraform: &Workspace, address: &str) -> String {
    terraform.id(address).rsplit('/').next().unwrap().to_owned()
}

/// Where Octavia has a resource of the state.
pub fn path_of(resource: &str, state: &Value) -> String {
    let id = text(&state["id"]);
    let id = id.rsplit('/').next().unwrap();
    match resource.split('.').next().unwrap() {
        "steady_load_balancer" => format!("/loadbalancers/{id}"),
        "steady_lb_listener" => format!("/listeners/{id}"),
        "steady_lb_pool" => format!("/pools/{id}"),
        "steady_lb_member" => format!("/pools/{}/members/{id}", text(&state["pool_id"])),
        "steady_lb_monitor" => format!("/healthmonitors/{id}"),
        "steady_lb_policy" => format!("/l7policies/{id}"),
        "steady_lb_rule" => format!("/l7policies/{}/rules/{id}", text(&state["policy_id"])),
        other => panic!("{other} is not Octavia's"),
    }
}

fn path(terraform: &Workspace, address: &str) -> String {
    path_of(address, &terraform.attributes(address))
}

fn errors(output: &Output) -> BTreeSet<String> {
    output.diagnostics("error").iter().map(|error| text(&error["address"])).collect()
}

impl Cloud {
    /// The object or the list in Octavia's reply.
    #[track_caller]
    pub fn octavia(&self, path: &str) -> Value {
        let reply = self.api.get(Service::LoadBalancer, path);
        reply.as_object().unwrap().iter().find(|(key, _)| !key.ends_with("_links")).unwrap().1.clone()
    }

    /// Writes behind Terraform's back, and waits until the test's load balancers are unlocked. Gives a new object's id.
    #[track_caller]
    pub fn change_octavia(&self, method: Method, path: &str, body: Value) -> String {
        let (status, reply) = self.api.call(method, Service::LoadBalancer, path, Some(body).filter(Value::is_object));
        assert!(status < 300, "{path} gave {status}: {reply}");
        let is_at_rest = |row: &Value| !text(&row["provisioning_status"]).starts_with("PENDING");
        eventually("the lock is free", || self.made(Kind::LoadBalancer).iter().all(is_at_rest));
        let object = reply.as_object().and_then(|reply| reply.values().next());
        object.map(|object| text(&object["id"])).unwrap_or_default()
    }

    /// The ids of the test's load balancers and of all that is in them.
    fn balancers_and_parts(&self) -> BTreeSet<String> {
        let ids = |rows: &Value| Vec::from_iter(list(rows).iter().map(|row| text(&row["id"])));
        let mut all = BTreeSet::new();
        for balancer in self.made(Kind::LoadBalancer) {
            all.insert(text(&balancer["id"]));
            for pool in ids(&balancer["pools"]).into_iter().map(|id| self.octavia(&format!("/pools/{id}"))) {
                all.extend(ids(&pool["members"]).into_iter().chain([text(&pool["id"])]));
                all.extend(pool["healthmonitor_id"].as_str().map(String::from));
            }
            for listener in ids(&balancer["listeners"]) {
                for policy in list(&self.octavia(&format!("/l7policies?listener_id={listener}"))) {
                    all.extend(ids(&policy["rules"]).into_iter().chain([text(&policy["id"])]));
                }
                all.insert(listener);
            }
        }
        all
    }

    /// Octavia holds what the state holds and no more, and nothing is in doubt.
    #[track_caller]
    fn assert_balancers_match(&self, terraform: &Workspace) {
        let is_octavias = |address: &String| address.starts_with("steady_lb_") || address.starts_with("steady_load_");
        let addresses = Vec::from_iter(terraform.instances().into_keys().filter(is_octavias));
        assert_eq!(self.balancers_and_parts(), addresses.iter().map(|address| own_id(terraform, address)).collect());
        assert_eq!(self.balancers_and_parts().len(), addresses.len(), "two resources hold one object");
        assert!(addresses.iter().all(|address| !terraform.is_tainted(address)));
    }

    /// Ends a change to the load balancer in `ERROR`.
    fn break_balancer(&self, terraform: &Workspace) {
        self.on("PUT /loadbalancers/", json!({ "server": "fail_action" }));
        self.change_octavia(Method::PUT, &path(terraform, BALANCER), json!({ "loadbalancer": {} }));
    }

    /// Adds a listener as Kubernetes would.
    fn add_foreign_listener(&self, terraform: &Workspace, port: u16) -> String {
        let listener = json!({ "loadbalancer_id": terraform.id(BALANCER), "name": "kube", "protocol": "TCP", "protocol_port": port });
        self.change_octavia(Method::POST, "/listeners", json!({ "listener": listener }))
    }

    /// Gives its path.
    fn add_foreign_member(&self, terraform: &Workspace, address: &str) -> String {
        let members = path(terraform, POOL) + "/members";
        let member = json!({
            "name": "kube", "address": address, "protocol_port": 80, "weight": 7, "backup": true, "monitor_port": 81,
        });
        format!("{members}/{}", self.change_octavia(Method::POST, &members, json!({ "member": member })))
    }
}

/// The `endpoint_overrides` for a proxy in front of Octavia.
fn through(proxy: &Proxy) -> Value {
    json!({ "load-balancer": proxy.url().trim_end_matches("/lbaas") })
}

fn try_destroy(terraform: &Workspace) -> Output {
    terraform.run(&["destroy", "-auto-approve", "-json"])
}
