resource "steady_load_balancer" "it" {
  name      = local.prefix
  subnet_id = local.given.subnet_id
}

resource "steady_lb_listener" "it" {
  load_balancer_id = steady_load_balancer.it.id
  protocol         = "HTTP"
  port             = 80
}

resource "steady_lb_pool" "it" {
  listener_id = steady_lb_listener.it.id
  protocol    = "HTTP"
}

resource "steady_lb_member" "it" {
  count   = local.size
  pool_id = steady_lb_pool.it.id
  address = cidrhost("10.0.8.0/21", 10 + count.index)
  port    = 80
}
