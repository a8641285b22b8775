moved {
  from = openstack_networking_network_v2.web
  to   = steady_network.web
}

moved {
  from = openstack_networking_subnet_v2.web
  to   = steady_subnet.web
}

moved {
  from = openstack_networking_router_v2.web
  to   = steady_router.web
}

moved {
  from = openstack_networking_router_interface_v2.web
  to   = steady_router_interface.web
}

moved {
  from = openstack_networking_secgroup_v2.web
  to   = steady_security_group.web
}

moved {
  from = openstack_networking_secgroup_rule_v2.web
  to   = steady_security_group_rule.web
}

moved {
  from = openstack_compute_keypair_v2.web
  to   = steady_key_pair.web
}

moved {
  from = openstack_compute_servergroup_v2.web
  to   = steady_server_group.web
}

moved {
  from = openstack_compute_instance_v2.web
  to   = steady_server.web
}

moved {
  from = openstack_networking_floatingip_v2.web
  to   = steady_address.web
}

moved {
  from = openstack_networking_floatingip_associate_v2.web
  to   = steady_address_association.web
}

moved {
  from = openstack_blockstorage_volume_v3.data
  to   = steady_volume.data
}

moved {
  from = openstack_compute_volume_attach_v2.data
  to   = steady_volume_attachment.data
}
