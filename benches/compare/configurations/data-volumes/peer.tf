data "openstack_images_image_v2" "it" {
  name = local.image
}

resource "openstack_compute_instance_v2" "it" {
  count       = local.size
  name        = "${local.prefix}-${count.index}"
  flavor_name = local.flavor
  image_id    = data.openstack_images_image_v2.it.id

  network {
    name = local.network
  }

  block_device {
    uuid                  = data.openstack_images_image_v2.it.id
    source_type           = "image"
    destination_type      = "local"
    boot_index            = 0
    delete_on_termination = true
  }

  block_device {
    source_type           = "blank"
    destination_type      = "volume"
    volume_size           = 1
    boot_index            = -1
    delete_on_termination = true
  }
}
