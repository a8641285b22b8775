resource "steady_application_credential" "it" {
  count = local.size
  name  = "${local.prefix}-${count.index}"
}
