resource "steady_dns_record_set" "it" {
  count   = local.size
  zone_id = local.given.zones[floor(count.index / 250)].id
  name    = "host-${count.index}.${local.given.zones[floor(count.index / 250)].name}"
  type    = "A"
  records = ["192.0.2.1"]

  # It only makes the set-up quicker.
  disable_status_check = true
}

output "given" {
  value = {
    zones      = local.given.zones
    import_ids = [for set in steady_dns_record_set.it : "${set.zone_id}/${basename(set.id)}"]
  }
}
