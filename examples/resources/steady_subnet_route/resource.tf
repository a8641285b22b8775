resource "steady_network" "backend" {
  name = "backend"
}

resource "steady_subnet" "backend" {
  network_id = steady_network.backend.id
  cidr       = "10.20.0.0/24"

  lifecycle {
    ignore_changes = [host_routes]
  }
}

resource "steady_subnet_route" "example" {
  subnet_id        = steady_subnet.backend.id
  destination_cidr = "192.168.0.0/16"
  next_hop         = "10.20.0.254"
}
