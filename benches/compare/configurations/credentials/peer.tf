resource "openstack_identity_application_credential_v3" "it" {
  count = local.size
  name  = "${local.prefix}-${count.index}"
}
