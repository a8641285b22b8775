# All members share their metadata, so each builds as slowly as the Go provider's slowest server.
resource "steady_fleet" "web" {
  name           = local.prefix
  size           = local.size
  flavor         = local.flavor
  image          = local.image
  networks       = [{ network = local.network }]
  metadata       = { build_seconds = "30" }
  public_address = true
}
