resource "openstack_networking_router_route_v2" "it" {
  count            = local.size
  router_id        = local.given.router_id
  destination_cidr = cidrsubnet("172.16.0.0/12", 12, count.index)
  next_hop         = "10.90.0.254"
}
