//! The attributes of a server.

use std::collections::{BTreeMap, BTreeSet};

use ipnet::IpNet;

use super::user_data_rules::{encoded_user_data, plain_user_data};
use crate::{
    engine::{
        Dynamic, Value, computed, model, optional, required,
        rules::{self, Rule},
    },
    lifecycle::State,
    openstack::{
        Id,
        cinder::Volume,
        glance::Image,
        neutron::{Address, Network, Port, SecurityGroup, parse_prefix, security_group},
        nova::{Flavor, ServerGroup},
        stamp,
    },
    resources::shared::public_address::{Addressed, Owned},
    resources::shared::{
        labels,
        spelling::is_ip_or_cidr,
        text::{printable_name, storable},
    },
};

pub type ServerState = State<ServerModel>;

pub const RUNNING: &str = "running";
pub const STOPPED: &str = "stopped";

/// Nova allows 50, and Steady uses up to three.
const MOST_TAGS: usize = 47;
/// Nova allows 255, and Steady may add one word.
const LONGEST_DESCRIPTION: usize = 255 - 1 - stamp::KEPT.len();

model! {
    /// A server. It can have a floating IP and volumes of its own, which are created and deleted with it.
    pub struct ServerModel {
        /// The server's name.
        name: String = required().rule(rules::characters(1..=255)).rule(printable_name()),
        /// A free-form description. If you leave it out, a description that someone else wrote stays.
        description: String = optional()
            .rule(rules::characters(0..=LONGEST_DESCRIPTION))
            .rule(printable_description())
            .rule(labels::no_stamp()),
        /// The server's host name. A running server picks up a change only if it reads its metadata again. By default
        /// the cloud derives one from `name`. It needs Nova's microversion 2.90.
        hostname: String = optional().rule(host_name()),
        /// Name or id of the flavor. A change resizes the server, and confirms the resize.
        flavor: String = required().rule(rules::not_empty()),
        /// Name or id of the image to boot. Required unless `boot_volume.id` is set. A name is looked up only when
        /// it is first written, so a cloud that renames, hides or republishes the image replaces nothing.
        image: String = optional().forces_replacement().rule(rules::not_empty()),
        /// The server's interfaces. The first carries `private_ip` and the public address. By default the server gets
        /// one interface, on the project's only network. With `[]` it gets none.
        networks: Vec<Nic> = optional().or_computed().rule(rules::elements(0..=64)),
        /// Whether the server gets a floating IP of its own, which is released when the server is deleted.
        public_address: bool = optional().default(false),
        /// Name or id of the external network for `public_address`. Defaults to the cloud's only external network, or
        /// its default one. Another network means a new address.
        public_network: String = optional().rule(rules::not_empty()),
        /// Names or ids of the security groups of every port that the server makes. A given `port` keeps its own. If no
        /// one list describes the ports, the state shows `["(differ by interface)"]` or `["(port security is off)"]`,
        /// and writing that value leaves the ports as they are.
        security_groups: BTreeSet<String> =
            optional().default([security_group::DEFAULT]).rule(rules::not_empty().for_each_element()),
        /// Nova's metadata.
        metadata: BTreeMap<String, String> = optional()
            .default_empty_map()
            .rule(metadata_key().for_each_key())
            .rule(rules::characters(0..=255).for_each_element())
            .rule(storable().for_each_element()),
        /// Nova's tags.
        tags: BTreeSet<String> = optional()
            .default_empty_set()
            .rule(rules::elements(0..=MOST_TAGS))
            .rule(rules::characters(1..=60).for_each_element())
            .rule(tag().for_each_element())
            .rule(storable().for_each_element())
            .rule(distinct_tags()),
        /// Whether the server runs. A paused, suspended or shelved server counts as stopped.
        power_state: String = optional().default(RUNNING).rule(rules::one_of(&[RUNNING, STOPPED])),
        /// The name of the key pair to put on the server.
        key_pair: String = optional().forces_replacement().rule(rules::not_empty()),
        /// Plain text for cloud-init. The cloud does not reveal it, so the first value that you set after an import is
        /// saved without replacing anything.
        user_data: String = plain_user_data().forces_replacement().conflicts_with(&["user_data_base64", "user_data_wo"]),
        /// Binary or compressed user data, in Base64.
        user_data_base64: String = encoded_user_data().conflicts_with(&["user_data_wo"]),
        /// User data that is kept out of the plan and the state. It needs `user_data_wo_version`, and Terraform or
        /// OpenTofu 1.11.
        user_data_wo: String = plain_user_data().write_only(),
        /// Change this to replace the server with one that gets the current `user_data_wo`.
        user_data_wo_version: i64 = optional().forces_replacement().conflicts_with(&["user_data", "user_data_base64"]),
        /// The availability zone, or `zone:host` for an admin. By default the cloud chooses.
        availability_zone: String = optional().or_computed().forces_replacement().rule(rules::not_empty()),
        /// Name or id of the server group to join.
        server_group: String = optional().forces_replacement().rule(rules::not_empty()),
        /// Gives the server its metadata on a drive too. By default the cloud chooses.
        config_drive: bool = optional().or_computed().forces_replacement(),
        /// Boots from a volume: a new one made from `image`, or the one with `id`. Adding or dropping this
        /// replaces the server.
        boot_volume: BootVolume = optional(),
        /// Data disks, which are there at the first boot, and are added, grown and removed in place. Removing one that
        /// was made for the server deletes it, and so does replacing the server, unless `delete_on_termination` is
        /// `false`.
        volumes: Vec<DataVolume> = optional().rule(rules::elements(0..=24)),
        /// Empty disks on the server's host, which share the flavor's ephemeral storage. Defaults to the flavor's own.
        /// The cloud does not reveal them, so the first value that you set after an import is saved without replacing
        /// anything.
        scratch_disks: Vec<ScratchDisk> = optional().unreadable().forces_replacement().rule(rules::elements(0..=24)),
        /// The size of a swap disk on the server's host in MiB, up to the flavor's. Defaults to the flavor's own. The
        /// first value that you set after an import is saved without replacing anything.
        swap_size: i64 = optional().unreadable().forces_replacement().rule(rules::between(1.0, i32::MAX as f64)),
        /// Skips a cloud's soft delete, which holds on to ports and volumes.
        force_delete: bool = optional().default(false),
        /// Nova's status, such as `ACTIVE`.
        status: String = computed().volatile(),
        /// The IP of the first interface: its `fixed_ip`, or else its IPv4 address, if it has one.
        private_ip: String = computed().follows(&["networks"]),
        /// The IPv6 address of the first interface, if it has one.
        private_ipv6: String = computed(),
        /// The IP that `public_address` reserved.
        public_ip: String = computed(),
        /// The id of the address that `public_address` reserved.
        public_address_id: Id<Address> = computed(),
        /// The port behind each entry of `networks`.
        interfaces: Vec<Interface> = computed().follows(&["networks"]),
        /// The id of the image.
        image_id: Id<Image> = computed(),
        /// The id of the flavor. It is null after an import, if the cloud has retired the flavor.
        flavor_id: Id<Flavor> = computed().follows(&["flavor"]),
        /// The name of the flavor.
        flavor_name: String = computed().follows(&["flavor"]),
        /// The ids of the security groups.
        security_group_ids: BTreeSet<Id<SecurityGroup>> = computed().follows(&["security_groups", "networks"]),
        /// The id of the server group.
        server_group_id: Id<ServerGroup> = computed(),
        /// The id of the volume that the server boots from.
        boot_volume_id: Id<Volume> = computed(),
        /// The volume behind each entry of `volumes`.
        attached_volumes: Vec<AttachedVolume> = computed(),
        /// The SHA-1 of the user data that the server was made with. It is null after an import, and for
        /// `user_data_wo`.
        user_data_sha1: String = computed(),
    }
}

