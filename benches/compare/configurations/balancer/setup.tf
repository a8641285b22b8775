data "steady_network" "private" {
  name = local.network
}

output "given" {
  value = { subnet_id = data.steady_network.private.subnet_ids[0] }
}
