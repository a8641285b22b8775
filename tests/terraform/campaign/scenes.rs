//! Small configurations to edit. Each part is a role, a resource type and its arguments, in which:
//!
//! - `@role` is a part without which this one cannot exist;
//! - `~role` is a part that it uses, and `<...>` the text that goes when that part is dropped;
//! - `#` is a digit that changes when the part is swapped for another.

pub type Scene = &'static [(&'static str, &'static str, &'static str)];

macro_rules! server {
    ($more:literal) => {
        concat!("name = \"web-#\"; flavor = local.flavor; image = local.image; ", $more)
    };
}

const NETWORK: &str = r#"name = "back-#""#;
const SUBNET: &str = r#"network_id = @network.id; cidr = "10.3#.0.0/24""#;
const KEY_PAIR: &str = r#"name = "key-#"; public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGVlZWVlZWVlZWVlZWVlZWVlZWVlZWVlZWVlZWVlZWVl test""#;

/// A role that is edited only along with what it needs. A server names its subnet's network, so Terraform plans nothing
/// for the server when the subnet alone is replaced.
pub const FOLLOWER: &str = "server_subnet";

#[rustfmt::skip]
pub const SCENES: [Scene; 7] = [
    &[
        ("group", "security_group", r#"name = "web-#""#),
        ("ssh", "security_group_rule", r#"security_group_id = @group.id; direction = "ingress"; protocol = "tcp"; port_range_min = 2#"#),
        ("http", "security_group_rule", r#"security_group_id = @group.id; direction = "ingress"; protocol = "tcp"; port_range_min = 8#"#),
        ("web", "server", server!("<security_groups = [~group.id]>")),
    ],
    &[
        ("network", "network", NETWORK),
        (FOLLOWER, "subnet", SUBNET),
        ("web", "server", server!("networks = [{ network = local.network }, <{ network = ~server_subnet.network_id }>]")),
    ],
    &[
        ("network", "network", NETWORK),
        ("subnet", "subnet", SUBNET),
        ("router", "router", r#"name = "router-#"; external_network = local.public_network"#),
        ("interface", "router_interface", "router_id = @router.id; subnet_id = @subnet.id"),
        ("key", "key_pair", KEY_PAIR),
    ],
    &[
        ("network", "network", NETWORK),
        ("subnet", "subnet", SUBNET),
        ("group", "security_group", r#"name = "web-#""#),
        ("port", "port", "network_id = @network.id; security_group_ids = [<~group.id>]; \
            <fixed_ips = [{ subnet_id = ~subnet.id, ip_address = cidrhost(~subnet.cidr, 1#) }]>"),
    ],
    &[
        ("web", "server", server!("")),
        ("data", "volume", r#"name = "data-#"; size = 1"#),
        ("logs", "volume", r#"name = "logs-#"; size = 1"#),
        ("data_disk", "volume_attachment", "server_id = @web.id; volume_id = @data.id"),
        ("logs_disk", "volume_attachment", "server_id = @web.id; volume_id = @logs.id"),
    ],
    &[
        ("blue", "server", server!("")),
        ("green", "server", server!("")),
        ("live", "address", "<server_id = ~blue.id>"),
        ("trial", "address", "<server_id = ~green.id>"),
    ],
    &[
        ("network", "network", NETWORK),
        ("subnet", "subnet", SUBNET),
        ("balancer", "load_balancer", r#"name = "web-#"; subnet_id = @subnet.id"#),
        ("listener", "lb_listener", r#"load_balancer_id = @balancer.id; protocol = "HTTP"; port = 8#"#),
        ("pool", "lb_pool", r#"name = "web-#"; listener_id = @listener.id; protocol = "HTTP""#),
        ("member", "lb_member", r#"pool_id = @pool.id; address = "192.0.2.1#"; port = 80"#),
        ("monitor", "lb_monitor", r#"pool_id = @pool.id; type = "TCP"; delay = 1#"#),
    ],
];
