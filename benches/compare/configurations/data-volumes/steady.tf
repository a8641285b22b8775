resource "steady_server" "it" {
  count    = local.size
  name     = "${local.prefix}-${count.index}"
  flavor   = local.flavor
  image    = local.image
  networks = [{ network = local.network }]
  volumes  = [{ size = 1 }]
}
