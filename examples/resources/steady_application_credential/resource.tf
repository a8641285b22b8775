resource "steady_application_credential" "example" {
  name  = "monitoring"
  roles = ["reader"]

  access_rule {
    service = "compute"
    method  = "GET"
    path    = "/v2.1/servers/**"
  }
}
