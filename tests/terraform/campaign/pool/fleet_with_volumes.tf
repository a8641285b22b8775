# The change destroys: steady_fleet.web:servers steady_fleet.web:ports steady_fleet.web:attachments

resource "steady_fleet" "web" {
  name      = "web"
  size      = 2
  flavor    = local.flavor
  image     = local.image
  user_data = "changed: ${local.changed}"
  volumes   = [{ size = 1 }]
}
