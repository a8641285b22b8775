data "steady_network" "private" {
  name = local.network
}

resource "steady_load_balancer" "web" {
  name           = "web"
  network_id     = data.steady_network.private.id
  public_address = local.changed
}

resource "steady_lb_listener" "http" {
  load_balancer_id = steady_load_balancer.web.id
  protocol         = "HTTP"
  port             = 80
  connection_limit = local.changed ? 100 : -1
}

resource "steady_lb_pool" "api" {
  load_balancer_id = steady_load_balancer.web.id
  protocol         = "HTTP"
}

resource "steady_lb_policy" "api" {
  listener_id      = steady_lb_listener.http.id
  action           = "REDIRECT_TO_POOL"
  redirect_pool_id = steady_lb_pool.api.id
}

resource "steady_lb_rule" "api" {
  policy_id = steady_lb_policy.api.id
  type      = "PATH"
  value     = local.changed ? "/v2" : "/v1"
}
