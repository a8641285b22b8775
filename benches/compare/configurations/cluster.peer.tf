data "openstack_networking_network_v2" "public" {
  name = local.public_network
}

resource "openstack_networking_network_v2" "web" {
  name = local.prefix
}

resource "openstack_networking_subnet_v2" "web" {
  name       = local.prefix
  network_id = openstack_networking_network_v2.web.id
  cidr       = "10.30.0.0/24"
}

resource "openstack_networking_router_v2" "web" {
  name                = local.prefix
  external_network_id = data.openstack_networking_network_v2.public.id
}

resource "openstack_networking_router_interface_v2" "web" {
  router_id = openstack_networking_router_v2.web.id
  subnet_id = openstack_networking_subnet_v2.web.id
}

resource "openstack_networking_secgroup_v2" "web" {
  name = local.prefix
}

resource "openstack_networking_secgroup_rule_v2" "web" {
  count             = 3
  security_group_id = openstack_networking_secgroup_v2.web.id
  direction         = "ingress"
  ethertype         = "IPv4"
  protocol          = "tcp"
  port_range_min    = [22, 80, 443][count.index]
  port_range_max    = [22, 80, 443][count.index]
}

resource "openstack_compute_keypair_v2" "web" {
  name       = local.prefix
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIP09CE/FwNMzQW/DC/kc/iMQVPYxBJX+J8e1odqzE8QQ placeholder"
}

resource "openstack_compute_servergroup_v2" "web" {
  name     = local.prefix
  policies = ["soft-anti-affinity"]
}

resource "openstack_compute_instance_v2" "web" {
  count           = local.servers
  name            = "${local.prefix}-${count.index}"
  flavor_name     = local.flavor
  image_name      = local.image
  key_pair        = openstack_compute_keypair_v2.web.name
  security_groups = [openstack_networking_secgroup_v2.web.name]
  metadata        = local.metadata[count.index]
  network {
    uuid = openstack_networking_network_v2.web.id
  }
  scheduler_hints {
    group = openstack_compute_servergroup_v2.web.id
  }
  depends_on = [openstack_networking_router_interface_v2.web]
}

data "openstack_networking_port_v2" "web" {
  count     = local.servers
  device_id = openstack_compute_instance_v2.web[count.index].id
}

resource "openstack_networking_floatingip_v2" "web" {
  count   = local.servers
  pool    = local.public_network
  port_id = data.openstack_networking_port_v2.web[count.index].id
}

resource "openstack_blockstorage_volume_v3" "data" {
  count = local.servers
  name  = "${local.prefix}-${count.index}-data"
  size  = 1
}

resource "openstack_compute_volume_attach_v2" "data" {
  count       = local.servers
  instance_id = openstack_compute_instance_v2.web[count.index].id
  volume_id   = openstack_blockstorage_volume_v3.data[count.index].id
}
