//! `steady_fleet`, judged by what the cloud holds.

mod balanced;
mod changes;
mod faults;
mod imports;
mod kills;
mod mistakes;
mod rolls;
mod volumes;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{scope, sleep};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Cloud, Kind, Service, Workspace, eventually, list, text};

const FLEET: &str = "steady_fleet.web";
const PUBLIC: &str = "public_address = true";
const SERVER_CREATES: &str = "POST .*/servers$";

/// `more` has `; ` between its lines. The flavor, image and name are the usual ones unless it sets them.
fn fleet(size: usize, more: &str) -> String {
    let usual = [("name", "\"${local.prefix}-web\""), ("flavor", "local.flavor"), ("image", "local.image")];
    let mut lines = Vec::from_iter(more.split("; ").map(str::to_owned));
    for (name, value) in usual {
        if !lines.iter().any(|line| line.starts_with(&format!("{name} ="))) {
            lines.push(format!("{name} = {value}"));
        }
    }
    let lines = lines.join("\n");
    format!(
        "resource \"steady_fleet\" \"web\" {{\nsize = {size}\nnetworks = [{{ network = local.network }}]\n{lines}\n}}\n"
    )
}

/// One attribute of every member, from the state.
fn each(terraform: &Workspace, attribute: &str) -> Vec<String> {
    list(&terraform.attributes(FLEET)["members"]).iter().map(|member| text(&member[attribute])).collect()
}

fn ids(cloud: &Cloud, kind: Kind) -> BTreeSet<String> {
    cloud.made(kind).iter().map(|object| text(&object["id"])).collect()
}

fn server(cloud: &Cloud, id: &str) -> Value {
    cloud.find(Kind::Server, id).unwrap_or_else(|| panic!("server {id} is gone"))
}

/// The cloud has the members and no other server, each running under its name and with its address.
#[track_caller]
fn assert_whole(cloud: &Cloud, terraform: &Workspace, size: usize) {
    let members = list(&terraform.attributes(FLEET)["members"]);
    assert_eq!((members.len(), ids(cloud, Kind::Server)), (size, each(terraform, "id").into_iter().collect()));
    let addresses = cloud.made(Kind::Address);
    assert_eq!(addresses.len(), members.iter().filter(|member| member["public_ip"].is_string()).count());
    for (index, member) in members.iter().enumerate() {
        let (server, name) = (server(cloud, &text(&member["id"])), text(&terraform.attributes(FLEET)["name"]));
        assert_eq!([&server["name"], &server["status"]], [&json!(format!("{name}-{index}")), &json!("ACTIVE")]);
        assert!(!server["tags"].to_string().contains("unfinished"), "{server}");
        for address in addresses.iter().filter(|address| address["floating_ip_address"] == member["public_ip"]) {
            assert_eq!(address["fixed_ip_address"], member["private_ip"]);
        }
    }
}

/// For each member, which of its values the plan does not know.
#[track_caller]
fn unknown_in_plan(terraform: &Workspace) -> Vec<String> {
    terraform.run(&["plan", "-out=plan"]).succeeded();
    let plan = terraform.run(&["show", "-json", "plan"]).succeeded().json();
    let change = list(&plan["resource_changes"]).into_iter().find(|change| change["address"] == FLEET).unwrap();
    let names = |member: &Value| Vec::from_iter(member.as_object().unwrap().keys().cloned()).join(" ");
    list(&change["change"]["after_unknown"]["members"]).iter().map(names).collect()
}

/// What `look` gave, again and again, while `work` ran.
fn watching<T: Send>(look: impl Fn() -> T + Sync, work: impl FnOnce()) -> Vec<T> {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let is_over = AtomicBool::new(false);
    scope(|scope| {
        let watcher = scope.spawn(|| {
            let mut seen = Vec::new();
            while !is_over.load(Ordering::Relaxed) {
                seen.push(look());
                sleep(Duration::from_millis(100));
            }
            seen
        });
        let stop = Stop(&is_over);
        work();
        drop(stop);
        watcher.join().unwrap()
    })
}

/// The fewest servers that ran and the most that existed, while `work` ran.
fn extremes(cloud: &Cloud, work: impl FnOnce()) -> (usize, usize) {
    let count = || {
        let servers = cloud.made(Kind::Server);
        let runs = |server: &&Value| server["status"] == "ACTIVE" && server["OS-EXT-STS:task_state"].is_null();
        (servers.iter().filter(runs).count(), servers.len())
    };
    let (running, existing): (Vec<_>, Vec<_>) = watching(count, work).into_iter().unzip();
    (running.into_iter().min().unwrap(), existing.into_iter().max().unwrap())
}

/// Applies until the sandbox holds the request that `rule` picks, and sends the signal.
#[track_caller]
fn signal_at(cloud: &Cloud, terraform: &Workspace, signal: &str, rule: Value) {
    println!("{signal} at {rule}");
    cloud.forget_requests();
    cloud.fault(rule);
    let mut run = terraform.spawn(&["apply", "-auto-approve", "-lock=false"]);
    eventually("the request is held", || {
        assert!(!run.has_ended(), "the apply ended first: {}", run.output());
        cloud.requests(".").iter().any(|request| request["fault"] == "hang")
    });
    run.signal(signal);
    run.wait();
    cloud.calm();
}
