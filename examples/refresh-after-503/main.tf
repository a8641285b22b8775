terraform {
  required_providers {
    steady = { source = "terraform.local/steady/steady" }
  }
}

provider "steady" {
  cloud = "sandbox"
}

resource "steady_server" "web" {
  name           = "web"
  flavor         = "m1.small"
  image          = "debian-12"
  public_address = true
}

# What the project really holds, whatever the state says.
data "steady_servers" "all" {}
data "steady_addresses" "all" {}

output "project" {
  value = {
    servers   = length(data.steady_servers.all.servers)
    addresses = length(data.steady_addresses.all.addresses)
  }
}
