# The change destroys: steady_application_credential.ci steady_key_pair.ci

resource "steady_application_credential" "ci" {
  name         = local.workspace
  unrestricted = local.changed
}

resource "steady_key_pair" "ci" {
  name     = "${local.workspace}@${local.changed}"
  generate = true
}

ephemeral "steady_application_credential" "run" {}
