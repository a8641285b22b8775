resource "openstack_lb_loadbalancer_v2" "it" {
  name          = local.prefix
  vip_subnet_id = local.given.subnet_id
}

resource "openstack_lb_listener_v2" "it" {
  loadbalancer_id = openstack_lb_loadbalancer_v2.it.id
  protocol        = "HTTP"
  protocol_port   = 80
}

resource "openstack_lb_pool_v2" "it" {
  listener_id = openstack_lb_listener_v2.it.id
  protocol    = "HTTP"
  lb_method   = "ROUND_ROBIN"
}

resource "openstack_lb_member_v2" "it" {
  count         = local.size
  pool_id       = openstack_lb_pool_v2.it.id
  address       = cidrhost("10.0.8.0/21", 10 + count.index)
  protocol_port = 80
}
