resource "steady_security_group" "example" {
  name        = "web"
  description = "Web servers"
}
