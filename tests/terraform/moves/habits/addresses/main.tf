terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}

variable "pool" {}
variable "servers" {}

resource "openstack_networking_floatingip_v2" "public" {
  for_each = { for server in var.servers : server.name => server.id }
  pool     = var.pool
}

resource "openstack_compute_floatingip_associate_v2" "public" {
  for_each    = openstack_networking_floatingip_v2.public
  floating_ip = each.value.address
  instance_id = one([for server in var.servers : server.id if server.name == each.key])
}

output "all" {
  value = openstack_networking_floatingip_v2.public
}
