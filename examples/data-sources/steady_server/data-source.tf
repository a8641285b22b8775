resource "steady_server" "web" {
  name     = "web"
  flavor   = "m1.small"
  image    = "debian-12"
  networks = [{ network = "private" }]
}

data "steady_server" "example" {
  name       = steady_server.web.name
  depends_on = [steady_server.web]
}

output "private_ip" { value = data.steady_server.example.private_ip }
