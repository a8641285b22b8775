//! Listing servers.

use std::cmp::Ordering;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use regex::{Regex, RegexBuilder};

use super::schema;
use super::server::{Server, State};
use super::view::Viewer;
use crate::sandbox::cloud::call::Call;
use crate::sandbox::cloud::listing::{PAGING, Page, passes_tag_filters, spans_projects};
use crate::sandbox::cloud::refusal::{Refusal, Result, refuse};
use crate::sandbox::cloud::region::Region;
use crate::sandbox::http::Reply;

/// The filters that work, with the microversion that brought each.
#[rustfmt::skip]
const FILTERS: &[(&str, u32)] = &[
    ("name", 1), ("status", 1), ("image", 1), ("flavor", 1), ("changes-since", 1), ("changes-before", 66),
    ("tags", 26), ("tags-any", 26), ("not-tags", 26), ("not-tags-any", 26),
];

/// Filters that are silently ignored, as most are for a member. From 2.75 a name that Nova does not know is refused.
const IGNORED: &str = "access_ip_v4 access_ip_v6 all_tenants auto_disk_config availability_zone config_drive \
    created_at deleted description display_description display_name host hostname image_ref ip ip6 kernel_id key_name \
    launch_index launched_at locked locked_by node power_state progress project_id ramdisk_id reservation_id \
    root_device_name task_state tenant_id terminated_at user_id uuid vm_state";

const STATUSES: &str = "ACTIVE BUILD DELETED ERROR HARD_REBOOT MIGRATING PASSWORD PAUSED REBOOT REBUILD RESCUE RESIZE \
    REVERT_RESIZE SHELVED SHELVED_OFFLOADED SHUTOFF SOFT_DELETED SUSPENDED VERIFY_RESIZE";

struct Filter<'a> {
    call: &'a Call<'a>,
    name: Option<Regex>,
    statuses: Vec<String>,
    since: Option<Timestamp>,
    before: Option<Timestamp>,
}

pub fn servers(region: &Region, call: &Call, detailed: bool) -> Result<Reply> {
    let filter = Filter::of(call)?;
    let viewer = Viewer::of(region, call);
    let everyone = spans_projects(call);
    let own = region.servers.newest_first().filter(|server| everyone || server.owner.project == call.caller().project);
    if call.settings().cell_down {
        let is_plain = call.query().keys().all(|key| !PAGING.contains(&key) && !is_filter(call, key));
        let shown = own.filter(|server| is_plain && call.version >= 69 && !server.is_deleted());
        let rows = shown.map(|server| viewer.unknown_row(server, detailed)).collect();
        return Ok(Page { rows, next: None }.reply(call, "servers"));
    }
    let view = |server: &Server| if detailed { viewer.detail(server) } else { viewer.brief(server) };
    Ok(Page::of(call, sorted(call, own.collect())?, |server| filter.passes(server), view)?.reply(call, "servers"))
}

fn is_filter(call: &Call, key: &str) -> bool {
    FILTERS.iter().any(|(name, since)| *name == key && call.version >= *since)
}

fn sorted<'a>(call: &Call, mut servers: Vec<&'a Server>) -> Result<Vec<&'a Server>> {
    let order: fn(&Server, &Server) -> Ordering = match call.query().all("sort_key").next() {
        Some("uuid") => |a, b| a.id.cmp(&b.id),
        Some("display_name") => |a, b| a.name.cmp(&b.name),
        Some("updated_at") => |a, b| a.updated.cmp(&b.updated),
        Some("launched_at") => |a, b| a.launched.cmp(&b.launched),
        None | Some("created_at" | "id") => |_, _| Ordering::Equal,
        Some(key) => return Err(schema::invalid("sort_key", &format!("The sandbox cannot sort by '{key}'"))),
    };
    servers.sort_by(|a, b| order(b, a));
    match call.query().all("sort_dir").next() {
        None | Some("desc") => {}
        Some("asc") => servers.reverse(),
        Some(_) => refuse!(400, "Invalid input received: Unknown sort direction, must be 'desc' or 'asc'"),
    }
    Ok(servers)
}

impl<'a> Filter<'a> {
    fn of(call: &'a Call) -> Result<Self> {
        let query = call.query();
        let is_known =
            |key: &&str| PAGING.contains(key) || is_filter(call, key) || IGNORED.split(' ').any(|name| name == *key);
        if let Some(key) = query.keys().find(|key| call.version >= 75 && !is_known(key)) {
            refuse!(
                400,
                "Invalid input for query parameters. Additional properties are not allowed ('{key}' was unexpected)"
            );
        }
        let mut statuses: Vec<_> = query.all("status").map(str::to_uppercase).collect();
        if !statuses.is_empty()
            && call.version >= 38
            && !STATUSES.split(' ').any(|known| statuses.iter().any(|own| own == known))
        {
            refuse!(400, "Invalid status value");
        }
        statuses.dedup();
        if statuses == ["DELETED"] && !call.caller().admin {
            refuse!(403, "Only administrators may list deleted instances");
        }
        let name = query.get("name").map(|name| RegexBuilder::new(name).case_insensitive(true).build());
        let time = |key| query.get(key).filter(|_| is_filter(call, key)).map(|text| parse_time(key, text)).transpose();
        Ok(Self {
            call,
            name: name.transpose().map_err(|_| schema::invalid("name", "It is not a 'regex'"))?,
            statuses,
            since: time("changes-since")?,
            before: time("changes-before")?,
        })
    }

    fn passes(&self, server: &Server) -> bool {
        let query = self.call.query();
        let asks_for_deleted = server.state == State::Deleted && self.statuses == ["DELETED"];
        (!server.is_deleted() || self.since.or(self.before).is_some() || asks_for_deleted)
            && (self.call.version < 26 || passes_tag_filters(query, |tag| server.tags.contains(tag)))
            && self.since.is_none_or(|since| server.updated.as_second() >= since.as_second())
            && self.before.is_none_or(|before| server.updated.as_second() <= before.as_second())
            && (self.statuses.is_empty() || self.statuses.iter().any(|status| status == server.status()))
            && self.name.as_ref().is_none_or(|name| name.is_match(&server.name))
            && query.get("flavor").is_none_or(|flavor| server.flavor.id == flavor)
            && query.get("image").is_none_or(|image| server.image.as_deref() == Some(image))
    }
}

/// A time without a zone is in UTC.
fn parse_time(key: &str, text: &str) -> Result<Timestamp> {
    let time = text.parse().or_else(|_| text.parse::<DateTime>().and_then(|time| Offset::UTC.to_timestamp(time)));
    time.map_err(|_| Refusal::new(400, format!("Invalid filter field: {key}.")))
}
