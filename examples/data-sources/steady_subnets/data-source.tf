data "steady_network" "private" {
  name = "private"
}

data "steady_subnets" "example" {
  network_id = data.steady_network.private.id
  ip_version = 4
}

output "ranges" { value = data.steady_subnets.example.subnets[*].cidr }
