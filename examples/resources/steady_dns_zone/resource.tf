resource "steady_dns_zone" "example" {
  name  = "shop.example"
  email = "admin@example.com"
  ttl   = 3600
}
