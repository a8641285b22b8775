import {
  for_each = local.given.import_ids
  to       = openstack_dns_recordset_v2.it[each.key]
  id       = each.value
}
