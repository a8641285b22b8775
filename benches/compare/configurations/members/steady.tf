resource "steady_lb_member" "it" {
  count   = local.size
  pool_id = local.given.pool_id
  address = cidrhost("10.0.8.0/21", 10 + count.index)
  port    = 80
}

output "given" {
  value = {
    pool_id    = local.given.pool_id
    import_ids = [for member in steady_lb_member.it : "${member.pool_id}/${basename(member.id)}"]
  }
}
