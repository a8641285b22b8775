ephemeral "steady_application_credential" "example" {
  roles = ["reader"]
}

provider "steady" {
  alias                         = "read_only"
  cloud                         = "sandbox"
  application_credential_id     = ephemeral.steady_application_credential.example.id
  application_credential_secret = ephemeral.steady_application_credential.example.secret
}

data "steady_servers" "all" {
  provider = steady.read_only
}
