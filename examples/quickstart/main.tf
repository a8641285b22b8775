terraform {
  required_providers {
    steady = { source = "terraform.local/steady/steady" }
  }
}

provider "steady" {
  cloud = "sandbox" # an entry of clouds.yaml; or OS_CLOUD, or the OS_* variables of an openrc file
}

resource "steady_server" "web" {
  name           = "web"
  flavor         = "m1.small"
  image          = "debian-12"
  public_address = true
}

resource "steady_address" "spare" {}

output "ip" { value = steady_server.web.public_ip }
