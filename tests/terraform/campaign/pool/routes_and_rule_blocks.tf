# The change destroys: steady_router_route.office steady_subnet_route.office

resource "steady_network" "web" {
  name                    = "web"
  availability_zone_hints = ["nova"]
  dns_domain              = local.changed ? "example.org" : "example.com"
}

resource "steady_subnet" "web" {
  network_id = steady_network.web.id
  cidr       = "10.30.0.0/24"

  lifecycle {
    ignore_changes = [host_routes]
  }
}

resource "steady_subnet_route" "office" {
  subnet_id        = steady_subnet.web.id
  destination_cidr = "172.16.0.0/12"
  next_hop         = local.changed ? "10.30.0.253" : "10.30.0.254"
}

resource "steady_router" "web" {
  name                    = "web"
  external_network        = local.changed ? local.public_network : null
  availability_zone_hints = ["nova"]
  enable_snat             = local.changed ? true : null
}

resource "steady_router_interface" "web" {
  router_id = steady_router.web.id
  subnet_id = steady_subnet.web.id
}

resource "steady_router_route" "office" {
  router_id        = steady_router_interface.web.router_id
  destination_cidr = "192.168.0.0/16"
  next_hop         = local.changed ? "10.30.0.253" : "10.30.0.254"
}

resource "steady_port" "web" {
  network_id         = steady_subnet.web.network_id
  vnic_type          = local.changed ? "direct" : "normal"
  dns_name           = local.changed ? "new" : "old"
  extra_dhcp_options = [{ name = local.changed ? "mtu" : "default-ttl", value = "128" }]
}

resource "steady_security_group" "web" {
  name = "web"

  dynamic "rule" {
    for_each = local.changed ? [22, 443, 8443] : [22, 80]

    content {
      direction      = "ingress"
      protocol       = "tcp"
      port_range_min = rule.value
      description    = "a block"
    }
  }
}
