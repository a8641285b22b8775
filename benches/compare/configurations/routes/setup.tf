resource "steady_network" "it" {
  name = local.prefix
}

resource "steady_subnet" "it" {
  name       = local.prefix
  network_id = steady_network.it.id
  cidr       = "10.90.0.0/24"
}

resource "steady_router" "it" {
  name             = local.prefix
  external_network = local.public_network
}

resource "steady_router_interface" "it" {
  router_id = steady_router.it.id
  subnet_id = steady_subnet.it.id
}

output "given" {
  value = { router_id = steady_router.it.id }
}
