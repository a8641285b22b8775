# The change destroys: steady_volume_attachment.second

resource "steady_server" "web" {
  count  = 2
  name   = "web"
  flavor = local.flavor
  image  = local.image
}

resource "steady_volume" "shared" {
  size        = 1
  volume_type = "multiattach"
}

resource "steady_volume_attachment" "first" {
  server_id = steady_server.web[0].id
  volume_id = steady_volume.shared.id
  tag       = "shared"
}

resource "steady_volume_attachment" "second" {
  count     = local.changed ? 0 : 1
  server_id = steady_server.web[1].id
  volume_id = steady_volume.shared.id
}
