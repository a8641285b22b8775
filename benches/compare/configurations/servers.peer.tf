# A module for each server. With `count` on its three resources, Terraform's own work would grow with the square of the
# number of servers, and be charged to this provider.
module "web" {
  count    = local.servers
  source   = "./server"
  name     = "${local.prefix}-${count.index}"
  metadata = local.metadata[count.index]
  on       = { flavor = local.flavor, image = local.image, network = local.network, public = local.public_network }
}
