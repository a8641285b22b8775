resource "steady_image" "example" {
  name        = "appliance"
  file        = "${path.module}/disk.img"
  disk_format = "raw"
  properties  = { os_distro = "debian" }
}
