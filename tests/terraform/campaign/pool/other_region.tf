# The change destroys: steady_server.moves

resource "steady_server" "moves" {
  region         = local.changed ? "RegionOne" : "RegionTwo"
  name           = "moves"
  flavor         = local.flavor
  image          = local.image
  public_address = true
}
