data "steady_network" "private" {
  name = local.network
}

resource "steady_port" "it" {
  name       = local.prefix
  network_id = data.steady_network.private.id
}

resource "steady_address" "it" {
  network = local.public_network
}

output "given" {
  value = { address_id = steady_address.it.id, port_id = steady_port.it.id, ip = steady_port.it.all_fixed_ips[0] }
}
