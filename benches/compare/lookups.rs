//! Each data source, in both providers' words. They find what `configurations/lookups/setup.tf` makes.

use crate::workspace::Side;

/// A type without the provider's name, and its arguments, separated by semicolons.
type Block = (&'static str, &'static str);

pub struct Lookup {
    pub name: &'static str,
    steady: Block,
    /// Together they give the same facts. Empty if the Go provider has none.
    peer: &'static [Block],
}

#[rustfmt::skip]
pub static ALL: &[Lookup] = &[
    Lookup { name: "network", steady: ("network", "name = local.given.name"), peer: &[("networking_network_v2", "name = local.given.name")] },
    Lookup { name: "subnet", steady: ("subnet", "name = local.given.name"), peer: &[("networking_subnet_v2", "name = local.given.name")] },
    Lookup { name: "port", steady: ("port", "name = local.given.name"), peer: &[("networking_port_v2", "name = local.given.name")] },
    Lookup { name: "router", steady: ("router", "name = local.given.name"), peer: &[("networking_router_v2", "name = local.given.name")] },
    Lookup { name: "security-group", steady: ("security_group", "name = local.given.name"), peer: &[("networking_secgroup_v2", "name = local.given.name")] },
    Lookup { name: "address", steady: ("address", "ip = local.given.ip"), peer: &[("networking_floatingip_v2", "address = local.given.ip")] },
    Lookup { name: "key-pair", steady: ("key_pair", "name = local.given.name"), peer: &[("compute_keypair_v2", "name = local.given.name")] },
    Lookup { name: "server", steady: ("server", "id = local.given.server_id"), peer: &[("compute_instance_v2", "id = local.given.server_id")] },
    Lookup { name: "server-group", steady: ("server_group", "name = local.given.name"), peer: &[("compute_servergroup_v2", "name = local.given.name")] },
    Lookup { name: "volume", steady: ("volume", "name = local.given.name"), peer: &[("blockstorage_volume_v3", "name = local.given.name")] },
    Lookup { name: "image", steady: ("image", "name = local.image; most_recent = true"), peer: &[("images_image_v2", "name = local.image; most_recent = true")] },
    Lookup { name: "images", steady: ("images", "name = local.image"), peer: &[("images_image_ids_v2", "name = local.image")] },
    Lookup { name: "flavor", steady: ("flavor", "name = local.flavor"), peer: &[("compute_flavor_v2", "name = local.flavor")] },
    Lookup { name: "project", steady: ("project", ""), peer: &[("identity_auth_scope_v3", r#"name = "me""#)] },
    Lookup { name: "quota", steady: ("quota", ""), peer: &[("compute_limits_v2", "project_id = local.given.project_id"), ("networking_quota_v2", "project_id = local.given.project_id"), ("blockstorage_quotaset_v3", "project_id = local.given.project_id")] },
    Lookup { name: "zones", steady: ("availability_zones", ""), peer: &[("compute_availability_zones_v2", ""), ("blockstorage_availability_zones_v3", "")] },
    Lookup { name: "association", steady: ("address_association", "ip = local.given.ip"), peer: &[] },
    Lookup { name: "forwarding", steady: ("port_forwarding", "address_id = local.given.forwarding_address_id"), peer: &[] },
    Lookup { name: "route", steady: ("router_route", "router_id = local.given.router_id"), peer: &[] },
    Lookup { name: "router-interface", steady: ("router_interface", "router_id = local.given.router_id"), peer: &[] },
    Lookup { name: "rule", steady: ("security_group_rule", "id = local.given.rule_id"), peer: &[] },
    Lookup { name: "attachment", steady: ("volume_attachment", "server_id = local.given.server_id"), peer: &[] },
    Lookup { name: "credential", steady: ("application_credential", "name = local.given.name"), peer: &[] },
];

impl Lookup {
    pub fn configuration(&self, side: Side) -> Option<String> {
        let (provider, blocks) = match side {
            Side::Steady => ("steady", std::slice::from_ref(&self.steady)),
            _ => ("openstack", self.peer),
        };
        let block = |(kind, arguments): &Block| {
            format!("data \"{provider}_{kind}\" \"it\" {{\ncount = local.size\n{}\n}}\n", arguments.replace("; ", "\n"))
        };
        (!blocks.is_empty()).then(|| blocks.iter().map(block).collect())
    }
}
