//! The attributes of a fleet: its own, and those that it shares with a server.

use crate::{
    engine::{
        Attribute, Model, Presence, Type, computed, model, optional, required,
        rules::{self, Rule},
    },
    lifecycle::{State, duration},
    openstack::{Id, octavia::Pool},
    resources::{
        server::ServerModel,
        shared::{
            octavia::arguments::{port_number, uuid},
            text::printable_name,
        },
    },
};

pub type FleetState = State<FleetModel>;

pub const MOST_MEMBERS: usize = 5000;
/// Leaves room for a dash and an index in Nova's 255.
const LONGEST_NAME: usize = 250;
/// Nova allows 50, and Steady uses up to six.
const MOST_TAGS: usize = 44;

model! {
    /// A group of identical servers, which are built all at once and replaced a few at a time. See the [guide to
    /// fleets](../guides/fleets.md).
    pub struct FleetModel {
        /// The fleet's name. The members are named after it: `NAME-0`, `NAME-1` and so on. A change renames them.
        name: String = required().rule(rules::characters(1..=LONGEST_NAME)).rule(printable_name()),
        /// How many members there are. The fleet shrinks from the highest index.
        size: i64 = required().rule(rules::between(0.0, MOST_MEMBERS as f64)),
        /// The zones to spread over, which the members take in turn. A change replaces the members whose zone changes.
        availability_zones: Vec<String> = optional()
            .conflicts_with(&["availability_zone"])
            .rule(rules::elements(1..=64))
            .rule(rules::not_empty().for_each_element()),
        /// How many members are replaced or restarted at a time.
        rollout: Rollout = optional().block(),
        /// Written as one `load_balancer { }` block for each pool that every member joins, with its `private_ip`.
        load_balancer: Vec<Balancing> = optional().block().rule(rules::elements(0..=16)),
        /// The members, by index.
        members: Vec<Member> = computed(),
        /// Steady's own record of each member. It is marked as sensitive so that plans do not print it.
        records: String = computed().sensitive().unreadable().internal(),
    }
}

model! {
    pub struct Rollout {
        /// How many extra servers may exist beyond `size`, as a number or a percentage such as `"25%"`. A percentage is
        /// rounded up. Defaults to 1.
        max_surge: String = optional().rule(amount()),
        /// How many members may be out of service, as a number or a percentage. A percentage is rounded down. Defaults
        /// to 0.
        max_unavailable: String = optional().rule(amount()),
    }
}

model! {
    pub struct Balancing {
        /// The id of the pool.
        pool_id: Id<Pool> = required().rule(uuid()),
        /// The port on which the members listen.
        port: i64 = required().rule(port_number()),
        /// How long a member that gets no new connections keeps its open ones. Defaults to 5 seconds.
        drain_time: String = optional().rule(duration()),
    }
}

model! {
    pub struct Member {
        /// The server's id.
        id: String = computed(),
        /// The server's name.
        name: String = computed(),
        /// The IP of its first interface. A replaced member gets another.
        private_ip: String = computed(),
        /// The IP that `public_address` reserved. A replaced member keeps it.
        public_ip: String = computed(),
        /// Nova's status, such as `ACTIVE`.
        status: String = computed(),
    }
}

/// A number of members, or a share of the fleet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Amount {
    Members(usize),
    Percent(usize),
}

impl Amount {
    pub fn parse(text: &str) -> Option<Self> {
        match text.trim().strip_suffix('%') {
            Some(share) => share.trim_end().parse().ok().filter(|share| *share <= 100).map(Self::Percent),
            None => text.trim().parse().ok().filter(|count| *count <= MOST_MEMBERS).map(Self::Members),
        }
    }
}

fn amount() -> Rule {
    let demand = format!("be a whole number up to {MOST_MEMBERS}, or a percentage up to `100%`");
    Rule::text(demand, |text| Amount::parse(text).is_some())
}

