import {
  for_each = local.given.import_ids
  to       = openstack_lb_member_v2.it[each.key]
  id       = each.value
}
