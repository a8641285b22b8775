# A web cluster. `migrate` turns the folder `before` into `after`.

terraform {
  required_providers {
    steady = { source = "terraform.local/steady/steady" }
  }
}

variable "servers" {
  type    = number
  default = 3
}

data "steady_network" "external" {
  name = "public"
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
  external_network = data.steady_network.external.id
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
  ethertype         = "IPv4"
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
  security_groups = [steady_security_group.web.name]
  user_data       = "#cloud-config\npackages: [nginx]\n"

  networks = [{ network = steady_subnet.web.network_id }]

  server_group = steady_server_group.web.id
}

resource "steady_address" "web" {
  count = var.servers

  network = "public"
}

data "steady_port" "web" {
  count = var.servers

  device_id = steady_server.web[count.index].id
}

resource "steady_address_association" "web" {
  count = var.servers

  address = steady_address.web[count.index].ip
  port_id = data.steady_port.web[count.index].id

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