model! {
    pub struct Nic {
        /// Name or id of the network on which the server makes a port.
        network: String = optional().rule(rules::not_empty()),
        /// The IP that this port gets.
        fixed_ip: String = optional().rule(rules::ip_address()),
        /// `false` switches this port off.
        admin_state_up: bool = optional(),
        /// Other IPs or CIDRs that this port may send from, such as a virtual IP.
        allowed_address_pairs: BTreeSet<String> = optional().rule(is_ip_or_cidr().for_each_element()),
        /// The id of a port made beforehand, which the server neither changes nor deletes.
        port: Id<Port> = optional().conflicts_with(&["network", "fixed_ip", "admin_state_up", "allowed_address_pairs"]).rule(rules::not_empty()),
    }
}

model! {
    pub struct Interface {
        /// The port's id.
        port_id: Id<Port> = computed(),
        /// Its network's id.
        network_id: Id<Network> = computed(),
        /// Its IPv4 and IPv6 addresses.
        ips: Vec<String> = computed(),
        /// Its MAC address.
        mac_address: String = computed(),
    }
}

model! {
    pub struct BootVolume {
        /// The size of a new volume in GiB. It grows in place, and cannot shrink.
        size: i64 = optional().rule(rules::between(1.0, i32::MAX as f64)),
        /// Name or id of a new volume's type. By default the cloud chooses. A change replaces the server.
        r#type: String = optional().rule(rules::not_empty()),
        /// The id of a bootable volume made beforehand. A change replaces the server.
        id: Id<Volume> = optional().conflicts_with(&["size", "type"]).rule(rules::not_empty()),
        /// Deletes the volume with the server. Defaults to `true` for a new volume and `false` for a given `id`.
        /// Changing it needs Nova's microversion 2.85.
        delete_on_termination: bool = optional().or_computed(),
    }
}

