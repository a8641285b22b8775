resource "steady_network" "example" {
  name = "backend"
  tags = ["production"]
}
