data "steady_addresses" "example" {
  unattached = true
}

output "idle_ips" { value = data.steady_addresses.example.addresses[*].ip }