model! {
    pub struct DataVolume {
        /// The size of a new volume in GiB. It grows in place, and cannot shrink.
        size: i64 = optional().rule(rules::between(1.0, i32::MAX as f64)),
        /// Name or id of a new volume's type. By default the cloud chooses.
        r#type: String = optional().rule(rules::not_empty()),
        /// A new volume's name, which also tells it apart from other entries of the same size. Defaults to the server's
        /// name followed by `-data`.
        name: String = optional().rule(rules::characters(1..=255)).rule(printable_name()),
        /// The id of a volume made beforehand. Removing its entry only detaches it.
        id: Id<Volume> = optional().conflicts_with(&["size", "type", "name"]).rule(rules::not_empty()),
        /// Deletes the volume with the server. Defaults to `true` for a new volume and `false` for a given `id`.
        /// Changing it needs Nova's microversion 2.85.
        delete_on_termination: bool = optional(),
    }
}

model! {
    pub struct AttachedVolume {
        /// The volume's id.
        id: Id<Volume> = computed(),
        /// The device that Nova asked for, such as `/dev/vdb`. The guest may choose another, so mount by label or id.
        /// It is null while someone has detached the volume.
        device: String = computed(),
        /// The word that ends its stamp. Null for a volume that was given by `id`.
        entry: String = computed().unreadable().internal(),
    }
}

model! {
    pub struct ScratchDisk {
        /// The size in GiB. A change replaces the server.
        size: i64 = required().rule(rules::between(1.0, i32::MAX as f64)),
        /// Its file system. By default the cloud chooses. A change replaces the server.
        format: String = optional().rule(rules::one_of(&["ext2", "ext3", "ext4", "xfs", "ntfs", "vfat"])),
    }
}

impl DataVolume {
    /// Whether the volume is made for the server, and not given to it.
    pub fn is_own(&self) -> bool {
        self.id.is_null()
    }

    pub fn goes_with_server(&self) -> bool {
        self.delete_on_termination.unwrap_or(self.is_own())
    }
}

impl Nic {
    /// Whether the port is on, and the other addresses that it may send from.
    pub fn settings(&self) -> (bool, BTreeSet<IpNet>) {
        let pairs = self.allowed_address_pairs.iter().flatten().filter_map(|text| parse_prefix(text));
        (!self.admin_state_up.contains(&false), pairs.collect())
    }
}

impl ServerModel {
    pub fn nics(&self) -> &[Nic] {
        self.networks.as_deref_option().unwrap_or_default()
    }

    pub fn data_volumes(&self) -> &[DataVolume] {
        self.volumes.as_deref_option().unwrap_or_default()
    }

    pub fn first_ipv6(&self) -> Value<String> {
        let mut ips = self.interfaces.iter().flatten().take(1).flat_map(|first| first.ips.iter().flatten());
        ips.find(|ip| ip.contains(':')).cloned().into()
    }

    /// Needs no lookup, so it holds for a flavor that the cloud has retired.
    pub fn has_flavor(&self, text: &Value<String>) -> bool {
        let Some(text) = text.as_ref_option() else { return false };
        self.flavor.contains(text) || self.flavor_name.contains(text) || self.flavor_id.iter().any(|id| id.is(text))
    }
}

/// Nova's database takes such tags for one, and Nova answers 500.
fn distinct_tags() -> Rule {
    Rule::new("have no two elements that differ only in letter case or trailing spaces", |value| {
        let (Dynamic::List(tags), mut seen) = (value, BTreeSet::new()) else { return Ok(()) };
        let repeated =
            tags.iter().filter_map(Dynamic::as_text).find(|tag| !seen.insert(tag.trim_end_matches(' ').to_lowercase()));
        repeated.map_or(Ok(()), |tag| Err(format!("got {tag:?} twice")))
    })
}

fn printable_description() -> Rule {
    Rule::text("be one line, with no control character and no emoji or other character beyond U+FFFF", |text| {
        !text.contains(|letter: char| letter.is_control() || letter > '\u{ffff}')
    })
}

fn host_name() -> Rule {
    Rule::text("have 2 to 63 ASCII letters, digits and dashes, with no dash at either end", |text| {
        (2..=63).contains(&text.len())
            && text.trim_matches('-') == text
            && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
    })
}

fn metadata_key() -> Rule {
    Rule::text("have 1 to 255 ASCII letters, digits, spaces, `-`, `_`, `:` or `.`", |key| {
        (1..=255).contains(&key.len())
            && key.chars().all(|letter| letter.is_ascii_alphanumeric() || " -_:.".contains(letter))
    })
}

fn tag() -> Rule {
    Rule::text(format!("have no `,` or `/`, and not begin with `{}`", stamp::PREFIX), |tag| {
        !tag.contains([',', '/']) && !tag.starts_with(stamp::PREFIX)
    })
}

impl Addressed for ServerModel {
    const NOUN: &'static str = "server";

    fn address(&mut self) -> Owned<'_> {
        Owned {
            is_wanted: &mut self.public_address,
            network: &mut self.public_network,
            id: &mut self.public_address_id,
            ip: &mut self.public_ip,
        }
    }
}

/// The zone that the cloud reports for `zone:host:node`.
pub fn zone_of(placement: &str) -> &str {
    placement.split(':').next().unwrap_or_default()
}
