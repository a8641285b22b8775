terraform {
  required_providers {
    steady = { source = "terraform.local/steady/steady" }
  }
}

provider "steady" {
  cloud = "sandbox"        # an entry of clouds.yaml; or OS_CLOUD, or the OS_* variables of an openrc file
  owner = "web-production" # optional: lets `orphans` tell this workspace from others in the project
}
