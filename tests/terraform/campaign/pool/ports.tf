resource "steady_network" "back" {
  name = "back"
}

resource "steady_subnet" "back" {
  network_id = steady_network.back.id
  cidr       = "10.30.0.0/24"
}

resource "steady_port" "web" {
  network_id = steady_subnet.back.network_id
  name       = local.changed ? "renamed" : "web"
}

resource "steady_server" "web" {
  name   = "web"
  flavor = local.flavor
  image  = local.image
  networks = concat(
    [{ port = steady_port.web.id, network = null }],
    local.changed ? [{ port = null, network = local.network }] : [],
  )
}
