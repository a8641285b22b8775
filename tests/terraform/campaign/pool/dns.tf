# The change destroys: steady_dns_record_set.www

resource "steady_dns_zone" "main" {
  name        = "Workspace-${local.workspace}.example"
  email       = "admin@example.com"
  description = "changed: ${local.changed}"
}

resource "steady_dns_record_set" "www" {
  zone_id = steady_dns_zone.main.id
  name    = "www.${steady_dns_zone.main.name}"
  type    = local.changed ? "CNAME" : "A"
  records = [local.changed ? "web.example.com" : "192.0.2.1"]
}

resource "steady_dns_record_set" "note" {
  count   = 2
  zone_id = steady_dns_zone.main.id
  name    = "note-${count.index}.${steady_dns_zone.main.name}"
  type    = "TXT"
  records = ["changed: ${local.changed}", "stays"]
  ttl     = local.changed ? null : 60
}
