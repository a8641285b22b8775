resource "steady_router_route" "it" {
  count            = local.size
  router_id        = local.given.router_id
  destination_cidr = cidrsubnet("172.16.0.0/12", 12, count.index)
  next_hop         = "10.90.0.254"
}
