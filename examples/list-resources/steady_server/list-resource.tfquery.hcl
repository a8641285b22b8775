# terraform query -generate-config-out=generated.tf
list "steady_server" "web" {
  provider = steady
  limit    = 1000

  config {
    tags = ["web"]
  }
}
