//! Every argument that changes in place reaches the cloud.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use super::*;

/// Arguments of which the cloud holds nothing that could change.
const NOT_IN_THE_CLOUD: [&str; 10] = [
    // They say only what to wait for, and what a delete may take.
    "dns_record_set.disable_status_check",
    "dns_zone.disable_status_check",
    "dns_zone.force_destroy",
    // A secondary zone would have the cloud call a server. `dns::zones` changes them, with servers of its own.
    "dns_zone.masters",
    // They only say how an upload gets its data.
    "image.url_username",
    "image.url_password",
    "image.web_download",
    // Only a delete looks at it.
    "server.force_delete",
    // Only a create sends it.
    "server.user_data_wo",
    // It has to agree with `cidr`, which replaces the subnet.
    "subnet.ip_version",
];

/// Arguments that Neutron's policy keeps from a member. `neutron::admins` changes them.
const NOT_FOR_MEMBERS: [&str; 5] = [
    "port.binding_profile",
    "router.enable_snat",
    "router.external_fixed_ips",
    "router.external_fixed_ips[*].ip_address",
    "router.external_fixed_ips[*].subnet_id",
];

/// Such as `server.boot_volume.size`, from the reference pages, which are written from the schema.
fn in_place_arguments() -> BTreeSet<String> {
    let mut arguments = BTreeSet::new();
    for page in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/resources")).unwrap() {
        let path = page.unwrap().path();
        let (kind, page) = (path.file_stem().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
        // Its members change through the server's code. `fleets` checks that.
        if kind == "fleet" {
            continue;
        }
        let section = page.split("\n## ").find(|section| section.starts_with("Arguments")).unwrap();
        let rows = section.lines().filter_map(|line| line.strip_prefix("| `")?.split_once('`'));
        let in_place = rows.filter(|(_, rest)| !rest.contains("replaces the") && !rest.contains("replace the"));
        arguments.extend(in_place.map(|(name, _)| format!("{kind}.{name}")));
    }
    arguments
}

/// A description, tags or metadata without Steady's stamp.
fn unstamped(value: &Value) -> Value {
    let is_users = |word: &str| !word.starts_with("steady:");
    match value {
        Value::String(words) => Vec::from_iter(words.split_whitespace().filter(|word| is_users(word))).join(" ").into(),
        Value::Array(tags) => tags.iter().filter(|tag| is_users(&text(tag))).cloned().collect(),
        Value::Object(entries) => entries.clone().into_iter().filter(|(key, _)| is_users(key)).collect(),
        other => other.clone(),
    }
}

/// For each argument, what the cloud shows, and what it must show in round 1. The state gives only ids.
struct Readings<'a> {
    cloud: &'a Cloud,
    terraform: &'a Workspace<'a>,
    by_argument: BTreeMap<String, (Value, Value)>,
}

impl<'a> Readings<'a> {
    fn take(cloud: &'a Cloud, terraform: &'a Workspace, volume_type: &str) -> BTreeMap<String, (Value, Value)> {
        let mut readings = Self { cloud, terraform, by_argument: BTreeMap::new() };
        readings.networks();
        readings.subnets();
        readings.ports();
        readings.addresses();
        readings.rule_blocks();
        readings.dns();
        readings.server();
        readings.volumes(volume_type);
        readings.images();
        readings.by_argument
    }

    fn id(&self, address: &str) -> String {
        self.terraform.id(&format!("steady_{address}"))
    }

    fn read(&self, kind: Kind, address: &str) -> Value {
        self.cloud.find(kind, &self.id(address)).unwrap()
    }

    fn note(&mut self, argument: &str, shown: &Value, wanted: impl Into<Value>) {
        self.by_argument.insert(argument.into(), (shown.clone(), wanted.into()));
    }

    /// Reads `NAME.it`, and notes those of the common arguments that it has.
    fn labelled(&mut self, kind: Kind, name: &str, arguments: &[&str]) -> Value {
        let object = self.read(kind, &format!("{name}.it"));
        let wanted = json!({
            "name": self.cloud.name("new"), "description": "new", "tags": ["new"], "metadata": { "new": "1" },
            "admin_state_up": false,
        });
        for argument in arguments {
            self.note(&format!("{name}.{argument}"), &unstamped(&object[argument]), wanted[argument].clone());
        }
        object
    }

