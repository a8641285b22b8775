//! Every resource has a data source and a list resource, which show what the resource shows.

use serde_json::Value;

use crate::support::{Cloud, Workspace, text};

/// One of each, spelled as a lookup would spell it, and a second volume that a filter must leave out.
const EVERYTHING: &str = r#"
resource "steady_key_pair" "it" {
  name       = "${local.prefix}-it"
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGVlZWVlZWVlZWVlZWVlZWVlZWVlZWVlZWVlZWVlZWVl test"
}
resource "steady_application_credential" "it" {
  name = "${local.prefix}-it"
}
resource "steady_dns_zone" "it" {
  name  = "${local.prefix}-it.test."
  email = "${local.prefix}@example.com"
}
resource "steady_dns_record_set" "it" {
  zone_id = steady_dns_zone.it.id
  name    = "www.${steady_dns_zone.it.name}"
  type    = "TXT"
  records = ["two words", "word"]
}
resource "steady_server_group" "it" {
  name   = "${local.prefix}-it"
  policy = "soft-anti-affinity"
}
resource "steady_network" "it" {
  name        = "${local.prefix}-it"
  description = "a network"
  tags        = [local.prefix, "b"]
}
resource "steady_subnet" "it" {
  name            = "${local.prefix}-it"
  network_id      = steady_network.it.id
  cidr            = "10.40.0.0/24"
  dns_nameservers = ["192.0.2.2", "192.0.2.1"]
  tags            = [local.prefix, "b"]
}
resource "steady_router" "it" {
  name             = "${local.prefix}-it"
  external_network = local.public_network
  tags             = [local.prefix, "b"]
}
resource "steady_router_interface" "it" {
  router_id = steady_router.it.id
  subnet_id = steady_subnet.it.id
}
resource "steady_security_group" "it" {
  name = "${local.prefix}-it"
  tags = [local.prefix, "b"]
}
resource "steady_security_group_rule" "it" {
  security_group_id = steady_security_group.it.id
  direction         = "ingress"
  protocol          = "tcp"
  port_range_min    = 8000
  port_range_max    = 8080
  remote_ip_prefix  = "192.0.2.0/24"
}
resource "steady_port" "it" {
  name               = "${local.prefix}-it"
  network_id         = steady_subnet.it.network_id
  security_group_ids = [steady_security_group.it.id]
  tags               = [local.prefix, "b"]
}
resource "steady_address" "it" {
  network     = local.public_network
  description = "a spare"
  tags        = [local.prefix, "b"]
}
resource "steady_server" "it" {
  name            = "${local.prefix}-it"
  flavor          = local.flavor
  image           = local.image
  networks        = [{ network = local.network }]
  security_groups = [steady_security_group.it.name]
  key_pair        = steady_key_pair.it.name
  metadata        = { role = "web" }
  tags            = [local.prefix, "b"]
}
resource "steady_fleet" "it" {
  name     = "${local.prefix}-it"
  size     = 1
  flavor   = local.flavor
  image    = local.image
  networks = [{ network = local.network }]
}
resource "steady_address" "linked" {
  count   = 2
  network = local.public_network
}
resource "steady_address_association" "it" {
  address   = steady_address.linked[0].id
  server_id = steady_server.it.id
}
resource "steady_port" "forwarded" {
  network_id = steady_network.it.id
  depends_on = [steady_router_interface.it]
}
resource "steady_port_forwarding" "it" {
  address_id    = steady_address.linked[1].id
  external_port = 2222
  port_id       = steady_port.forwarded.id
  internal_port = 22
  description   = "a forwarding"
}
resource "steady_router_route" "it" {
  router_id        = steady_router_interface.it.router_id
  destination_cidr = "192.0.2.0/24"
  next_hop         = "10.40.0.254"
}
resource "steady_network" "routed" {
  name = "${local.prefix}-routed"
}
resource "steady_subnet" "routed" {
  network_id = steady_network.routed.id
  cidr       = "10.42.0.0/24"
  lifecycle { ignore_changes = [host_routes] }
}
resource "steady_subnet_route" "it" {
  subnet_id        = steady_subnet.routed.id
  destination_cidr = "192.0.2.0/24"
  next_hop         = "10.42.0.254"
}
resource "steady_load_balancer" "it" {
  name      = "${local.prefix}-it"
  subnet_id = steady_subnet.it.id
  tags      = [local.prefix, "b"]
}
resource "steady_lb_listener" "it" {
  name             = "${local.prefix}-it"
  load_balancer_id = steady_load_balancer.it.id
  protocol         = "HTTP"
  port             = 80
  tags             = [local.prefix, "b"]
}
resource "steady_lb_pool" "it" {
  name        = "${local.prefix}-it"
  listener_id = steady_lb_listener.it.id
  protocol    = "HTTP"
  tags        = [local.prefix, "b"]
}
resource "steady_lb_member" "it" {
  name    = "${local.prefix}-it"
  pool_id = steady_lb_pool.it.id
  address = "10.40.0.200"
  port    = 8080
  tags    = [local.prefix, "b"]
}
resource "steady_lb_monitor" "it" {
  name    = "${local.prefix}-it"
  pool_id = steady_lb_pool.it.id
  type    = "HTTP"
  tags    = [local.prefix, "b"]
}
resource "steady_lb_policy" "it" {
  name        = "${local.prefix}-it"
  listener_id = steady_lb_listener.it.id
  action      = "REJECT"
  tags        = [local.prefix, "b"]
}
resource "steady_lb_rule" "it" {
  policy_id = steady_lb_policy.it.id
  type      = "PATH"
  value     = "/admin"
  tags      = [local.prefix, "b"]
}
resource "steady_volume" "it" {
  name     = "${local.prefix}-it"
  size     = 1
  metadata = { backup = "daily" }
}
resource "steady_volume" "other" {
  name = "${local.prefix}-it-too"
  size = 1
}
resource "steady_volume_snapshot" "it" {
  name      = "${local.prefix}-it"
  volume_id = steady_volume.other.id
  metadata  = { of = local.prefix }
}
resource "steady_image" "it" {
  name        = "${local.prefix}-it"
  file        = abspath("versions.tf")
  disk_format = "raw"
  tags        = [local.prefix, "b"]
  properties  = { of = local.prefix }
}
resource "steady_volume_attachment" "it" {
  server_id = steady_server.it.id
  volume_id = steady_volume.it.id
}
"#;

