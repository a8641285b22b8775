resource "steady_server" "web" {
  name     = "web"
  flavor   = "m1.small"
  image    = "debian-12"
  networks = [{ network = "private" }]
}

resource "steady_volume" "data" {
  name = "data"
  size = 1
}

resource "steady_volume_attachment" "example" {
  server_id = steady_server.web.id
  volume_id = steady_volume.data.id
}
