# The change destroys: steady_lb_member.web

data "steady_network" "private" {
  name = local.network
}

resource "steady_load_balancer" "web" {
  name           = "web"
  description    = "changed: ${local.changed}"
  network_id     = data.steady_network.private.id
  public_address = true
}

resource "steady_lb_listener" "http" {
  load_balancer_id = steady_load_balancer.web.id
  protocol         = "HTTP"
  port             = 80
}

resource "steady_lb_pool" "web" {
  listener_id = steady_lb_listener.http.id
  protocol    = "HTTP"
}

resource "steady_lb_member" "web" {
  for_each = toset(local.changed ? ["2", "3", "4", "5"] : ["1", "2", "3"])
  pool_id  = steady_lb_pool.web.id
  address  = "192.0.2.${each.key}"
  port     = 80
}

resource "steady_lb_monitor" "web" {
  pool_id = steady_lb_pool.web.id
  type    = "HTTP"
  delay   = local.changed ? 10 : 5
}
