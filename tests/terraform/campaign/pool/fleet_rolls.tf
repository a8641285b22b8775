# The change destroys: steady_fleet.web:servers steady_fleet.web:ports

resource "steady_fleet" "web" {
  name           = "web"
  size           = local.changed ? 3 : 2
  flavor         = local.flavor
  image          = local.image
  user_data      = "changed: ${local.changed}"
  public_address = true
}
