# Each argument that changes in place has its value for round 0 and for round 1.

locals {
  name        = "${local.prefix}-${["old", "new"][local.round]}"
  description = ["old", "new"][local.round]
  tags        = [["old"], ["new"]][local.round]
  metadata    = [{ old = "1" }, { new = "1" }][local.round]
  turned_off  = local.round == 0
  turned_on   = local.round == 1
}

resource "steady_network" "it" {
  name                  = local.name
  description           = local.description
  tags                  = local.tags
  admin_state_up        = local.turned_off
  dns_domain            = "${local.description}.example.com"
  mtu                   = [1400, 1300][local.round]
  port_security_enabled = local.turned_off
}

resource "steady_subnet" "it" {
  network_id       = steady_network.it.id
  cidr             = "10.65.0.0/24"
  name             = local.name
  description      = local.description
  tags             = local.tags
  gateway_ip       = ["10.65.0.1", "10.65.0.2"][local.round]
  enable_dhcp      = local.turned_off
  dns_nameservers  = [["10.65.0.3"], ["10.65.0.4"]][local.round]
  allocation_pools = [[{ start = "10.65.0.10", end = "10.65.0.19" }], [{ start = "10.65.0.20", end = "10.65.0.29" }]][local.round]
  host_routes = [
    [{ destination_cidr = "10.1.0.0/16", next_hop = "10.65.0.5" }],
    [{ destination_cidr = "10.2.0.0/16", next_hop = "10.65.0.6" }],
  ][local.round]
}

resource "steady_subnet" "isolated" {
  network_id = steady_network.it.id
  cidr       = "10.66.0.0/24"
  no_gateway = local.turned_on
}

resource "steady_router" "it" {
  name             = local.name
  description      = local.description
  tags             = local.tags
  admin_state_up   = local.turned_off
  external_network = [null, local.public_network][local.round]
}

resource "steady_security_group" "it" {
  name                 = local.name
  description          = local.description
  tags                 = local.tags
  delete_default_rules = local.turned_on
  stateful             = local.turned_off
}

resource "steady_security_group" "joined" {
  name = "${local.prefix}-joined"
}

resource "steady_network" "wired" {
  name = "${local.prefix}-wired"
}

resource "steady_subnet" "wired" {
  count            = 2
  network_id       = steady_network.wired.id
  cidr             = "10.67.${count.index}.0/24"
  allocation_pools = [{ start = "10.67.${count.index}.100", end = "10.67.${count.index}.200" }]
}

resource "steady_port" "it" {
  network_id         = steady_network.wired.id
  name               = local.name
  description        = local.description
  tags               = local.tags
  admin_state_up     = local.turned_off
  fixed_ips          = [{ subnet_id = steady_subnet.wired[local.round].id, ip_address = "10.67.${local.round}.20" }]
  security_group_ids = [[], [steady_security_group.joined.id]][local.round]
  dns_name           = local.description
  vnic_type          = ["normal", "direct"][local.round]
  extra_dhcp_options = [{ name = local.description, value = local.round + 1, ip_version = [4, 6][local.round] }]
  allowed_address_pairs = [
    { ip_address = "10.68.0.${local.round + 1}", mac_address = "fa:16:3e:00:00:0${local.round + 1}" },
  ]
}

resource "steady_port" "unguarded" {
  network_id            = steady_subnet.wired[0].network_id
  security_group_ids    = []
  port_security_enabled = local.turned_off
}

data "steady_network" "private" {
  name = local.network
}

resource "steady_port" "given" {
  network_id = data.steady_network.private.id
}

resource "steady_server" "it" {
  name   = local.name
  image  = local.image
  flavor = [local.flavor, local.bigger_flavor][local.round]
  networks = [
    [{ network = local.network }],
    [
      { network = local.network },
      { network = steady_network.wired.id, fixed_ip = "10.67.0.30", admin_state_up = false, allowed_address_pairs = ["10.68.0.9"] },
      { port = steady_port.given.id },
    ],
  ][local.round]
  public_address  = local.turned_on
  public_network  = [null, local.public_network][local.round]
  security_groups = [["default"], [steady_security_group.joined.id]][local.round]
  metadata        = local.metadata
  tags            = local.tags
  power_state     = ["running", "stopped"][local.round]
  description     = local.description
  hostname        = ["old", "new"][local.round]
  depends_on      = [steady_subnet.wired]
}

