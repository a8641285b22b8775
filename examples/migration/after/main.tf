# The cluster of ../before under Steady. moved.tf takes each object over.

variable "servers" {
  type    = number
  default = 3
}

resource "steady_network" "web" {
  name = "web"
}

resource "steady_subnet" "web" {
  name       = "web"
  network_id = steady_network.web.id
  cidr       = "10.30.0.0/24"
}

resource "steady_router" "web" {
  name             = "web"
  external_network = "public"
}

resource "steady_router_interface" "web" {
  router_id = steady_router.web.id
  subnet_id = steady_subnet.web.id
}

resource "steady_security_group" "web" {
  name = "web"
}

resource "steady_security_group_rule" "web" {
  for_each = { ssh = 22, http = 80, https = 443 }

  security_group_id = steady_security_group.web.id
  description       = each.key
  direction         = "ingress"
  protocol          = "tcp"
  port_range_min    = each.value
  port_range_max    = each.value
}

resource "steady_key_pair" "web" {
  name       = "web"
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIP09CE/FwNMzQW/DC/kc/iMQVPYxBJX+J8e1odqzE8QQ placeholder"
}

resource "steady_server_group" "web" {
  name   = "web"
  policy = "soft-anti-affinity"
}

resource "steady_server" "web" {
  count = var.servers

  name            = "web-${count.index}"
  flavor          = "m1.small"
  image           = "debian-12"
  key_pair        = steady_key_pair.web.name
  server_group    = steady_server_group.web.id
  security_groups = [steady_security_group.web.id]
  networks        = [{ network = steady_subnet.web.network_id }]
  user_data       = "#cloud-config\npackages: [nginx]\n"
}

resource "steady_address" "web" {
  count = var.servers

  network   = "public"
  server_id = steady_server.web[count.index].id

  depends_on = [steady_router_interface.web]
}

resource "steady_volume" "data" {
  count = var.servers

  name = "web-${count.index}-data"
  size = 1
}

resource "steady_volume_attachment" "data" {
  count = var.servers

  server_id = steady_server.web[count.index].id
  volume_id = steady_volume.data[count.index].id
}

output "ips" { value = steady_address.web[*].ip }
