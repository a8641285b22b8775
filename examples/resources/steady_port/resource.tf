resource "steady_network" "backend" {
  name = "backend"
}

resource "steady_subnet" "backend" {
  network_id = steady_network.backend.id
  cidr       = "10.20.0.0/24"
}

resource "steady_port" "example" {
  name       = "database"
  network_id = steady_network.backend.id
  fixed_ips  = [{ subnet_id = steady_subnet.backend.id, ip_address = "10.20.0.50" }]
}
