# examples/web-cluster, with the names and build times of the benchmark.

resource "steady_network" "web" {
  name = local.prefix
}

resource "steady_subnet" "web" {
  name       = local.prefix
  network_id = steady_network.web.id
  cidr       = "10.30.0.0/24"
}

resource "steady_router" "web" {
  name             = local.prefix
  external_network = local.public_network
}

resource "steady_router_interface" "web" {
  router_id = steady_router.web.id
  subnet_id = steady_subnet.web.id
}

resource "steady_security_group" "web" {
  name = local.prefix
}

resource "steady_security_group_rule" "web" {
  count = 3

  security_group_id = steady_security_group.web.id
  direction         = "ingress"
  protocol          = "tcp"
  port_range_min    = [22, 80, 443][count.index]
  port_range_max    = [22, 80, 443][count.index]
}

resource "steady_key_pair" "web" {
  name       = local.prefix
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIP09CE/FwNMzQW/DC/kc/iMQVPYxBJX+J8e1odqzE8QQ placeholder"
}

resource "steady_server_group" "web" {
  name   = local.prefix
  policy = "soft-anti-affinity"
}

resource "steady_server" "web" {
  count = local.servers

  name            = "${local.prefix}-${count.index}"
  flavor          = local.flavor
  image           = local.image
  key_pair        = steady_key_pair.web.name
  server_group    = steady_server_group.web.id
  security_groups = [steady_security_group.web.id]
  networks        = [{ network = steady_network.web.id }]
  metadata        = local.metadata[count.index]
  public_address  = true
  public_network  = local.public_network

  depends_on = [steady_router_interface.web]
}

resource "steady_volume" "data" {
  count = local.servers

  name = "${local.prefix}-${count.index}-data"
  size = 1
}

resource "steady_volume_attachment" "data" {
  count = local.servers

  server_id = steady_server.web[count.index].id
  volume_id = steady_volume.data[count.index].id
}
