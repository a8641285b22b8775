# terraform query -generate-config-out=generated.tf
list "steady_address" "all" {
  provider = steady
  limit    = 1000
}