    fn networks(&mut self) {
        let network = self.labelled(Kind::Network, "network", &["name", "description", "tags", "admin_state_up"]);
        self.note("network.mtu", &network["mtu"], 1300);
        self.note("network.dns_domain", &network["dns_domain"], "new.example.com.");
        self.note("network.port_security_enabled", &network["port_security_enabled"], false);

        let router = self.labelled(Kind::Router, "router", &["name", "description", "tags", "admin_state_up"]);
        let public = self.cloud.network_id(&self.cloud.public_network);
        self.note("router.external_network", &router["external_gateway_info"]["network_id"], public);

        let group = self.labelled(Kind::SecurityGroup, "security_group", &["name", "description", "tags"]);
        self.note("security_group.delete_default_rules", &group["security_group_rules"], json!([]));
        self.note("security_group.stateful", &group["stateful"], false);
    }

    fn subnets(&mut self) {
        let subnet = self.labelled(Kind::Subnet, "subnet", &["name", "description", "tags"]);
        self.note("subnet.gateway_ip", &subnet["gateway_ip"], "10.65.0.2");
        self.note("subnet.no_gateway", &self.read(Kind::Subnet, "subnet.isolated")["gateway_ip"], Value::Null);
        self.note("subnet.enable_dhcp", &subnet["enable_dhcp"], false);
        self.note("subnet.dns_nameservers", &subnet["dns_nameservers"], ["10.65.0.4"]);
        let (pools, routes) = (&subnet["allocation_pools"], &subnet["host_routes"]);
        self.note("subnet.allocation_pools", pools, json!([{ "start": "10.65.0.20", "end": "10.65.0.29" }]));
        self.note("subnet.allocation_pools[*].start", &pools[0]["start"], "10.65.0.20");
        self.note("subnet.allocation_pools[*].end", &pools[0]["end"], "10.65.0.29");
        self.note("subnet.host_routes", routes, json!([{ "destination": "10.2.0.0/16", "nexthop": "10.65.0.6" }]));
        self.note("subnet.host_routes[*].destination_cidr", &routes[0]["destination"], "10.2.0.0/16");
        self.note("subnet.host_routes[*].next_hop", &routes[0]["nexthop"], "10.65.0.6");
    }

    fn ports(&mut self) {
        let port = self.labelled(Kind::Port, "port", &["name", "description", "tags", "admin_state_up"]);
        self.note("port.fixed_ips", &port_ips(&port).into(), ["10.67.1.20"]);
        self.note("port.fixed_ips[*].ip_address", &port["fixed_ips"][0]["ip_address"], "10.67.1.20");
        self.note("port.fixed_ips[*].subnet_id", &port["fixed_ips"][0]["subnet_id"], self.id("subnet.wired[1]"));
        self.note("port.security_group_ids", &port["security_groups"], [self.id("security_group.joined")]);
        self.note("port.dns_name", &port["dns_name"], "new");
        self.note("port.vnic_type", &port["binding:vnic_type"], "direct");
        let (options, option) =
            (&port["extra_dhcp_opts"], json!({ "opt_name": "new", "opt_value": "2", "ip_version": 6 }));
        self.note("port.extra_dhcp_options", options, json!([option]));
        for (argument, field) in [("name", "opt_name"), ("value", "opt_value"), ("ip_version", "ip_version")] {
            self.note(&format!("port.extra_dhcp_options[*].{argument}"), &options[0][field], option[field].clone());
        }
        let (pairs, ip, mac) = (&port["allowed_address_pairs"], "10.68.0.2", "fa:16:3e:00:00:02");
        self.note("port.allowed_address_pairs", pairs, json!([{ "ip_address": ip, "mac_address": mac }]));
        self.note("port.allowed_address_pairs[*].ip_address", &pairs[0]["ip_address"], ip);
        self.note("port.allowed_address_pairs[*].mac_address", &pairs[0]["mac_address"], mac);
        self.note(
            "port.port_security_enabled",
            &self.read(Kind::Port, "port.unguarded")["port_security_enabled"],
            false,
        );
    }

