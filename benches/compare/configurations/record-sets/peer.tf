resource "openstack_dns_recordset_v2" "it" {
  count   = local.size
  zone_id = local.given.zones[floor(count.index / 250)].id
  name    = "host-${count.index}.${local.given.zones[floor(count.index / 250)].name}"
  type    = "A"
  records = ["192.0.2.1"]
}
