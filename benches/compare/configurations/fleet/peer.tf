# The builds take from 2 to 30 s, spread evenly.
module "web" {
  count    = local.size
  source   = "./server"
  name     = "${local.prefix}-${count.index}"
  metadata = { build_seconds = tostring(30 - count.index * 11 % 29) }
  on       = { flavor = local.flavor, image = local.image, network = local.network, public = local.public_network }
}
