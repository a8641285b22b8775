resource "openstack_networking_secgroup_v2" "it" {
  name = local.prefix
}

resource "openstack_networking_secgroup_rule_v2" "it" {
  count             = local.size
  security_group_id = openstack_networking_secgroup_v2.it.id
  direction         = "ingress"
  ethertype         = "IPv4"
  protocol          = "tcp"
  port_range_min    = 2000 + count.index
  port_range_max    = 2000 + count.index
}
