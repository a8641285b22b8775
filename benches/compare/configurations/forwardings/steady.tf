resource "steady_port_forwarding" "it" {
  count         = local.size
  address_id    = local.given.address_id
  external_port = 2000 + count.index
  port_id       = local.given.port_id
  fixed_ip      = local.given.ip
  internal_port = 2000 + count.index
}
