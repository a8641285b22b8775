//! Mistakes that a plan finds before anything is made.

use crate::support::{Cloud, Service};

#[test]
fn each_mistake_is_named_at_its_argument_before_any_write() {
    let rule = |lines| ("security_group_rule", format!("security_group_id = \"g\"\ndirection = \"ingress\"\n{lines}"));
    let subnet = |lines| ("subnet", format!("network_id = \"n\"\ncidr = \"10.0.0.0/24\"\n{lines}"));
    let six = |length, lines| {
        ("subnet", format!("network_id = \"n\"\ncidr = \"2001:db8::{length}\"\nipv6_address_mode = \"slaac\"\n{lines}"))
    };
    let port = |lines| ("port", format!("network_id = \"n\"\n{lines}"));
    let volume = |lines| ("volume", format!("size = 1\n{lines}"));
    let other = |kind, lines: &str| (kind, lines.to_owned());
    let by_themselves = [
        (rule("protocol = \"tpc\""), "protocol", "a name such as"),
        (rule("protocol = \"gre\"\nport_range_min = 22"), "protocol", "one that has ports"),
        (rule("protocol = \"tcp\"\nport_range_min = 90\nport_range_max = 80"), "port_range_min", "not be above"),
        (rule("protocol = \"tcp\"\nport_range_min = 70000"), "port_range_min", "0 to 65535"),
        (rule("protocol = \"icmp\"\nport_range_min = 300"), "port_range_min", "ICMP type"),
        (rule("ethertype = \"IPv4\"\nremote_ip_prefix = \"::/0\""), "ethertype", "that of `remote_ip_prefix`"),
        (rule("remote_ip_prefix = \"10.0.0.0/33\""), "remote_ip_prefix", "CIDR"),
        (subnet("ip_version = 6"), "ip_version", "must be 4"),
        (subnet("no_gateway = true\ngateway_ip = \"10.0.0.1\""), "gateway_ip", "no_gateway"),
        (subnet("allocation_pools = [{ start = \"10.0.0.9\", end = \"10.0.1.9\" }]"), "allocation_pools", "no range"),
        (subnet("dns_nameservers = [\"dns.example\"]"), "dns_nameservers", "IP address"),
        (subnet("dns_nameservers = [\"2001:db8::1\"]"), "dns_nameservers", "in IPv4"),
        (subnet("host_routes = [{ destination_cidr = \"::/0\", next_hop = \"10.0.0.9\" }]"), "host_routes", "in IPv4"),
        (other("subnet", "network_id = \"n\"\ncidr = \"10.0.0.0/31\""), "cidr", "at least 4"),
        (six("/56", ""), "ipv6_address_mode", "/64"),
        (six("/64", "enable_dhcp = false"), "ipv6_address_mode", "needs `enable_dhcp`"),
        (six("/64", "ipv6_ra_mode = \"dhcpv6-stateful\""), "ipv6_ra_mode", "the same as"),
        (other("network", "name = \"web \""), "name", "white space"),
        (port("fixed_ips = [{}]"), "fixed_ips", "needs a `subnet_id`"),
        (port("port_security_enabled = false\nsecurity_group_ids = [\"g\"]"), "security_group_ids", "must be empty"),
        (volume("metadata = { \"steady:stamp\" = \"x\" }"), "metadata", "Steady's own"),
        (volume("image = \"cirros\"\nsnapshot_id = \"s\""), "image", "together with"),
        (other("security_group", "name = \"Default\""), "name", "every project has"),
        (other("key_pair", "name = \"k\"\npublic_key = \"~/.ssh/id.pub\""), "public_key", "OpenSSH"),
        (
            other("server_group", "name = \"g\"\npolicy = \"affinity\"\nmax_server_per_host = 2"),
            "max_server_per_host",
            "anti-affinity",
        ),
    ];
    let by_asking = [
        (volume("image = \"debain\""), "image", "debian-12"),
        (volume("volume_type = \"slow\""), "volume_type", "fast"),
        (volume("image = \"empty\""), "image", "is queued"),
        (volume("snapshot_id = \"gone\""), "snapshot_id", "no snapshot"),
        (other("router", "external_network = \"private\""), "external_network", "not an external network"),
    ];
    let cloud = Cloud::sandbox();
    cloud.api.post(Service::Image, "/images", serde_json::json!({ "name": "empty" }));
    cloud.forget_requests();
    let terraform = cloud.terraform();
    for cases in [&by_themselves[..], &by_asking] {
        terraform.config(&String::from_iter(cases.iter().enumerate().map(|(index, ((kind, lines), ..))| {
            format!("resource \"steady_{kind}\" \"case_{index}\" {{\n{lines}\n}}\n")
        })));
        let errors = terraform.plan_fails().diagnostics("error");
        for (index, (_, attribute, words)) in cases.iter().enumerate() {
            let is_it = |error: &serde_json::Value| {
                let text = |pointer| error.pointer(pointer).and_then(|text| text.as_str()).unwrap_or_default();
                text("/snippet/context").ends_with(&format!("\"case_{index}\""))
                    && text("/snippet/code").starts_with(attribute)
                    && text("/detail").contains(words)
            };
            assert!(errors.iter().any(is_it), "no error at {attribute} says {words:?}: {errors:#?}");
        }
    }
    assert!(cloud.writes().is_empty());
}

#[test]
fn a_private_key_given_as_the_public_one_is_refused_and_not_printed() {
    let cloud = Cloud::sandbox();
    let terraform = cloud.terraform();
    terraform.write("id", "-----BEGIN OPENSSH PRIVATE KEY-----\nc2VjcmV0\n-----END OPENSSH PRIVATE KEY-----\n");
    terraform.config("resource \"steady_key_pair\" \"key\" {\nname = \"key\"\npublic_key = file(\"id\")\n}");
    terraform.plan_fails().says(&["got a private key"]).never_says(&["c2VjcmV0"]).points_at("public_key");
}
