resource "steady_server" "web" {
  name   = "web"
  flavor = "m1.small"
  image  = "debian-12"
}

# terraform apply -invoke=action.steady_server_rebuild.web
action "steady_server_rebuild" "web" {
  config {
    server_id = steady_server.web.id
  }
}
