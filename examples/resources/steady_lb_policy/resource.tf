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

resource "steady_lb_policy" "example" {
  listener_id     = steady_lb_listener.http.id
  action          = "REDIRECT_PREFIX"
  redirect_prefix = "https://www.example.com"
}
