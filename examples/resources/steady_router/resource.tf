resource "steady_router" "example" {
  name             = "edge"
  external_network = "public"
}