/// For each resource, sets of filters that pick out its one object even in a shared project. A filter with no value
/// takes that of the resource.
const FILTERS: [(&str, &[&str]); 30] = [
    ("steady_address", &["ip", "tags", "tags; unattached = true"]),
    ("steady_address_association", &["ip", "ip; fixed_ip"]),
    ("steady_application_credential", &["name"]),
    ("steady_dns_record_set", &["name", "zone_id; type", "zone_id; name"]),
    ("steady_dns_zone", &["name", "email; type"]),
    ("steady_fleet", &["name"]),
    ("steady_image", &["name", "tags", "properties", "name; visibility; owner"]),
    ("steady_key_pair", &["name"]),
    ("steady_lb_listener", &["name", "tags", "load_balancer_id; protocol; port"]),
    ("steady_lb_member", &["pool_id", "name", "tags", "pool_id; address; port"]),
    ("steady_lb_monitor", &["name", "tags", "pool_id; type"]),
    ("steady_lb_policy", &["name", "tags", "listener_id; action"]),
    ("steady_lb_pool", &["name", "tags", "load_balancer_id; protocol"]),
    ("steady_lb_rule", &["policy_id", "tags", "policy_id; type; value"]),
    ("steady_load_balancer", &["name", "tags", "subnet_id; private_ip"]),
    ("steady_network", &["name", "tags", "name; external = false; shared = false"]),
    ("steady_port", &["name", "tags", "network_id; mac_address"]),
    ("steady_port_forwarding", &["address_id", "address_id; protocol; external_port"]),
    ("steady_router", &["name", "tags"]),
    ("steady_router_interface", &["router_id", "subnet_id"]),
    ("steady_router_route", &["router_id", "router_id; destination_cidr; next_hop"]),
    ("steady_security_group", &["name", "tags"]),
    (
        "steady_security_group_rule",
        &["security_group_id; direction", "security_group_id; protocol", "security_group_id; port_range_min"],
    ),
    ("steady_server", &["name", "tags"]),
    ("steady_server_group", &["name"]),
    ("steady_subnet", &["name", "tags", "network_id; cidr", "network_id; ip_version"]),
    ("steady_subnet_route", &["subnet_id", "subnet_id; destination_cidr; next_hop"]),
    ("steady_volume", &["name"]),
    ("steady_volume_attachment", &["server_id", "volume_id"]),
    ("steady_volume_snapshot", &["name", "volume_id", "metadata"]),
];

