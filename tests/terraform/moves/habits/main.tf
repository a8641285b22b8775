# The habits of real configurations. The tests rewrite this, apply it, and look at the cloud.

terraform {
  required_providers {
    openstack = {
      source  = "terraform-provider-openstack/openstack"
      version = "~> 1.54"
    }
  }
}

variable "prefix" {}
variable "flavor" {}
variable "image" {}
variable "public_network" {}
variable "blank" { default = "" }
variable "no_groups" { default = [] }
variable "rules" {
  default = {
    ping = { protocol = "icmp", from = 8, to = 0 }
    all  = { protocol = "icmp", from = "0", to = "0" }
    ssh  = { protocol = "tcp", from = 22, to = 22 }
  }
}

data "openstack_images_image_v2" "os" {
  name        = var.image
  most_recent = true
}

data "openstack_networking_network_v2" "public" {
  name     = var.public_network
  external = true
}

resource "openstack_networking_network_v2" "inner" {
  name           = "${var.prefix}-inner"
  admin_state_up = "true"
  shared         = false
}

resource "openstack_networking_subnet_v2" "inner" {
  name       = "${var.prefix}-inner"
  network_id = openstack_networking_network_v2.inner.id
  cidr       = "10.77.0.0/24"
  gateway_ip = var.blank

  allocation_pool {
    # The low addresses are given by hand.
    start = "10.77.0.100"
    end   = "10.77.0.199"
  }
}

resource "openstack_networking_router_v2" "edge" {
  name                = "${var.prefix}-edge"
  external_network_id = data.openstack_networking_network_v2.public.id
}

resource "openstack_networking_router_interface_v2" "edge" {
  router_id = openstack_networking_router_v2.edge.id
  subnet_id = openstack_networking_subnet_v2.inner.id
}

resource "openstack_networking_secgroup_v2" "web" {
  name                 = "${var.prefix}-web"
  delete_default_rules = true
}

resource "openstack_networking_secgroup_rule_v2" "web" {
  for_each          = var.rules
  direction         = "ingress"
  ethertype         = "IPv4"
  protocol          = each.value.protocol
  port_range_min    = each.value.from
  port_range_max    = each.value.to
  remote_ip_prefix  = var.blank
  security_group_id = openstack_networking_secgroup_v2.web.id
}

resource "openstack_compute_secgroup_v2" "web" {
  name        = "${var.prefix}-peers"
  description = "Peers"

  rule {
    ip_protocol = "icmp"
    from_port   = -1
    to_port     = -1
    self        = true
  }

  dynamic "rule" {
    for_each = [443, 80]
    iterator = port
    content {
      ip_protocol = "tcp"
      from_port   = port.value
      to_port     = port.value
      cidr        = "10.0.0.0/8"
    }
  }
}

resource "openstack_compute_keypair_v2" "made" { name = "${var.prefix}-made" }

resource "openstack_compute_servergroup_v2" "apart" {
  name     = "${var.prefix}-apart"
  policies = ["soft-anti-affinity"]
}

resource "openstack_networking_port_v2" "extra" {
  count              = 1
  name               = "${var.prefix}-extra"
  network_id         = openstack_networking_network_v2.inner.id
  security_group_ids = var.no_groups

  dynamic "fixed_ip" {
    for_each = ["10.77.0.7"]
    content {
      subnet_id  = openstack_networking_subnet_v2.inner.id
      ip_address = cidrhost("${fixed_ip.value}/32", fixed_ip.key)
    }
  }
}

module "node" {
  source    = "./node"
  name      = "${var.prefix}-node"
  flavor    = var.flavor
  image_id  = data.openstack_images_image_v2.os.id
  subnet    = openstack_networking_subnet_v2.inner
  ports     = openstack_networking_port_v2.extra
  groups    = [openstack_networking_secgroup_v2.web.name, openstack_compute_secgroup_v2.web.name]
  group_id  = openstack_compute_servergroup_v2.apart.id
  key_pair  = openstack_compute_keypair_v2.made.name
  user_data = base64encode("#cloud-config\n")
}

module "addresses" {
  source  = "./addresses"
  pool    = var.public_network
  servers = module.node.servers

  depends_on = [openstack_networking_router_interface_v2.edge]
}

output "inventory" {
  value = templatefile("${path.module}/inventory.tpl", { servers = module.node.servers, addresses = module.addresses.all })
}

output "extra_ips" {
  value = module.node.extra_ips
}

output "has_private_key" {
  value     = openstack_compute_keypair_v2.made.private_key != ""
  sensitive = true
}
