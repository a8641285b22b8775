resource "null_resource" "web" {
  count    = local.servers
  triggers = merge(local.metadata[count.index], { name = "${local.prefix}-${count.index}" })
}
