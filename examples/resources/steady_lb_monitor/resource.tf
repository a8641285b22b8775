resource "steady_network" "web" {
  name = "web"
}

resource "steady_subnet" "web" {
  network_id = steady_network.web.id
  cidr       = "10.20.0.0/24"
}

resource "steady_load_balancer" "web" {
  name      = "web"
  subnet_id = steady_subnet.web.id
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

resource "steady_lb_monitor" "example" {
  pool_id  = steady_lb_pool.web.id
  type     = "HTTP"
  url_path = "/health"
}
