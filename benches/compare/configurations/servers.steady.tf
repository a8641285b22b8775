resource "steady_server" "web" {
  count          = local.servers
  name           = "${local.prefix}-${count.index}"
  flavor         = local.flavor
  image          = local.image
  networks       = [{ network = local.network }]
  metadata       = local.metadata[count.index]
  public_address = true
}
