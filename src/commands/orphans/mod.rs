//! `orphans`: finds what a killed run or a lost state file left behind. It only reads.

mod held;

use std::{collections::BTreeSet, io::Write, path::PathBuf, process::ExitCode};

use super::connect::connect;
use crate::{
    lifecycle::{Operation, READ_TIME, Registered, Stamped},
    openstack::{
        Service,
        stamp::{OWNER_FORM, is_owner_label},
    },
    resources,
};
use held::Held;

const SOME_FOUND: u8 = 2;

#[derive(clap::Args)]
pub struct Args {
    /// The entry of clouds.yaml; left out, OS_CLOUD or the OS_* variables
    #[arg(long, value_name = "NAME")]
    cloud: Option<String>,
    /// Only objects made with this `owner` in the provider block
    #[arg(long, value_name = "LABEL")]
    owner: Option<String>,
    /// A region to search, beside the cloud's own and those that the states name; may be repeated
    #[arg(long, value_name = "NAME")]
    region: Vec<String>,
    /// State files, as `terraform state pull` prints them; an empty file holds nothing
    #[arg(required = true, value_name = "STATE")]
    states: Vec<PathBuf>,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    // A label that nothing can have would find nothing, and look like good news.
    anyhow::ensure!(args.owner.as_deref().is_none_or(is_owner_label), "--owner must {OWNER_FORM}");
    let registered = resources::all();
    let held = Held::read(&args.states, &registered)?;
    let context = connect(args.cloud)?;
    let op = context.operation(READ_TIME, None);

    let mut orphans = stamped(&op, &registered).await?;
    let session = op.session().await?;
    // The states may hold resources of other clouds too.
    let named = held.regions.iter().filter(|region| session.require_region(region).is_ok()).chain(&args.region);
    for region in BTreeSet::from_iter(named.filter(|region| **region != session.region)) {
        let op = context.in_region(op.clone(), Service::Identity, &region.as_str().into()).await;
        let mut found = stamped(&op, &registered).await?;
        // Keystone, and any service that regions share, shows the same objects in each.
        let seen = BTreeSet::from_iter(orphans.iter().map(|object| (object.stamp.key, object.id.clone())));
        found.retain(|object| !seen.contains(&(object.stamp.key, object.id.clone())));
        orphans.extend(found.into_iter().map(|object| Stamped { other_region: Some(region.clone()), ..object }));
    }
    if let Some(owner) = args.owner.as_ref().filter(|_| orphans.iter().all(|object| object.stamp.owner != args.owner)) {
        eprintln!("Warning: nothing in this project has the owner {owner:?}.");
    }
    orphans.retain(|object| !held.holds(object) && (args.owner.is_none() || object.stamp.owner == args.owner));
    if orphans.is_empty() {
        eprintln!("No orphans.");
        return Ok(ExitCode::SUCCESS);
    }

    let servers: BTreeSet<_> =
        orphans.iter().filter(|object| object.stamp.part.is_none()).map(|object| object.stamp.key).collect();
    // An import of the server takes one object for each part: the attached one, if a request has made twins.
    orphans.sort_by_key(|object| object.stamp.part.is_some() && !object.is_attached);
    let balancers = orphans.iter().filter(|object| object.resource == "steady_load_balancer");
    let (balancers, mut parts) = (BTreeSet::from_iter(balancers.map(|object| object.stamp.key)), BTreeSet::new());
    let mut output = std::io::stdout().lock();
    for (number, object) in (1..).zip(&orphans) {
        let comes_with_server = object.stamp.marks_companion()
            && (object.is_attached || role(object, &registered).is_some())
            && servers.contains(&object.stamp.key)
            && parts.insert(object.stamp.to_string());
        let holder = if balancers.contains(&object.stamp.key) { "load balancer" } else { "server" };
        writeln!(output, "# {}", summary(object, holder, &registered))?;
        if comes_with_server {
            writeln!(output, "# It is imported with its {holder}.\n")?;
        } else {
            writeln!(
                output,
                "import {{\n  to = {}.{}\n  id = {}\n}}\n",
                object.resource,
                label(object, number),
                quoted(&object.other_region.iter().fold(object.id.clone(), |id, region| format!("{id}@{region}")))
            )?;
        }
    }
    eprintln!("Orphans: {}.", orphans.len());
    Ok(ExitCode::from(SOME_FOUND))
}

async fn stamped(op: &Operation<'_>, registered: &[Registered]) -> anyhow::Result<Vec<Stamped>> {
    op.servers().require_all_cells().await?;
    let listings = futures::future::try_join_all(registered.iter().map(|resource| (resource.stamped)(op)));
    Ok(listings.await?.into_iter().flatten().collect())
}

fn role(object: &Stamped, registered: &[Registered]) -> Option<&'static str> {
    let mut companions = registered.iter().flat_map(|resource| &resource.companions);
    companions.find(|(entry, _)| object.stamp.part.as_ref() == Some(entry)).map(|(_, role)| *role)
}

/// On one line, whatever the name holds.
fn summary(object: &Stamped, holder: &str, registered: &[Registered]) -> String {
    let role = object.stamp.part.as_ref().map(|_| role(object, registered).unwrap_or("data volume"));
    let role = role.map(|role| format!(", a {holder}'s {role}")).unwrap_or_default();
    let made = object.created_at.map(|time| format!(", made {time:.0}")).unwrap_or_default();
    let owner = object.stamp.owner.as_ref().map(|owner| format!(", owner {owner:?}")).unwrap_or_default();
    format!("{} {:?} ({}){role}{made}{owner}", object.resource, object.title, object.id.escape_debug())
}

fn label(object: &Stamped, number: u32) -> String {
    let title = object.title.chars().take(40).map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' });
    format!("orphan_{number}_{}", String::from_iter(title))
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace("${", "$${").replace("%{", "%%{")
}