    fn addresses(&mut self) {
        let address = self.labelled(Kind::Address, "address", &["description", "tags"]);
        let ports = self.cloud.server_ports(&self.id("server.on_volume"));
        self.note("address.server_id", &address["port_id"], ports[0]["id"].clone());
        self.note("address.port_id", &self.read(Kind::Address, "address.on_port")["port_id"], self.id("port.reached"));
        let second_ip = self.terraform.attributes("steady_port.two_ips")["all_fixed_ips"][1].take();
        self.note("address.fixed_ip", &self.read(Kind::Address, "address.on_ip")["fixed_ip_address"], second_ip);

        let path = format!("/floatingips/{}/port_forwardings", self.id("address.shared"));
        let forwarding = &self.cloud.api.get(Service::Network, &path)["port_forwardings"][0];
        self.note("port_forwarding.internal_port", &forwarding["internal_port"], 81);
        self.note("port_forwarding.description", &forwarding["description"], "new");
    }

    fn rule_blocks(&mut self) {
        let rules = list(&self.read(Kind::SecurityGroup, "security_group.with_rules")["security_group_rules"]);
        let rule =
            |description: &str| rules.iter().find(|rule| rule["description"] == description).unwrap_or(&Value::Null);
        self.note("security_group.rule", &rules.len().into(), 3);
        let wanted = json!({
            "direction": "egress", "ethertype": "IPv6", "protocol": "udp", "port_range_min": 81, "port_range_max": 91,
            "remote_ip_prefix": "2001:db8::/32", "description": "new",
        });
        for (argument, wanted) in wanted.as_object().unwrap() {
            self.note(&format!("security_group.rule[*].{argument}"), &rule("new")[argument], wanted.clone());
        }
        for (argument, group) in [("remote_group_id", "joined"), ("remote_self", "with_rules")] {
            let wanted = self.id(&format!("security_group.{group}"));
            self.note(&format!("security_group.rule[*].{argument}"), &rule(group)["remote_group_id"], wanted);
        }
    }

    fn dns(&mut self) {
        let zone = self.labelled(Kind::Zone, "dns_zone", &["description"]);
        self.note("dns_zone.email", &zone["email"], "new@example.com");
        self.note("dns_zone.ttl", &zone["ttl"], 120);
        let set = self.cloud.record_set(&self.id("dns_record_set.it"));
        self.note("dns_record_set.description", &unstamped(&set["description"]), "new");
        self.note("dns_record_set.records", &set["records"], ["192.0.2.2"]);
        self.note("dns_record_set.ttl", &set["ttl"], Value::Null);
    }

    fn server(&mut self) {
        let (cloud, id) = (self.cloud, self.id("server.it"));
        let server = self.labelled(Kind::Server, "server", &["name", "description", "tags", "metadata"]);
        // The tests' own client speaks too old a version to be shown it.
        self.note("server.hostname", &self.terraform.attributes("data.steady_server.it")["hostname"], "new");
        self.note("server.flavor", &server["flavor"]["original_name"], &*cloud.bigger_flavor);
        self.note("server.power_state", &server["status"], "SHUTOFF");

        let (ports, wired, given) = (cloud.server_ports(&id), self.id("network.wired"), self.id("port.given"));
        let second = ports.iter().find(|port| port["network_id"] == wired).unwrap_or(&Value::Null);
        let first = ports.iter().find(|port| port["network_id"] != wired && port["id"] != given).unwrap();
        self.note("server.networks", &ports.len().into(), 3);
        self.note("server.networks[*].network", &second["network_id"], wired);
        self.note("server.networks[*].fixed_ip", &second["fixed_ips"][0]["ip_address"], "10.67.0.30");
        self.note("server.networks[*].admin_state_up", &second["admin_state_up"], false);
        let pair = &second["allowed_address_pairs"][0]["ip_address"];
        self.note("server.networks[*].allowed_address_pairs", pair, "10.68.0.9");
        self.note("server.networks[*].port", &self.read(Kind::Port, "port.given")["device_id"], id);
        let groups = json!([first["security_groups"], second["security_groups"]]);
        self.note("server.security_groups", &groups, vec![[self.id("security_group.joined")]; 2]);

        let addresses = cloud.api.get(Service::Network, &format!("/floatingips?port_id={}", text(&first["id"])));
        let address = &addresses["floatingips"][0];
        self.note("server.public_address", &address["port_id"], first["id"].clone());
        self.note("server.public_network", &address["floating_network_id"], cloud.network_id(&cloud.public_network));
    }

