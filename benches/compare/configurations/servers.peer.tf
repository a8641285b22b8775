resource "openstack_compute_instance_v2" "web" {
  count       = local.servers
  name        = "${local.prefix}-${count.index}"
  flavor_name = local.flavor
  image_name  = local.image
  metadata    = local.metadata[count.index]
  network {
    name = local.network
  }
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
