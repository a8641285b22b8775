#!/bin/sh
# Moves the configuration in the current folder, which is committed to git and has an empty plan.
set -e

terraform state pull > before-steady.tfstate
terraform-provider-steady migrate --write .
terraform init
terraform apply
