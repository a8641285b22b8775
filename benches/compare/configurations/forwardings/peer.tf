resource "openstack_networking_portforwarding_v2" "it" {
  count               = local.size
  floatingip_id       = local.given.address_id
  protocol            = "tcp"
  external_port       = 2000 + count.index
  internal_port_id    = local.given.port_id
  internal_ip_address = local.given.ip
  internal_port       = 2000 + count.index
}
