terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}

variable "name" {}
variable "metadata" {}
variable "on" {}

resource "openstack_compute_instance_v2" "web" {
  name        = var.name
  flavor_name = var.on.flavor
  image_name  = var.on.image
  metadata    = var.metadata
  network {
    name = var.on.network
  }
}

data "openstack_networking_port_v2" "web" {
  device_id = openstack_compute_instance_v2.web.id
}

resource "openstack_networking_floatingip_v2" "web" {
  pool    = var.on.public
  port_id = data.openstack_networking_port_v2.web.id
}
