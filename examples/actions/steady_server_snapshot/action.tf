resource "steady_server" "web" {
  name   = "web"
  flavor = "m1.small"
  image  = "debian-12"
}

# terraform apply -invoke=action.steady_server_snapshot.web
action "steady_server_snapshot" "web" {
  config {
    server_id = steady_server.web.id
    name      = "web-golden"
  }
}
