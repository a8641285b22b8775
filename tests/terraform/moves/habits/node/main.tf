terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}

variable "name" {}
variable "flavor" {}
variable "image_id" {}
variable "subnet" {}
variable "ports" {}
variable "groups" {}
variable "group_id" {}
variable "key_pair" {}
variable "user_data" {}
variable "zone" { default = "" }
variable "root_size" { default = 1 }
variable "disks" { default = [{ source = "blank", size = 2 }] }

resource "openstack_compute_instance_v2" "node" {
  count             = 1
  name              = var.name
  flavor_name       = var.flavor
  image_id          = var.image_id
  key_pair          = var.key_pair
  availability_zone = var.zone
  security_groups   = var.groups
  user_data         = var.user_data

  network {
    uuid = var.subnet.network_id
  }

  dynamic "network" {
    for_each = var.ports
    content {
      port = network.value["id"]
    }
  }

  dynamic "block_device" {
    for_each = var.root_size > 0 ? ["root"] : []
    content {
      uuid             = var.image_id
      source_type      = "image"
      destination_type = "volume"
      volume_size      = var.root_size
    }
  }

  dynamic "block_device" {
    for_each = var.disks
    content {
      source_type           = block_device.value.source
      destination_type      = "volume"
      boot_index            = -1
      volume_size           = block_device.value.size
      delete_on_termination = true
    }
  }

  scheduler_hints {
    group = var.group_id
  }

  lifecycle {
    ignore_changes = [image_id, flavor_name, stop_before_destroy]

    postcondition {
      condition     = self.network.0.fixed_ip_v4 == self.access_ip_v4
      error_message = "The first interface gives the IP."
    }
  }
}

output "servers" {
  value = openstack_compute_instance_v2.node
}

output "extra_ips" {
  value = openstack_compute_instance_v2.node.*.network.1.fixed_ip_v4
}
