terraform {
  required_providers {
    steady    = { source = "terraform.local/steady/steady" }
    openstack = { source = "terraform-provider-openstack/openstack" } # until the move is applied
  }
}
