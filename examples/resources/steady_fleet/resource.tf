resource "steady_fleet" "example" {
  name           = "worker"
  size           = 3
  flavor         = "m1.small"
  image          = "debian-12"
  networks       = [{ network = "private" }]
  public_address = true

  rollout {
    max_surge = "25%"
  }
}

output "ips" { value = steady_fleet.example.members[*].public_ip }
