data "steady_network" "private" {
  name = local.network
}

resource "steady_load_balancer" "it" {
  name      = local.prefix
  subnet_id = data.steady_network.private.subnet_ids[0]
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

output "given" {
  value = { pool_id = steady_lb_pool.it.id }
}
