#!/bin/sh
# Undoes move.sh.
set -e

terraform state push -force before-steady.tfstate
git restore .
git clean -f -- '*steady_moved.tf' '*steady_moved_[0-9]*.tf' '*steady_provider.tf' '*steady_provider_[0-9]*.tf'
terraform init
terraform plan