    fn images(&mut self) {
        self.labelled(Kind::Snapshot, "volume_snapshot", &["name", "description", "metadata"]);
        let image = self.labelled(Kind::Image, "image", &["name", "tags"]);
        self.note("image.properties", &json!([image["old"], image["new"]]), json!([null, "1"]));
        self.note("image.visibility", &image["visibility"], "shared");
        self.note("image.protected", &image["protected"], false);
        self.note("image.hidden", &image["os_hidden"], true);
        self.note("image.min_disk", &image["min_disk"], 1);
        self.note("image.min_ram", &image["min_ram"], 64);
    }

    fn volumes(&mut self, volume_type: &str) {
        let volume = self.labelled(Kind::Volume, "volume", &["name", "description", "metadata"]);
        self.note("volume.size", &volume["size"], 2);
        self.note("volume.volume_type", &volume["volume_type"], volume_type);

        let moved = &self.read(Kind::Volume, "volume.moved")["attachments"][0]["server_id"];
        self.note("volume_attachment.server_id", moved, self.id("server.other"));

        let attached = list(&self.read(Kind::Server, "server.with_volumes")["os-extended-volumes:volumes_attached"]);
        let id = |index: usize| {
            text(&self.terraform.attributes("steady_server.with_volumes")["attached_volumes"][index]["id"])
        };
        let [renamed, data] = [0, 1].map(|index| self.cloud.find(Kind::Volume, &id(index)).unwrap());
        let own = attached.iter().find(|each| each["id"] == data["id"]).unwrap();
        self.note("server.volumes", &attached.len().into(), 3);
        self.note("server.volumes[*].size", &data["size"], 2);
        self.note("server.volumes[*].name", &renamed["name"], self.cloud.name("new"));
        self.note("server.volumes[*].type", &data["volume_type"], volume_type);
        self.note("server.volumes[*].delete_on_termination", &own["delete_on_termination"], true);
        let holder = &self.read(Kind::Volume, "volume.given")["attachments"][0]["server_id"];
        self.note("server.volumes[*].id", holder, self.id("server.with_volumes"));

        let root = &self.read(Kind::Server, "server.on_volume")["os-extended-volumes:volumes_attached"][0];
        self.note("server.boot_volume.size", &self.cloud.find(Kind::Volume, &text(&root["id"])).unwrap()["size"], 2);
        self.note("server.boot_volume.delete_on_termination", &root["delete_on_termination"], true);
    }
}

mod any_cloud {
    use super::*;

    #[test]
    fn every_in_place_argument_of_every_resource_changes_in_the_cloud() {
        let cloud = Cloud::any();
        let types = list(&cloud.api.get(Service::Volume, "/types")["volume_types"]);
        let types = [types.first(), types.last()].map(|kind| text(&kind.unwrap()["name"]));
        let terraform = cloud.terraform();
        terraform.config(include_str!("in_place.tf"));
        let apply = |round: usize| {
            terraform
                .write("round.tf.json", &json!({ "locals": { "round": round, "volume_types": types } }).to_string());
            (terraform.apply(), Readings::take(&cloud, &terraform, &types[1]))
        };

        let (_, before) = apply(0);
        let covered = BTreeSet::from_iter(
            before
                .keys()
                .cloned()
                .chain(crate::load_balancers::in_place::covered())
                .chain(NOT_IN_THE_CLOUD.map(Into::into))
                .chain(NOT_FOR_MEMBERS.map(Into::into)),
        );
        let arguments = in_place_arguments();
        let odd = Vec::from_iter(arguments.symmetric_difference(&covered));
        assert!(odd.is_empty(), "in place and not covered, or the reverse: {odd:?}");
        for (argument, (shown, wanted)) in before {
            // A real cloud may have only one type.
            let cannot_change =
                argument.ends_with("type") && argument.contains("volume") && cloud.is_real() && types[0] == types[1];
            assert!(shown != wanted || cannot_change, "{argument} is {wanted} from the start");
        }

        let (change, after) = apply(1);
        assert!(
            change
                .events("planned_change")
                .iter()
                .all(|event| ["update", "read"].contains(&&*text(&event["change"]["action"]))),
            "{change}"
        );
        let wrong = Vec::from_iter(after.iter().filter(|(_, (shown, wanted))| shown != wanted));
        assert!(wrong.is_empty(), "shown by the cloud, and wanted: {wrong:#?}");
        terraform.assert_no_changes();
    }
}
