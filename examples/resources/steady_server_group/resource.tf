resource "steady_server_group" "example" {
  name   = "web"
  policy = "soft-anti-affinity"
}