/// The arguments that every member gets as they are, each with a description if the server's does not fit.
pub const SHARED: [(&str, Option<&str>); 23] = [
    ("description", None),
    ("flavor", Some("Name or id of the flavor. A change resizes or replaces the members, a few at a time.")),
    (
        "image",
        Some(
            "Name or id of the image to boot. A name is looked up at each build. A change replaces the members in turn.",
        ),
    ),
    ("networks", None),
    ("public_address", Some("Whether each member gets a floating IP, which it keeps when it is replaced.")),
    ("public_network", None),
    ("security_groups", Some("Names or ids of the security groups of every port.")),
    ("metadata", None),
    ("tags", None),
    ("power_state", None),
    (
        "key_pair",
        Some("The name of the key pair to put on the members. A change replaces the members, a few at a time."),
    ),
    (
        "user_data",
        Some("Text for cloud-init. A change replaces the members in turn, except for the first value after an import."),
    ),
    ("user_data_base64", Some("Binary or compressed user data, in Base64. A change replaces the members in turn.")),
    ("user_data_wo", None),
    ("user_data_wo_version", Some("Change this to replace the members with ones that get the current `user_data_wo`.")),
    (
        "availability_zone",
        Some("The zone of all members. By default the cloud chooses. A change replaces the members, a few at a time."),
    ),
    ("server_group", Some("Name or id of the server group to join. A change replaces the members, a few at a time.")),
    (
        "config_drive",
        Some("Gives the members their metadata on a drive too. A change replaces the members, a few at a time."),
    ),
    (
        "boot_volume",
        Some("Boots each member from a new volume made from `image`. Adding or removing this replaces the members."),
    ),
    ("volumes", Some("Data disks for each member. They change in place, and a member keeps them when it is replaced.")),
    ("scratch_disks", Some("Empty disks on each member's host, within the flavor's. A change replaces the members.")),
    ("swap_size", Some("The size of a swap disk in MiB, up to the flavor's. A change replaces the members.")),
    ("force_delete", None),
];

/// Whether the fleet's arguments set this attribute of a member.
pub fn is_argument(attribute: &str) -> bool {
    attribute == "name" || SHARED.iter().any(|(name, _)| *name == attribute)
}

/// The keys of nested objects that name something which only one server can have.
const FOR_ONE_SERVER: [&str; 3] = ["id", "port", "fixed_ip"];
/// What is required once those are gone.
const REQUIRED: [&str; 3] = ["image", "network", "size"];

pub fn attributes() -> Vec<Attribute> {
    let shared = ServerModel::attributes().into_iter().filter_map(|attribute| {
        let (_, description) = SHARED.iter().find(|(name, _)| *name == attribute.name)?;
        let shared = for_many(Attribute { description: description.unwrap_or(attribute.description), ..attribute });
        Some(if shared.name == "tags" { with_fewer_tags(shared) } else { shared })
    });
    // Each member has a ledger of its own.
    let mut all = Vec::from_iter(FleetState::attributes().into_iter().filter(|attribute| !attribute.bookkeeping));
    all.splice(2..2, shared);
    all
}

fn with_fewer_tags(mut tags: Attribute) -> Attribute {
    tags.rules.retain(|rule| !rule.demand.starts_with("have at most"));
    tags.rule(rules::elements(0..=MOST_TAGS))
}

/// No argument replaces the fleet, and what the cloud chooses may differ from member to member.
fn for_many(attribute: Attribute) -> Attribute {
    let presence = match attribute.presence {
        _ if REQUIRED.contains(&attribute.name) => Presence::Required,
        Presence::OptionalComputed if attribute.default.is_none() => Presence::Optional,
        presence => presence,
    };
    let description = match attribute.name {
        "delete_on_termination" => "Unless this is `false`, the volume is deleted once the fleet no longer needs it.",
        _ => attribute.description,
    };
    Attribute { presence, description, forces_replacement: false, kind: kind_for_many(attribute.kind), ..attribute }
}

fn kind_for_many(kind: Type) -> Type {
    match kind {
        Type::List(item) => Type::List(Box::new(kind_for_many(*item))),
        Type::Object(keys) => {
            Type::Object(keys.into_iter().filter(|key| !FOR_ONE_SERVER.contains(&key.name)).map(for_many).collect())
        }
        plain => plain,
    }
}
