data "steady_servers" "example" {
  tags = ["production"]
}

output "private_ips" { value = { for server in data.steady_servers.example.servers : server.id => server.private_ip } }
