resource "steady_security_group_rule" "it" {
  count             = local.size
  security_group_id = local.given.group_id
  direction         = "egress"
  ethertype         = "IPv4"
  protocol          = "tcp"
  port_range_min    = 2000 + count.index
  port_range_max    = 2000 + count.index
}
