# A key that is given, which is less work than having Nova make one.
resource "openstack_compute_keypair_v2" "it" {
  count      = local.size
  name       = "${local.prefix}-${count.index}"
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGVlZWVlZWVlZWVlZWVlZWVlZWVlZWVlZWVlZWVlZWVl bench"
}
