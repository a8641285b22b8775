resource "steady_key_pair" "it" {
  count    = local.size
  name     = "${local.prefix}-${count.index}"
  generate = true
}
