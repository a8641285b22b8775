# The change destroys: steady_application_credential.ci steady_key_pair.ci

resource "steady_application_credential" "ci" {
  name         = local.workspace
  unrestricted = local.changed
}

resource "steady_key_pair" "ci" {
  name     = "${local.workspace}@${local.changed}"
  generate = true
}

resource "steady_key_pair" "team" {
  name       = "team.${local.workspace}"
  public_key = <<-KEYS
    ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGVlZWVlZWVlZWVlZWVlZWVlZWVlZWVlZWVlZWVlZWVl one
    ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIP09CE/FwNMzQW/DC/kc/iMQVPYxBJX+J8e1odqzE8QQ two
  KEYS
}

ephemeral "steady_application_credential" "run" {}
