resource "steady_image" "it" {
  name        = local.prefix
  file        = "disk.raw"
  disk_format = "raw"
}