/// Each contradicts the resource, so it must find nothing beside a filter that matches.
const MISMATCHES: [(&str, &str); 21] = [
    ("steady_address", "ip; unattached = false"),
    ("steady_dns_record_set", "name; type = \"A\""),
    ("steady_dns_record_set", "zone_id; type = \"A\""),
    ("steady_dns_zone", "name; type = \"SECONDARY\""),
    ("steady_lb_listener", "load_balancer_id; port = 81"),
    ("steady_lb_member", "pool_id; address = \"10.40.0.201\""),
    ("steady_lb_rule", "policy_id; value = \"/other\""),
    ("steady_network", "name; external = true"),
    ("steady_network", "name; shared = true"),
    ("steady_port", "network_id; mac_address = \"02:00:00:00:00:01\""),
    ("steady_port_forwarding", "address_id; external_port = 2223"),
    ("steady_router_route", "router_id; next_hop = \"10.40.0.253\""),
    ("steady_router", "name; tags = [local.prefix, \"other\"]"),
    ("steady_security_group_rule", "security_group_id; protocol = \"udp\""),
    ("steady_security_group_rule", "security_group_id; port_range_min = 8001"),
    ("steady_server", "name; tags = [local.prefix, \"other\"]"),
    ("steady_subnet", "network_id; ip_version = 6"),
    ("steady_port", "network_id; device_id = \"other\""),
    ("steady_port", "network_id; device_owner = \"other\""),
    ("steady_port", "network_id; fixed_ip = \"192.0.2.1\""),
    ("steady_subnet", "network_id; cidr = \"10.41.0.0/24\""),
];

/// What the cloud never shows.
const UNREADABLE: [&str; 14] = [
    "disable_status_check",
    "force_destroy",
    "generate",
    "private_key",
    "scratch_disks",
    "secret",
    "swap_size",
    "file",
    "url",
    "url_username",
    "url_password",
    "source_checksum",
    "decompress",
    "web_download",
];

fn everything(cloud: &Cloud) -> Workspace<'_> {
    let maker = cloud.terraform();
    maker.config(EVERYTHING).apply();
    maker
}

fn arguments(filters: &str, resource: &Value) -> String {
    let line = |filter: &str| match filter.contains('=') {
        true => format!("{filter}\n"),
        false => format!("{filter} = {}\n", resource[filter]),
    };
    filters.split("; ").map(line).collect()
}

fn data(kind: &str, label: &str, arguments: &str) -> String {
    format!("data {kind:?} {label:?} {{\n{arguments}\n}}\n")
}

fn list_block(kind: &str, label: &str, arguments: &str) -> String {
    format!("list {kind:?} {label:?} {{\nprovider = steady\nconfig {{\n{arguments}\n}}\n}}\n")
}

/// Imports all that the query finds by the configuration that it generates, and gives the ids.
#[track_caller]
fn import_by_query(cloud: &Cloud, query: &str) -> Vec<(String, String)> {
    let adopter = cloud.terraform();
    adopter.write("all.tfquery.hcl", query).run(&["query", "-generate-config-out=generated.tf"]).succeeded();
    assert!(!adopter.read("generated.tf").contains("steady:"), "a stamp shows: {}", adopter.read("generated.tf"));
    adopter.apply().says(&["imported, 0 added, 0 changed, 0 destroyed"]);
    adopter.assert_no_changes();
    let kind_and_id = |(address, instance): (String, Value)| {
        (address.split('.').next().unwrap().to_owned(), text(&instance["attributes"]["id"]))
    };
    adopter.instances().into_iter().map(kind_and_id).collect()
}

#[test]
fn a_query_with_no_filters_imports_a_whole_project_and_then_plans_nothing() {
    let cloud = Cloud::stock();
    let maker = everything(&cloud);
    cloud.forget_requests();
    let query = FILTERS.map(|(kind, _)| format!("list {kind:?} \"all\" {{\nprovider = steady\n}}\n"));
    let imported = import_by_query(&cloud, &query.concat());
    for (kind, _) in FILTERS {
        assert!(imported.contains(&(kind.to_owned(), maker.id(&format!("{kind}.it")))), "{kind}: {imported:?}");
    }
    assert_eq!(cloud.writes(), Vec::<Value>::new());
}

