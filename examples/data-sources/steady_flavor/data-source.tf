data "steady_flavor" "example" {
  name = "m1.small"
}

output "memory_mib" { value = data.steady_flavor.example.ram }
