resource "steady_security_group" "it" {
  name = local.prefix

  dynamic "rule" {
    for_each = range(local.size)

    content {
      direction      = "ingress"
      protocol       = "tcp"
      port_range_min = 2000 + rule.value
    }
  }
}
