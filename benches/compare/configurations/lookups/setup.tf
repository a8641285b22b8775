resource "steady_network" "it" {
  name = local.prefix
}

resource "steady_subnet" "it" {
  name       = local.prefix
  network_id = steady_network.it.id
  cidr       = "10.90.0.0/24"
}

resource "steady_router" "it" {
  name             = local.prefix
  external_network = local.public_network
}

resource "steady_router_interface" "it" {
  router_id = steady_router.it.id
  subnet_id = steady_subnet.it.id
}

resource "steady_router_route" "it" {
  router_id        = steady_router_interface.it.router_id
  destination_cidr = "192.0.2.0/24"
  next_hop         = "10.90.0.254"
}

resource "steady_port" "it" {
  name       = local.prefix
  network_id = steady_network.it.id
  depends_on = [steady_router_interface.it]
}

resource "steady_address" "shared" {
  network = local.public_network
}

resource "steady_port_forwarding" "it" {
  address_id    = steady_address.shared.id
  external_port = 22
  port_id       = steady_port.it.id
  internal_port = 22
}

resource "steady_security_group" "it" {
  name = local.prefix
}

resource "steady_security_group_rule" "it" {
  security_group_id = steady_security_group.it.id
  direction         = "ingress"
}

resource "steady_key_pair" "it" {
  name     = local.prefix
  generate = true
}

resource "steady_server_group" "it" {
  name   = local.prefix
  policy = "soft-anti-affinity"
}

resource "steady_application_credential" "it" {
  name = local.prefix
}

resource "steady_server" "it" {
  name     = local.prefix
  flavor   = local.flavor
  image    = local.image
  networks = [{ network = local.network }]
}

resource "steady_address" "it" {
  network   = local.public_network
  server_id = steady_server.it.id
}

resource "steady_volume" "it" {
  name = local.prefix
  size = 1
}

resource "steady_volume_attachment" "it" {
  server_id = steady_server.it.id
  volume_id = steady_volume.it.id
}

output "given" {
  value = {
    name                  = local.prefix
    project_id            = steady_server.it.project_id
    server_id             = steady_server.it.id
    ip                    = steady_address.it.ip
    forwarding_address_id = steady_address.shared.id
    router_id             = steady_router.it.id
    rule_id               = steady_security_group_rule.it.id
  }
}