#[test]
fn lookups_that_run_together_share_a_listing() {
    let cloud = Cloud::stock();
    let ids = Vec::from_iter((0..60).map(|index| cloud.add_group(&index.to_string())));
    let lookups = data("steady_security_group", "named", "count = 60\nname = \"${local.prefix}-${count.index}\"")
        + &data("steady_image", "same", "count = 60\nname = local.image");
    cloud.forget_requests();
    let terraform = cloud.terraform();
    terraform.config(&lookups).apply();
    for (index, id) in ids.iter().enumerate() {
        assert_eq!(terraform.id(&format!("data.steady_security_group.named[{index}]")), *id);
    }
    for path in ["security-groups", "images"] {
        assert!(cloud.requests(&format!("GET .*/{path}")).len() < 60, "each lookup listed {path} by itself");
    }
}

mod any_cloud {
    use super::*;
    use crate::support::Output;

    #[test]
    fn every_resource_has_a_data_source_with_its_attributes_and_a_list_resource() {
        let cloud = Cloud::any();
        let terraform = cloud.terraform();
        let resources = terraform.types("resource_schemas");
        assert_eq!(resources, FILTERS.map(|(kind, _)| kind), "these tests must cover every resource");

        let schema = terraform.run(&["providers", "schema", "-json"]).succeeded().json();
        let schema = &schema["provider_schemas"]["terraform.local/steady/steady"];
        for kind in resources {
            assert!(schema["list_resource_schemas"][&kind].is_object(), "{kind} has no list resource");
            let reported = &schema["data_source_schemas"][&kind]["block"]["attributes"];
            assert!(reported.is_object(), "{kind} has no data source");
            for (name, attribute) in schema["resource_schemas"][&kind]["block"]["attributes"].as_object().unwrap() {
                let is_reported = name != "ledger"
                    && (&*kind, &**name) != ("steady_fleet", "records")
                    && !UNREADABLE.contains(&name.as_str())
                    && attribute["write_only"] != true;
                assert_eq!(reported[name].is_object(), is_reported, "`{name}` in the data source {kind}");
            }
        }
    }

    #[test]
    fn each_data_source_finds_its_object_by_id_and_by_each_filter_and_reports_the_resources_values() {
        let cloud = Cloud::any();
        let (maker, reader) = (everything(&cloud), cloud.terraform());
        // A listener gets its default pool only after its own create.
        maker.refresh();
        let lookups = FILTERS.iter().flat_map(|(kind, filters)| {
            let resource = maker.attributes(&format!("{kind}.it"));
            let numbered = ["id"].iter().chain(*filters).enumerate();
            numbered.map(move |(index, filters)| (kind, format!("by{index}"), filters, resource.clone()))
        });
        let block = |(kind, label, filters, resource): (&&str, String, &&str, Value)| {
            data(kind, &label, &arguments(filters, &resource))
        };
        reader.config(&String::from_iter(lookups.clone().map(block))).apply();

        for (kind, label, filters, resource) in lookups {
            let found = reader.attributes(&format!("data.{kind}.{label}"));
            // A lookup may fill in an argument that was left out. Nova shows a member no user data. It has no blocks.
            let known = resource.as_object().unwrap().iter();
            for (name, value) in known.filter(|(name, value)| {
                !value.is_null()
                    && !UNREADABLE.contains(&name.as_str())
                    && (*kind, name.as_str()) != ("steady_fleet", "records")
                    && !["user_data_sha1", "rule", "access_rule", "secret", "load_balancer", "file"]
                        .contains(&name.as_str())
            }) {
                assert_eq!(found[name], *value, "`{name}` of {kind}, found by {filters}");
            }
        }
    }

    #[track_caller]
    fn error_of(refused: &Output, address: &str) -> String {
        let error = refused.diagnostics("error").into_iter().find(|error| error["address"] == address);
        let error = error.unwrap_or_else(|| panic!("{address} has no error: {refused}"));
        format!("{} {}", text(&error["summary"]), text(&error["detail"]))
    }

