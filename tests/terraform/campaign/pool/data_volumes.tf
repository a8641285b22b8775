# The change destroys: steady_server.shrinks/attached_volumes/0/id

resource "steady_server" "grows" {
  name        = "grows"
  flavor      = local.flavor
  image       = local.image
  description = "changed: ${local.changed}"
  hostname    = "host-${local.changed}"
  volumes     = local.changed ? [{ size = 2 }, { size = 3 }] : [{ size = 1 }]
}

resource "steady_server" "shrinks" {
  name          = "shrinks"
  flavor        = "m1.scratch"
  image         = local.image
  networks      = []
  scratch_disks = [{ size = 1 }]
  swap_size     = 64
  volumes       = local.changed ? [{ size = 2 }] : [{ size = 1 }, { size = 2 }]
}
