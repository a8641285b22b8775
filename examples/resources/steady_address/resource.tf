resource "steady_server" "web" {
  name     = "web"
  flavor   = "m1.small"
  image    = "debian-12"
  networks = [{ network = "private" }]
}

resource "steady_address" "example" {
  network     = "public"
  server_id   = steady_server.web.id
  description = "www.example.com"
}
