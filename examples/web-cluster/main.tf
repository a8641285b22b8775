# Web servers on a network of their own, each with a public address and a data volume, behind a load
# balancer that has a DNS name.

variable "servers" {
  description = "How many web servers to run."
  type        = number
  default     = 3
}

variable "public_key" {
  description = "Your public SSH key. The default is a placeholder that nobody can sign in with."
  type        = string
  default     = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIP09CE/FwNMzQW/DC/kc/iMQVPYxBJX+J8e1odqzE8QQ placeholder"
}

resource "steady_network" "web" {
  name = "web"
}

resource "steady_subnet" "web" {
  name       = "web"
  network_id = steady_network.web.id
  cidr       = "10.30.0.0/24"
}

resource "steady_router" "web" {
  name             = "web"
  external_network = "public"
}

resource "steady_router_interface" "web" {
  router_id = steady_router.web.id
  subnet_id = steady_subnet.web.id
}

resource "steady_security_group" "web" {
  name = "web"
}

resource "steady_security_group_rule" "web" {
  for_each = { ssh = 22, http = 80, https = 443 }

  security_group_id = steady_security_group.web.id
  description       = each.key
  direction         = "ingress"
  protocol          = "tcp"
  port_range_min    = each.value
  port_range_max    = each.value
}

resource "steady_key_pair" "web" {
  name       = "web"
  public_key = var.public_key
}

resource "steady_server_group" "web" {
  name   = "web"
  policy = "soft-anti-affinity"
}

resource "steady_server" "web" {
  count = var.servers

  name            = "web-${count.index}"
  flavor          = "m1.small"
  image           = "debian-12"
  key_pair        = steady_key_pair.web.name
  server_group    = steady_server_group.web.id
  security_groups = [steady_security_group.web.id]
  networks        = [{ network = steady_network.web.id }]
  public_address  = true
  public_network  = "public"

  # A server needs the subnet, and its public address needs the route.
  depends_on = [steady_router_interface.web]
}

resource "steady_volume" "data" {
  count = var.servers

  name = "web-${count.index}-data"
  size = 1
}

resource "steady_volume_attachment" "data" {
  count = var.servers

  server_id = steady_server.web[count.index].id
  volume_id = steady_volume.data[count.index].id
}

resource "steady_load_balancer" "web" {
  name           = "web"
  subnet_id      = steady_subnet.web.id
  public_address = true
  public_network = "public"

  depends_on = [steady_router_interface.web]
}

resource "steady_lb_listener" "http" {
  load_balancer_id = steady_load_balancer.web.id
  protocol         = "HTTP"
  port             = 80
}

resource "steady_lb_pool" "web" {
  listener_id = steady_lb_listener.http.id
  protocol    = "HTTP"
  algorithm   = "ROUND_ROBIN"
}

resource "steady_lb_monitor" "web" {
  pool_id  = steady_lb_pool.web.id
  type     = "HTTP"
  url_path = "/health"
}

resource "steady_lb_member" "web" {
  count = var.servers

  pool_id = steady_lb_pool.web.id
  address = steady_server.web[count.index].private_ip
  port    = 80
}

resource "steady_dns_zone" "web" {
  name  = "web.example"
  email = "admin@example.com"
}

resource "steady_dns_record_set" "www" {
  zone_id = steady_dns_zone.web.id
  name    = "www.${steady_dns_zone.web.name}"
  type    = "A"
  records = [steady_load_balancer.web.public_ip]
  ttl     = 300
}

output "url" { value = "http://${steady_dns_record_set.www.name}" }
output "ips" { value = steady_server.web[*].public_ip }
