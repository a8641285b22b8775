resource "steady_volume" "example" {
  name     = "data"
  size     = 1
  metadata = { backup = "daily" }
}
