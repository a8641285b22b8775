//! `orphans`: finds what a killed run or a lost state file left behind. It only reads.

mod held;

use std::{collections::BTreeSet, io::Write, path::PathBuf, process::ExitCode};

use tokio_util::sync::CancellationToken;

use crate::{
    lifecycle::{READ_TIME, Stamped},
    openstack::{
        Cloud, Options,
        stamp::{OWNER_FORM, Part, is_owner_label},
    },
    provider,
    settings::{self, Arguments},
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
    /// State files, as `terraform state pull` prints them; an empty file holds nothing
    #[arg(required = true, value_name = "STATE")]
    states: Vec<PathBuf>,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    // A label that nothing can have would find nothing, and look like good news.
    anyhow::ensure!(args.owner.as_deref().is_none_or(is_owner_label), "--owner must {OWNER_FORM}");
    let held = Held::read(&args.states)?;
    let settings = settings::resolve(&Arguments { cloud: args.cloud, ..Arguments::default() })?;
    let options = Options { requests_per_second: Options::DEFAULT_PACE, owner: None };
    let cloud = Cloud::new(Some(settings), options, CancellationToken::new());
    let api = cloud.operation(READ_TIME, None);

    api.require_all_cells().await?;
    let listings = futures::future::try_join_all(provider::resources().iter().map(|resource| (resource.stamped)(&api)));
    let mut orphans: Vec<_> = listings.await?.into_iter().flatten().collect();
    orphans.retain(|object| !held.holds(object) && (args.owner.is_none() || object.stamp.owner == args.owner));
    if orphans.is_empty() {
        eprintln!("No orphans.");
        return Ok(ExitCode::SUCCESS);
    }

    let servers: BTreeSet<_> =
        orphans.iter().filter(|object| object.stamp.part.is_none()).map(|object| object.stamp.key).collect();
    let mut output = std::io::stdout().lock();
    for (number, object) in (1..).zip(&orphans) {
        let comes_with_server =
            object.is_attached && object.stamp.part.is_some() && servers.contains(&object.stamp.key);
        writeln!(output, "# {}", summary(object))?;
        if comes_with_server {
            writeln!(output, "# It is imported with its server.\n")?;
        } else {
            writeln!(
                output,
                "import {{\n  to = {}.{}\n  id = {}\n}}\n",
                object.resource,
                label(object, number),
                quoted(&object.id)
            )?;
        }
    }
    eprintln!("Orphans: {}.", orphans.len());
    Ok(ExitCode::from(SOME_FOUND))
}

/// On one line, whatever the name holds.
fn summary(object: &Stamped) -> String {
    let role = match object.stamp.part {
        Some(Part::Address) => ", a server's public address",
        Some(Part::BootVolume) => ", a server's boot volume",
        None => "",
    };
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
