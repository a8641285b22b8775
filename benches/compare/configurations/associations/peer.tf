resource "openstack_networking_floatingip_associate_v2" "it" {
  count       = local.size
  floating_ip = local.given[count.index].ip
  port_id     = local.given[count.index].port_id
}
