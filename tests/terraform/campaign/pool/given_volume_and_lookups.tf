# The change destroys: steady_server.web/attached_volumes/1/id

resource "steady_network" "dual" {
  name = "dual"
}

resource "steady_subnet" "six" {
  network_id = steady_network.dual.id
  cidr       = "fd00:30::/64"
}

resource "steady_volume" "given" {
  size = 1
}

resource "steady_server" "web" {
  name     = "web"
  flavor   = local.flavor
  image    = local.image
  networks = [{ network = steady_subnet.six.network_id }]
  volumes = concat(
    [{ id = null, size = 1, type = "fast", delete_on_termination = true }],
    local.changed ? [] : [{ id = steady_volume.given.id, size = null, type = null, delete_on_termination = null }],
  )
}

data "steady_volume" "given" {
  id = steady_volume.given.id
}

data "steady_server" "web" {
  id = steady_server.web.id

  lifecycle {
    postcondition {
      condition     = startswith(self.private_ipv6, "fd00:30:")
      error_message = "The server has no IPv6 address."
    }
  }
}
