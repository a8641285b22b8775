resource "openstack_images_image_v2" "it" {
  name             = local.prefix
  local_file_path  = "disk.raw"
  disk_format      = "raw"
  container_format = "bare"
}
