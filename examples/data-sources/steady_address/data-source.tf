resource "steady_address" "spare" {
  network = "public"
}

data "steady_address" "example" {
  ip = steady_address.spare.ip
}

output "status" { value = data.steady_address.example.status }
