resource "openstack_lb_member_v2" "it" {
  count         = local.size
  pool_id       = local.given.pool_id
  address       = cidrhost("10.0.8.0/21", 10 + count.index)
  protocol_port = 80

  # Steady made the members, and keeps its stamp there.
  lifecycle {
    ignore_changes = [tags]
  }
}
