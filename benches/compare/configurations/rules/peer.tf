resource "openstack_networking_secgroup_rule_v2" "it" {
  count             = local.size
  security_group_id = local.given.group_id
  direction         = "egress"
  ethertype         = "IPv4"
  protocol          = "tcp"
  port_range_min    = 2000 + count.index
  port_range_max    = 2000 + count.index
}
