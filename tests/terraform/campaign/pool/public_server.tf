resource "steady_server" "web" {
  name           = local.changed ? "renamed" : "web"
  flavor         = local.changed ? local.bigger_flavor : local.flavor
  image          = local.image
  public_address = true
}