resource "steady_server" "on_volume" {
  name        = "${local.prefix}-on-volume"
  image       = local.image
  flavor      = local.flavor
  networks    = [{ network = local.network }]
  boot_volume = { size = 1 + local.round, delete_on_termination = local.turned_on }
}

resource "steady_server" "with_volumes" {
  name     = "${local.prefix}-with-volumes"
  image    = local.image
  flavor   = local.flavor
  networks = [{ network = local.network }]
  volumes = [
    [{ size = 1, name = local.name }, { size = 1, name = local.prefix, type = local.volume_types[0], delete_on_termination = false }],
    [{ size = 1, name = local.name }, { size = 2, name = local.prefix, type = local.volume_types[1] }, { id = steady_volume.given.id }],
  ][local.round]
}

resource "steady_volume" "given" {
  name = "${local.prefix}-given"
  size = 1
}

data "steady_server" "it" {
  id = steady_server.it.id
}

resource "steady_address" "it" {
  network     = local.public_network
  description = local.description
  tags        = local.tags
  server_id   = [null, steady_server.on_volume.id][local.round]
}

resource "steady_port" "reached" {
  network_id = data.steady_network.private.id
}

resource "steady_address" "on_port" {
  network = local.public_network
  port_id = [null, steady_port.reached.id][local.round]
}

resource "steady_port" "two_ips" {
  network_id = data.steady_network.private.id
  fixed_ips  = [for _ in range(2) : { subnet_id = steady_port.reached.fixed_ips[0].subnet_id }]
}

resource "steady_address" "on_ip" {
  network  = local.public_network
  port_id  = steady_port.two_ips.id
  fixed_ip = steady_port.two_ips.all_fixed_ips[local.round]
}

resource "steady_address" "shared" {
  network = local.public_network
}

resource "steady_port" "forwarded" {
  network_id = data.steady_network.private.id
}

resource "steady_port_forwarding" "it" {
  address_id    = steady_address.shared.id
  external_port = 80
  port_id       = steady_port.forwarded.id
  internal_port = 80 + local.round
  description   = local.description
}

resource "steady_security_group" "with_rules" {
  name                 = "${local.prefix}-with-rules"
  delete_default_rules = true

  rule {
    direction        = ["ingress", "egress"][local.round]
    ethertype        = ["IPv4", "IPv6"][local.round]
    protocol         = ["tcp", "udp"][local.round]
    port_range_min   = 80 + local.round
    port_range_max   = 90 + local.round
    remote_ip_prefix = ["192.0.2.0/24", "2001:db8::/32"][local.round]
    description      = local.description
  }

  dynamic "rule" {
    for_each = [[], ["joined", "with_rules"]][local.round]

    content {
      direction       = "ingress"
      remote_group_id = rule.value == "joined" ? steady_security_group.joined.id : null
      remote_self     = rule.value == "with_rules"
      description     = rule.value
    }
  }
}

resource "steady_volume" "it" {
  size        = 1 + local.round
  name        = local.name
  description = local.description
  metadata    = local.metadata
  volume_type = local.volume_types[local.round]
}

resource "steady_volume" "snapshotted" {
  size = 1
}

resource "steady_volume_snapshot" "it" {
  volume_id   = steady_volume.snapshotted.id
  name        = local.name
  description = local.description
  metadata    = local.metadata
}

resource "steady_image" "it" {
  file        = abspath("versions.tf")
  disk_format = "raw"
  name        = local.name
  tags        = local.tags
  properties  = local.metadata
  visibility  = ["private", "shared"][local.round]
  protected   = local.turned_off
  hidden      = local.turned_on
  min_disk    = local.round
  min_ram     = 64 * local.round
}

resource "steady_server" "other" {
  name     = "${local.prefix}-other"
  image    = local.image
  flavor   = local.flavor
  networks = [{ network = local.network }]
}

resource "steady_volume" "moved" {
  size = 1
}

resource "steady_volume_attachment" "it" {
  volume_id = steady_volume.moved.id
  server_id = [steady_server.on_volume.id, steady_server.other.id][local.round]
}

resource "steady_dns_zone" "it" {
  name        = "${local.prefix}.test"
  email       = "${local.description}@example.com"
  ttl         = [60, 120][local.round]
  description = local.description
}

resource "steady_dns_record_set" "it" {
  zone_id     = steady_dns_zone.it.id
  name        = steady_dns_zone.it.name
  type        = "A"
  records     = [["192.0.2.1"], ["192.0.2.2"]][local.round]
  ttl         = local.turned_off ? 60 : null
  description = local.description
}
