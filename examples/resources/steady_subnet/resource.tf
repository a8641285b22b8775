resource "steady_network" "backend" {
  name = "backend"
}

resource "steady_subnet" "example" {
  name             = "backend"
  network_id       = steady_network.backend.id
  cidr             = "10.20.0.0/24"
  dns_nameservers  = ["192.0.2.53"]
  allocation_pools = [{ start = "10.20.0.100", end = "10.20.0.200" }]
}
