//! `check`: says what a cloud offers, and what Steady cannot do on it. It only reads.

use std::process::ExitCode;

use super::{connect::connect, output::print};
use crate::{
    error::Result,
    lifecycle::{Operation, READ_TIME},
    openstack::{Kind, Microversion, Query, Service, glance::BOOTABLE, quota::Quota},
};

const MOST_LISTED: usize = 15;

const EXTENSIONS: [(&str, &str); 6] = [
    ("router", "make routers or public addresses"),
    ("security-group", "use security groups"),
    ("standard-attr-tag", "tag networks, ports and the like"),
    (
        "standard-attr-description",
        "stamp networks, addresses and the like, so after a lost reply it can only name what may be a duplicate",
    ),
    ("revision-if-match", "take over a killed run's servers that have a public address"),
    ("port-security", "switch port security off"),
];

const MICROVERSIONS: [(Microversion, &str); 5] = [
    (Microversion::SERVER_GROUP_RULES, "set `max_server_per_host`"),
    (Microversion::DOWN_CELLS_SHOWN, "tell a cell that is down from a missing server"),
    (Microversion::DELETE_ON_TERMINATION_CHANGES, "change `delete_on_termination` in place"),
    (Microversion::HOSTNAME, "set a server's `hostname`"),
    (Microversion::KEY_NAMES_WITH_DOTS, "put `@` or `.` in the name of a key pair"),
];

#[derive(clap::Args)]
pub struct Args {
    /// The entry of clouds.yaml; left out, OS_CLOUD or the OS_* variables
    #[arg(long, value_name = "NAME")]
    cloud: Option<String>,
}

#[derive(Default)]
struct Report {
    text: String,
    /// Why no server can be made.
    obstacles: Vec<String>,
}

impl Report {
    /// A section that cannot be read says so, and the others are still shown.
    fn section(&mut self, title: &str, lines: Result<Vec<String>>) -> bool {
        let has_any = lines.as_ref().is_ok_and(|lines| !lines.is_empty());
        let lines = lines.unwrap_or_else(|error| {
            vec![format!("cannot be read: {}", error.message.split_whitespace().collect::<Vec<_>>().join(" "))]
        });
        self.text += &format!("\n{title}\n");
        for line in lines.iter().take(MOST_LISTED) {
            // Names come from the cloud, and must not steer the terminal.
            self.text += &format!("  {}\n", line.replace(char::is_control, " "));
        }
        match lines.len() {
            0 => self.text += "  none\n",
            count if count > MOST_LISTED => self.text += &format!("  and {} more\n", count - MOST_LISTED),
            _ => {}
        }
        has_any
    }

    fn needed_section(&mut self, title: &str, lines: Result<Vec<String>>) {
        if !self.section(title, lines) {
            self.obstacles.push(format!("no {} can be had", title.to_lowercase()));
        }
    }
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let context = connect(args.cloud)?;
    let op = &context.operation(READ_TIME, None);
    let (session, mut report) = (op.session().await?, Report::default());
    report.text = format!(
        "Signed in as {:?} to project {:?}, in region {:?}.\n",
        session.user_name, session.project_name, session.region
    );
    let (services, limits, flavors, images, networks, quotas) =
        tokio::join!(services(op), limits(op), flavors(op), images(op), networks(op), op.all_quotas());
    report.section("Services", services);
    if !limits.as_ref().is_ok_and(Vec::is_empty) {
        report.section("Steady cannot", limits);
    }
    report.needed_section("Flavors", flavors);
    report.needed_section("Images", images);
    report.section("Networks", networks);
    for quota in [Quota::SERVERS, Quota::CORES, Quota::RAM, Quota::PORTS] {
        let usage = quotas.as_ref().ok().and_then(|all| all.get(quota.name));
        if usage.is_some_and(|usage| usage.limit.is_some_and(|limit| usage.used >= limit)) {
            report.obstacles.push(format!("the quota of {} is used up", quota.name));
        }
    }
    let limited = quotas.map(|all| {
        Vec::from_iter(
            all.iter().filter_map(|(name, usage)| Some(format!("{name}: {} of {}", usage.used, usage.limit?))),
        )
    });
    report.section("Quotas", limited);
    if !op.has_service(Service::Network).await? {
        report.obstacles.push("the cloud has no network service".into());
    }

    let (verdict, code) = match report.obstacles.is_empty() {
        true => ("Servers can be made.".to_owned(), ExitCode::SUCCESS),
        false => (format!("No server can be made: {}.", report.obstacles.join("; ")), ExitCode::FAILURE),
    };
    print(&format!("{}\n{verdict}\n", report.text))?;
    Ok(code)
}

async fn services(op: &Operation<'_>) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for service in Service::ALL {
        lines.push(format!("{}: {}", service.name(), op.url_of(service).await?.as_deref().unwrap_or("missing")));
    }
    Ok(lines)
}

async fn limits(op: &Operation<'_>) -> Result<Vec<String>> {
    let (offered, mut lines) = (op.microversion().await?, Vec::new());
    for (needed, what) in MICROVERSIONS.into_iter().filter(|(needed, _)| offered < *needed) {
        lines.push(format!("{what}: that needs Nova's microversion {needed}, and the cloud has {offered}"));
    }
    if op.lists_extension("router").await?.is_none() {
        lines.push("stamp networks, addresses and the like: Neutron does not list its extensions".into());
    }
    for (alias, what) in EXTENSIONS {
        if op.lists_extension(alias).await? == Some(false) {
            lines.push(format!("{what}: Neutron lacks `{alias}`"));
        }
    }
    if !op.has_service(Service::Volume).await? {
        lines.push("make volumes or boot from one: the cloud has no block storage".into());
    }
    Ok(lines)
}

async fn flavors(op: &Operation<'_>) -> Result<Vec<String>> {
    let mut flavors = op.flavors().usable(Query::new()).await?;
    flavors.sort_by_key(|flavor| (flavor.vcpus, flavor.ram, flavor.disk));
    let lines = flavors.iter().filter(|flavor| !flavor.disabled).map(|flavor| {
        let disk = if flavor.disk == 0 {
            "no disk, so it needs a `boot_volume`".into()
        } else {
            format!("{} GiB of disk", flavor.disk)
        };
        format!("{}: {} vCPU, {} MiB of memory, {disk}", flavor.name, flavor.vcpus, flavor.ram)
    });
    Ok(lines.collect())
}

/// The newest first.
async fn images(op: &Operation<'_>) -> Result<Vec<String>> {
    let mut images = op.images().usable(vec![("status", BOOTABLE.to_string())]).await?;
    images.sort_by(|one, other| other.created_at.cmp(&one.created_at));
    Ok(images
        .iter()
        .filter(|image| image.status == BOOTABLE)
        .map(|image| image.name().unwrap_or(&image.id).to_owned())
        .collect())
}

async fn networks(op: &Operation<'_>) -> Result<Vec<String>> {
    let lines = op.networks().usable(Query::new()).await?.into_iter().map(|network| {
        let purpose = match (network.external, network.shared) {
            (true, true) => "shared and external, so a server on it is public and needs no `public_address`",
            (true, false) => "external, for `public_network` and routers",
            (false, true) => "shared, for `networks`",
            (false, false) => "the project's own, for `networks`",
        };
        format!("{}: {purpose}", network.name().filter(|name| !name.is_empty()).unwrap_or(network.id()))
    });
    Ok(lines.collect())
}
