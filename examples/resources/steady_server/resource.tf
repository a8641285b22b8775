resource "steady_server" "example" {
  name           = "web"
  flavor         = "m1.small"
  image          = "debian-12"
  networks       = [{ network = "private" }]
  public_address = true

  user_data = <<-EOT
    #cloud-config
    packages: [nginx]
  EOT

  metadata = { role = "web" }
  tags     = ["production"]
}

output "ip" { value = steady_server.example.public_ip }
