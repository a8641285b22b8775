resource "steady_server" "web" {
  name   = "web"
  flavor = "m1.small"
  image  = "debian-12"

  # Otherwise the next apply undoes the action.
  lifecycle {
    ignore_changes = [power_state]
  }
}

# terraform apply -invoke=action.steady_server_stop.web
action "steady_server_stop" "web" {
  config {
    server_id = steady_server.web.id
  }
}
