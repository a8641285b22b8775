provider "steady" {
  alias = "admin"
  cloud = "sandbox-admin"
}

data "steady_network" "private" {
  name = local.network
}

data "steady_subnet" "private" {
  network_id = data.steady_network.private.id
}

data "steady_network" "public" {
  name = local.public_network
}

resource "steady_port" "two_ips" {
  provider        = steady.admin
  network_id      = data.steady_network.private.id
  fixed_ips       = [for _ in range(2) : { subnet_id = data.steady_subnet.private.id }]
  binding_profile = jsonencode({ changed = local.changed })
}

resource "steady_address" "chosen" {
  provider  = steady.admin
  ip        = "198.18.9.${10 + local.workspace}"
  subnet_id = one(data.steady_network.public.subnet_ids)
  port_id   = steady_port.two_ips.id
  fixed_ip  = steady_port.two_ips.all_fixed_ips[local.changed ? 1 : 0]
}

resource "steady_router" "chosen" {
  provider           = steady.admin
  external_network   = local.public_network
  external_fixed_ips = [{ ip_address = "198.18.${local.changed ? 11 : 10}.${10 + local.workspace}" }]
  enable_snat        = local.changed
}
