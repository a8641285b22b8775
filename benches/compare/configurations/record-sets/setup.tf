# Designate's default quota is 500 record sets in a zone, its SOA and NS among them.
resource "steady_dns_zone" "it" {
  count = ceil(local.size / 250)
  name  = "${local.prefix}-${count.index}.example.com."
  email = "admin@example.com"
}

output "given" {
  value = { zones = [for zone in steady_dns_zone.it : { id = zone.id, name = zone.name }] }
}
