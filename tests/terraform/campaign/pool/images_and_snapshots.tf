# The change destroys: steady_image.replaced

resource "steady_image" "kept" {
  name        = "kept"
  file        = "versions.tf"
  disk_format = "raw"
  hidden      = true
  tags        = [local.changed ? "new" : "old"]
  properties  = local.changed ? { new = "1" } : { old = "1" }
}

resource "steady_image" "replaced" {
  name        = "replaced"
  file        = local.changed ? "provider.tf" : "versions.tf"
  disk_format = "raw"
}

resource "steady_volume" "data" {
  name = "data"
  size = 1
}

resource "steady_volume_snapshot" "data" {
  count     = local.changed ? 2 : 1
  name      = "data"
  volume_id = steady_volume.data.id
  metadata  = local.changed ? { new = "1" } : { old = "1" }
}
