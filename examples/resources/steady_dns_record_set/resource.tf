resource "steady_dns_zone" "main" {
  name  = "shop.example"
  email = "admin@example.com"
}

resource "steady_dns_record_set" "example" {
  zone_id = steady_dns_zone.main.id
  name    = "www.${steady_dns_zone.main.name}"
  type    = "A"
  records = ["192.0.2.10", "192.0.2.11"]
  ttl     = 300
}

resource "steady_dns_record_set" "mail_policy" {
  zone_id = steady_dns_zone.main.id
  name    = steady_dns_zone.main.name
  type    = "TXT"
  records = ["v=spf1 mx -all"]
}
