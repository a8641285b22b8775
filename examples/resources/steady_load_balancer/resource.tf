resource "steady_network" "web" {
  name = "web"
}

resource "steady_subnet" "web" {
  network_id = steady_network.web.id
  cidr       = "10.20.0.0/24"
}

resource "steady_load_balancer" "example" {
  name      = "web"
  subnet_id = steady_subnet.web.id
}
