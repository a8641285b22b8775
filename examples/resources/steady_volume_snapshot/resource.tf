resource "steady_volume" "data" {
  name = "data"
  size = 1
}

resource "steady_volume_snapshot" "example" {
  name      = "before-upgrade"
  volume_id = steady_volume.data.id
}
