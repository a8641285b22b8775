# The change destroys: steady_server.web steady_port_forwarding.ssh

resource "steady_server" "web" {
  name      = "web"
  flavor    = local.flavor
  image     = local.image
  user_data = "changed: ${local.changed}"
}

resource "steady_address" "web" {
  description = "changed: ${local.changed}"
  dns_name    = "web"
  dns_domain  = "example.com"
}

resource "steady_address_association" "web" {
  address   = steady_address.web.ip
  server_id = steady_server.web.id
}

resource "steady_server" "back" {
  name   = "back"
  flavor = local.flavor
  image  = local.image
}

resource "steady_address" "shared" {}

resource "steady_port_forwarding" "ssh" {
  address_id    = steady_address.shared.id
  external_port = local.changed ? 2223 : 2222
  server_id     = steady_server.back.id
  internal_port = 22
}

resource "steady_port_forwarding" "http" {
  address_id    = steady_address.shared.id
  external_port = 80
  port_id       = steady_server.back.interfaces[0].port_id
  fixed_ip      = steady_server.back.private_ip
  internal_port = local.changed ? 8081 : 8080
  description   = "changed: ${local.changed}"
}