    #[test]
    fn a_data_source_that_finds_nothing_says_what_it_looked_for() {
        let cloud = Cloud::any();
        let (maker, reader) = (everything(&cloud), cloud.terraform());
        let (id, name) = (uuid::Uuid::new_v4().to_string(), cloud.name("i"));
        let mut lookups = Vec::new();
        for (kind, filters) in FILTERS {
            lookups.push((kind, format!("id = {id:?}"), id.clone()));
            // It is the start of a name that exists, and Nova would take it for a pattern.
            lookups.extend(filters.contains(&"name").then(|| (kind, format!("name = {name:?}"), name.clone())));
        }
        for (kind, filters) in MISMATCHES {
            let resource = maker.attributes(&format!("{kind}.it"));
            lookups.push((kind, arguments(filters, &resource), text(&resource[filters.split(';').next().unwrap()])));
        }
        let blocks =
            lookups.iter().enumerate().map(|(index, (kind, lines, _))| data(kind, &format!("by{index}"), lines));
        let refused = reader.config(&String::from_iter(blocks)).plan_fails();

        for (index, (kind, lines, wanted)) in lookups.iter().enumerate() {
            let error = error_of(&refused, &format!("data.{kind}.by{index}"));
            assert!(error.contains(wanted), "{kind} with {lines} gave: {error}");
        }
    }

    #[test]
    fn a_data_source_that_finds_several_names_them() {
        let pairs = [
            ("steady_network", "name = local.prefix", ""),
            ("steady_router", "name = local.prefix", ""),
            ("steady_security_group", "name = local.prefix", ""),
            ("steady_server_group", "name = local.prefix", "policy = \"affinity\""),
            ("steady_volume", "name = local.prefix", "size = 1"),
            ("steady_address", "tags = [local.prefix]", "network = local.public_network"),
            ("steady_port", "name = local.prefix", "network_id = steady_network.pair[0].id"),
            (
                "steady_subnet",
                "name = local.prefix",
                "network_id = steady_network.pair[1].id\ncidr = \"10.4${count.index}.0.0/24\"",
            ),
        ];
        let cloud = Cloud::any();
        let (maker, reader) = (cloud.terraform(), cloud.terraform());
        let resources = pairs
            .map(|(kind, shared, rest)| format!("resource {kind:?} \"pair\" {{\ncount = 2\n{shared}\n{rest}\n}}\n"));
        maker.config(&resources.concat()).apply();

        let refused = reader.config(&pairs.map(|(kind, shared, _)| data(kind, "one", shared)).concat()).plan_fails();
        for (kind, ..) in pairs {
            let error = error_of(&refused, &format!("data.{kind}.one"));
            assert!((0..2).all(|index| error.contains(&maker.id(&format!("{kind}.pair[{index}]")))), "{error}");
        }
    }

    #[test]
    fn a_query_over_every_kind_heeds_each_filter_and_imports_what_then_plans_nothing() {
        let cloud = Cloud::any();
        let maker = everything(&cloud);
        let block = |kind: &str, label: &str, filters: &str| {
            list_block(kind, label, &arguments(filters, &maker.attributes(&format!("{kind}.it"))))
        };

        let (mut query, mut expected) = (String::new(), Vec::new());
        for (kind, filters) in FILTERS {
            for (index, filters) in filters.iter().enumerate() {
                query += &block(kind, &format!("by{index}"), filters);
                expected.push((format!("list.{kind}.by{index}"), maker.id(&format!("{kind}.it"))));
            }
        }
        for (index, (kind, filters)) in MISMATCHES.into_iter().enumerate() {
            query += &block(kind, &format!("none{index}"), filters);
        }
        let listed = cloud.terraform().write("all.tfquery.hcl", &query).run(&["query", "-json"]).succeeded();
        let row = |event: &Value| {
            let found = &event["list_resource_found"];
            (text(&found["address"]), text(&found["identity"]["id"]))
        };
        let mut found = Vec::from_iter(listed.events("list_resource_found").iter().map(row));
        found.sort();
        expected.sort();
        assert_eq!(found, expected);

        let mut imported =
            import_by_query(&cloud, &FILTERS.map(|(kind, filters)| block(kind, "it", filters[0])).concat());
        imported.sort();
        assert_eq!(imported, FILTERS.map(|(kind, _)| (kind.to_owned(), maker.id(&format!("{kind}.it")))));
    }
}
