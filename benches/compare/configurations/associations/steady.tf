resource "steady_address_association" "it" {
  count   = local.size
  address = local.given[count.index].ip
  port_id = local.given[count.index].port_id
}
