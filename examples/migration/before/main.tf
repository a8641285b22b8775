# A web cluster. `migrate` turns the folder `before` into `after`.

terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}

variable "servers" {
  type    = number
  default = 3
}

data "openstack_networking_network_v2" "external" {
  name = "public"
}

resource "openstack_networking_network_v2" "web" {
  name = "web"
}

resource "openstack_networking_subnet_v2" "web" {
  name       = "web"
  network_id = openstack_networking_network_v2.web.id
  cidr       = "10.30.0.0/24"
}

resource "openstack_networking_router_v2" "web" {
  name                = "web"
  external_network_id = data.openstack_networking_network_v2.external.id
}

resource "openstack_networking_router_interface_v2" "web" {
  router_id = openstack_networking_router_v2.web.id
  subnet_id = openstack_networking_subnet_v2.web.id
}

resource "openstack_networking_secgroup_v2" "web" {
  name = "web"
}

resource "openstack_networking_secgroup_rule_v2" "web" {
  for_each = { ssh = 22, http = 80, https = 443 }

  security_group_id = openstack_networking_secgroup_v2.web.id
  description       = each.key
  direction         = "ingress"
  ethertype         = "IPv4"
  protocol          = "tcp"
  port_range_min    = each.value
  port_range_max    = each.value
}

resource "openstack_compute_keypair_v2" "web" {
  name       = "web"
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIP09CE/FwNMzQW/DC/kc/iMQVPYxBJX+J8e1odqzE8QQ placeholder"
}

resource "openstack_compute_servergroup_v2" "web" {
  name     = "web"
  policies = ["soft-anti-affinity"]
}

resource "openstack_compute_instance_v2" "web" {
  count = var.servers

  name            = "web-${count.index}"
  flavor_name     = "m1.small"
  image_name      = "debian-12"
  key_pair        = openstack_compute_keypair_v2.web.name
  security_groups = [openstack_networking_secgroup_v2.web.name]
  user_data       = "#cloud-config\npackages: [nginx]\n"

  network {
    uuid = openstack_networking_subnet_v2.web.network_id
  }

  scheduler_hints {
    group = openstack_compute_servergroup_v2.web.id
  }
}

resource "openstack_networking_floatingip_v2" "web" {
  count = var.servers

  pool = "public"
}

data "openstack_networking_port_v2" "web" {
  count = var.servers

  device_id = openstack_compute_instance_v2.web[count.index].id
}

resource "openstack_networking_floatingip_associate_v2" "web" {
  count = var.servers

  floating_ip = openstack_networking_floatingip_v2.web[count.index].address
  port_id     = data.openstack_networking_port_v2.web[count.index].id

  depends_on = [openstack_networking_router_interface_v2.web]
}

resource "openstack_blockstorage_volume_v3" "data" {
  count = var.servers

  name = "web-${count.index}-data"
  size = 1
}

resource "openstack_compute_volume_attach_v2" "data" {
  count = var.servers

  instance_id = openstack_compute_instance_v2.web[count.index].id
  volume_id   = openstack_blockstorage_volume_v3.data[count.index].id
}

output "ips" { value = openstack_networking_floatingip_v2.web[*].address }
