data "steady_network" "example" {
  name = "private"
}

output "subnet_ids" { value = data.steady_network.example.subnet_ids }
