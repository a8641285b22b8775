resource "steady_security_group" "it" {
  name = local.prefix
}

output "given" {
  value = { group_id = steady_security_group.it.id }
}
